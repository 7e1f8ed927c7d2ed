"""Comparing what a server says about itself: protocol revision, capabilities and instructions."""

from collections.abc import Iterator
from typing import Any

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.location import Location
from driftgate.compare.wording import note_changes
from driftgate.contract.model import Contract, Item, era_of
from driftgate.schema.values import equal
from driftgate.text import literal, say

# These hold capabilities and are none themselves: SDKs send them empty or leave them out.
_CONTAINERS = ("experimental", "extensions")
_REVISION = Location("server", "protocolVersion")
_CAPABILITIES = Location("server", "capabilities")


def compare_greetings(old: Contract, new: Contract) -> Iterator[SchemaChange]:
    before, after = old.protocol_version, new.protocol_version
    is_same_era = before is None or after is None or era_of(before) == era_of(after)
    if before and after and before != after:
        if is_same_era or (new.also_answers and era_of(new.also_answers) == era_of(before)):
            description = say("The server now answers protocol revision {}; the baseline has {}.", after, before)
            yield change("protocol-changed", _REVISION, description, values=[before, after])
        else:
            words = f"The server no longer answers {era_of(before)} clients: it moved from revision {{}} to {{}}."
            yield change("protocol-era-dropped", _REVISION, say(words, before, after), values=era_of(before))
    if is_same_era and old.capabilities is not None and new.capabilities is not None:
        yield from _capability_changes(_declared(old.capabilities), _declared(new.capabilities), _CAPABILITIES)
    if old.greeting is not None and new.greeting is not None:
        yield from note_changes(old.greeting, new.greeting, Location("server", "server"), say("the server"))
    declared = (old.client_capabilities, new.client_capabilities)
    if None not in declared and not equal(*declared):
        description = say("The capabilities declared to the server changed from {} to {}.", *map(literal, declared))
        yield change("metadata-changed", Location("server", "clientCapabilities"), description, values=declared)


def _declared(capabilities: Item) -> Item:
    return {**capabilities, **{name: capabilities.get(name) or {} for name in _CONTAINERS}}


def _capability_changes(old: Item, new: Item, parent: Location) -> Iterator[SchemaChange]:
    for key in old | new:
        before, after = old.get(key), new.get(key)
        path = parent.below(key)
        name = ".".join(path.steps)
        if _is_on(before) and not _is_on(after):
            yield change("capability-withdrawn", path, say("The capability {} was withdrawn.", name))
        elif _is_on(after) and not _is_on(before):
            yield change("capability-added", path, say("The capability {} was added.", name))
        elif isinstance(before, dict) and isinstance(after, dict):
            yield from _capability_changes(before, after, path)
        elif _is_on(before):
            yield from note_changes({"setting": before}, {"setting": after}, path, say("the capability {}", name))


def _is_on(value: Any) -> bool:
    return value is not None and value is not False
