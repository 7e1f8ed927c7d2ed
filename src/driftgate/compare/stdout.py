"""Text on a stdio server's stdout, where the protocol allows only messages."""

from collections.abc import Iterator
from dataclasses import replace

from driftgate.compare.changes import Hazard, Migration, SchemaChange, change
from driftgate.compare.location import Location
from driftgate.contract.calls import by_key
from driftgate.contract.model import UNENDED_LINE, Contract
from driftgate.text import Sentence, listing, say

STDOUT_TEXT = "stdout-text"
CLIENTS = ("claude-desktop", "typescript-sdk", "python-sdk")

_SOURCES = (
    "https://modelcontextprotocol.io/specification/2025-11-25/basic/transports",
    "https://github.com/czlonkowski/n8n-mcp/issues/376",
)
_ADVICE = say("Write logs to stderr. The SDKs' clients report such a line as an error, and then carry on.")
_LOCATION = Location("server", "stdout")


def stdout_changes(old: Contract, new: Contract) -> Iterator[SchemaChange]:
    """A whole line of text is only a hazard. Text with no line end makes the response after it unreadable."""
    if old.stdout is None or UNENDED_LINE in old.stdout or UNENDED_LINE not in (new.stdout or ()):
        return
    description = say("Text with no line end runs into the first response, so the TypeScript client cannot connect.")
    yield change("listing-refused", _LOCATION, description, migration=Migration(say("Write that text to stderr.")))


def stdout_hazards(old: Contract, new: Contract, clients: tuple[str, ...] = CLIENTS) -> list[Hazard]:
    """What the new server prints and the old one did not, if any of these clients minds."""
    affected = tuple(client for client in CLIENTS if client in clients)
    if old.stdout is None or new.stdout is None or not affected:
        return []

    found: dict[Location, Sentence] = {}
    if lines := [line for line in new.stdout if line not in (*old.stdout, UNENDED_LINE)]:
        found[_LOCATION] = say("The server prints new text to stdout: {}.", listing(lines, 3))
    old_calls = by_key(old.calls)
    for key, record in by_key(new.calls).items():
        if record.prints and not (key in old_calls and old_calls[key].prints):
            found[Location("tools", key.tool, "calls")] = say("A call now makes the server print text to stdout.")

    # Clients that meet some text from the old server are no worse off for other text.
    printed_before = bool(old.stdout) or any(record.prints for record in old_calls.values())
    hazards = []
    for location, description in found.items():
        hazard = Hazard(STDOUT_TEXT, affected, location.tool, str(location), description, _ADVICE, _SOURCES, location)
        hazards.append(replace(hazard, lost_before=affected if printed_before else ()))
    return hazards
