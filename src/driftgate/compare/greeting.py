"""Comparing what a server says about itself: protocol revisions, capabilities and instructions."""

from collections.abc import Iterator
from typing import Any

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.location import Location
from driftgate.compare.revisions import compare_revisions
from driftgate.compare.stdout import stdout_changes
from driftgate.compare.wording import note_changes
from driftgate.contract.model import Contract, Item, era_of
from driftgate.schema.values import equal
from driftgate.text import literal, say

# These hold capabilities and are none themselves: SDKs send them empty or leave them out.
_CONTAINERS = ("experimental", "extensions")


def compare_greetings(old: Contract, new: Contract) -> Iterator[SchemaChange]:
    yield from compare_revisions(old, new)
    yield from stdout_changes(old, new)
    # One SDK declares other capabilities in each era.
    if old.capabilities is not None and new.capabilities is not None and _is_same_era(old, new):
        location = Location("server", "capabilities")
        yield from _capability_changes(_declared(old.capabilities), _declared(new.capabilities), location)
    if old.greeting is not None and new.greeting is not None:
        yield from note_changes(old.greeting, new.greeting, Location("server", "server"), say("the server"))
    yield from _client_capability_changes(old.client_capabilities, new.client_capabilities)


def _is_same_era(old: Contract, new: Contract) -> bool:
    if old.protocol_version is None or new.protocol_version is None:
        return True
    return era_of(old.protocol_version) == era_of(new.protocol_version)


def _declared(capabilities: Item) -> Item:
    containers = {name: capabilities.get(name) or {} for name in _CONTAINERS}
    return capabilities | containers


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
