"""Text on a stdio server's stdout, where the protocol allows only messages."""

from driftgate.compare.changes import Hazard
from driftgate.compare.location import Location
from driftgate.contract.calls import by_key
from driftgate.contract.model import Contract
from driftgate.text import Sentence, listing, say

CLIENTS = ("claude-desktop", "typescript-sdk", "python-sdk")

_SOURCE = "https://modelcontextprotocol.io/specification/2025-11-25/basic/transports"
_ADVICE = say("Write logs to stderr. Clients report each such line as an error, and may lose the reply after it.")


def stdout_hazards(old: Contract, new: Contract, clients: tuple[str, ...] = CLIENTS) -> list[Hazard]:
    """What the new server prints and the old one did not, if any of these clients minds."""
    affected = tuple(client for client in CLIENTS if client in clients)
    if old.stdout is None or new.stdout is None or not affected:
        return []

    found: dict[Location, Sentence] = {}
    if lines := [line for line in new.stdout if line not in old.stdout]:
        found[Location("server", "stdout")] = say("The server prints new text to stdout: {}.", listing(lines, 3))
    old_calls = by_key(old.calls)
    for key, record in by_key(new.calls).items():
        if record.prints and not (key in old_calls and old_calls[key].prints):
            found[Location("tools", key.tool, "calls")] = say("A call now makes the server print text to stdout.")

    hazards = []
    for location, description in found.items():
        path = str(location)
        hazards.append(Hazard("stdout-text", affected, location.tool, path, description, _ADVICE, (_SOURCE,), location))
    return hazards
