"""Where two raw contracts differ, apart from the orders that mean nothing."""

import json
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from driftgate.contract.model import SCHEMA_KEYS, Contract, Item
from driftgate.contract.surfaces import SURFACES, TOOLS, Surface
from driftgate.schema.dialects import SCHEMA_MAPS, SUBSCHEMAS

Place = tuple[str, ...]

_ABSENT = object()

sorted_json = json.JSONEncoder(sort_keys=True, check_circular=False).encode


class Position(Enum):
    """What a value is. A `required` list is a set in a schema, and plain data inside a `default`."""

    DATA = auto()
    TOOL = auto()
    SCHEMA = auto()
    SCHEMA_MAP = auto()
    SET = auto()

    def child(self, key: str) -> "Position":
        if self is Position.SCHEMA_MAP or (self is Position.TOOL and key in SCHEMA_KEYS):
            return Position.SCHEMA
        if self is not Position.SCHEMA:
            return Position.DATA
        if key in ("required", "enum"):
            return Position.SET
        if key in SCHEMA_MAPS:
            return Position.SCHEMA_MAP
        return Position.SCHEMA if key in SUBSCHEMAS else Position.DATA


def contract_differences(a: Contract, b: Contract) -> Iterator[Place]:
    """Each place starts with a key of the baseline, and names a list's item by its identity."""
    for surface in SURFACES:
        left, right = surface.of(a), surface.of(b)
        if left is not None and right is not None:
            yield from _list_differences(surface, left, right)
        elif left is not right:
            yield (surface.key,)
    yield from value_differences(a.capabilities, b.capabilities, ("capabilities",))
    yield from value_differences(a.greeting, b.greeting, ("greeting",))
    yield from value_differences(a.protocol_version, b.protocol_version, ("protocolVersion",))
    yield from value_differences(a.client_capabilities, b.client_capabilities, ("clientCapabilities",))


def value_differences(a: Any, b: Any, place: Place = (), position: Position = Position.DATA) -> Iterator[Place]:
    if isinstance(a, dict) and isinstance(b, dict):
        for key in sorted(a.keys() | b.keys()):
            yield from value_differences(a.get(key, _ABSENT), b.get(key, _ABSENT), (*place, key), position.child(key))
    elif isinstance(a, list) and isinstance(b, list):
        yield from _array_differences(a, b, place, position)
    elif a != b or isinstance(a, bool) != isinstance(b, bool):
        yield place


def _array_differences(a: list[Any], b: list[Any], place: Place, position: Position) -> list[Place]:
    if len(a) != len(b):
        return [place]
    if position is Position.SET:
        a, b = sorted(a, key=sorted_json), sorted(b, key=sorted_json)

    inner = Position.SCHEMA if position is Position.SCHEMA else Position.DATA
    found: list[Place] = []
    for index, (left, right) in enumerate(zip(a, b, strict=True)):
        found += value_differences(left, right, (*place, str(index)), inner)
    # An element has no identity but its index, so an array whose elements are replaced differs as a whole.
    for difference in found:
        if position is Position.SET or len(difference) == len(place) + 1:
            return [place]
    return found


class _Entry(NamedTuple):
    text: str  # equal texts spare a walk through the items
    item: Item


def _list_differences(surface: Surface, a: list[Item], b: list[Item]) -> Iterator[Place]:
    left, right = _by_identity(surface, a), _by_identity(surface, b)
    position = Position.TOOL if surface is TOOLS else Position.DATA
    for name in sorted(left.keys() | right.keys()):
        olds, news = left.get(name, []), right.get(name, [])
        if len(olds) != len(news):
            yield surface.key, name
            continue
        for old, new in zip(olds, news, strict=True):
            if old.text != new.text:
                yield from value_differences(old.item, new.item, (surface.key, name), position)


def _by_identity(surface: Surface, items: list[Item]) -> dict[str, list[_Entry]]:
    entries = [_Entry(sorted_json(item), item) for item in items]
    groups: dict[str, list[_Entry]] = {}
    for entry in sorted(entries, key=lambda entry: entry.text):
        groups.setdefault(entry.item[surface.identity], []).append(entry)
    return groups
