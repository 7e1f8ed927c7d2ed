"""Comparing what a server says about itself: revisions, capabilities, instructions and envelopes."""

from collections.abc import Iterator
from typing import Any

from driftgate.compare.apps import view_uris
from driftgate.compare.changes import Migration, SchemaChange, change
from driftgate.compare.clients.model import in_words
from driftgate.compare.http import compare_http
from driftgate.compare.location import Location
from driftgate.compare.revisions import compare_revisions
from driftgate.compare.stdout import stdout_changes
from driftgate.compare.wording import note_changes
from driftgate.contract.items import object_at
from driftgate.contract.model import Contract, Item, RefusedMessage, era_of
from driftgate.contract.surfaces import SURFACES
from driftgate.schema.values import equal
from driftgate.text import listing, literal, say

# These hold capabilities and are none themselves: SDKs send them empty or leave them out.
_CONTAINERS = ("experimental", "extensions")
_APPS = "io.modelcontextprotocol/ui"
_LIST_METHODS = [surface.method for surface in SURFACES]


def compare_greetings(old: Contract, new: Contract) -> Iterator[SchemaChange]:
    yield from compare_revisions(old, new)
    yield from stdout_changes(old, new)
    yield from _message_changes(old.refused_messages, new.refused_messages)
    yield from compare_http(old.http, new.http)
    # One SDK declares other capabilities in each era.
    if old.capabilities is not None and new.capabilities is not None and _is_same_era(old, new):
        location = Location("server", "capabilities")
        before, after = _declared(old.capabilities), _declared(new.capabilities)
        yield from _capability_changes(_without_unused_apps(before, after, old), after, location)
    if old.greeting is not None and new.greeting is not None:
        yield from note_changes(old.greeting, new.greeting, Location("server", "server"), say("the server"))
    yield from _client_capability_changes(old.client_capabilities, new.client_capabilities)


def _message_changes(old: list[RefusedMessage] | None, new: list[RefusedMessage] | None) -> Iterator[SchemaChange]:
    """A value that several responses share is one finding, which names the first of them."""
    if old is None or new is None:
        return
    # A client that could not connect, or could not load a list, has nothing more to lose there.
    lost = {(entry["method"], client) for entry in old for client in entry["clients"]}
    shut_out = {client for method, client in lost if method not in _LIST_METHODS}
    reported = set()
    for entry in new:
        clients = [name for name in entry["clients"] if name not in shut_out and (entry["method"], name) not in lost]
        if clients and (entry["at"], entry["value"]) not in reported:
            reported.add((entry["at"], entry["value"]))
            yield _refusal(entry, clients)

    if mended := sorted({entry["at"] for entry in old} - {entry["at"] for entry in new}):
        description = say("Clients no longer have to refuse the server's {}.", listing(mended))
        yield change("message-mended", Location("server", "messages"), description, values=mended)


def _refusal(entry: RefusedMessage, clients: list[str]) -> SchemaChange:
    loss = "cannot load the list" if entry["method"] in _LIST_METHODS else "cannot connect"
    words = f"In the answer to {{}}, {{}} is {{}}, so {in_words(clients)} {loss}."
    description = say(words, entry["method"], entry["at"], entry["value"])
    fix = "Give it the type that the protocol does, or leave it out if it is optional."
    if entry["value"] == "missing":
        fix = "Add it. The protocol requires it."
    elif "beside" in entry["value"]:
        fix = "Leave it out of a response that has a result."
    location = Location("server", "messages", steps=(entry["at"],))
    return change("message-refused", location, description, values=entry["value"], migration=Migration(say(fix)))


def _is_same_era(old: Contract, new: Contract) -> bool:
    if old.protocol_version is None or new.protocol_version is None:
        return True
    return era_of(old.protocol_version) == era_of(new.protocol_version)


def _declared(capabilities: Item) -> Item:
    containers = {name: capabilities.get(name) or {} for name in _CONTAINERS}
    return capabilities | containers


def _without_unused_apps(before: Item, after: Item, old: Contract) -> Item:
    """FastMCP 3 declares MCP Apps for every server. Where no tool has a view, nobody loses anything when that ends."""
    extensions = before["extensions"]
    has_views = old.tools is None or view_uris(old.tools)
    if has_views or not isinstance(extensions, dict) or _APPS in object_at(after, "extensions"):
        return before
    return before | {"extensions": {name: value for name, value in extensions.items() if name != _APPS}}


def _capability_changes(old: Item, new: Item, parent: Location) -> Iterator[SchemaChange]:
    for key in old | new:
        before, after = old.get(key), new.get(key)
        location = parent.below(key)
        name = ".".join(location.steps)
        if _is_on(before) and not _is_on(after):
            yield change("capability-withdrawn", location, say("The capability {} was withdrawn.", name))
        elif _is_on(after) and not _is_on(before):
            yield change("capability-added", location, say("The capability {} was added.", name))
        elif isinstance(before, dict) and isinstance(after, dict):
            yield from _capability_changes(before, after, location)
        elif _is_on(before):
            yield from note_changes({"setting": before}, {"setting": after}, location, say("the capability {}", name))


def _client_capability_changes(old: Item | None, new: Item | None) -> Iterator[SchemaChange]:
    if old is None or new is None or equal(old, new):
        return
    description = say("The capabilities declared to the server changed from {} to {}.", literal(old), literal(new))
    yield change("metadata-changed", Location("server", "clientCapabilities"), description, values=[old, new])


def _is_on(value: Any) -> bool:
    return value is not None and value is not False
