"""Dotted paths into a raw contract: finding values that vary, and leaving them out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import accumulate
from typing import Any

from driftgate.contract.audiences import with_each_listing
from driftgate.contract.calls import CallRecord, LiveResult, by_key, numbers_by_tool
from driftgate.contract.equality import Place, contract_differences
from driftgate.contract.model import Contract, Item
from driftgate.contract.shape_differences import result_differences
from driftgate.contract.shapes import ANY, CONTENT, ResultShape, Shape
from driftgate.contract.surfaces import SURFACES, TOOLS, Surface

_GREETING_ROOTS = frozenset({"instructions", "serverInfo", "_meta"})
# A path that starts with anything else starts with the name of a tool.
_ROOTS = _GREETING_ROOTS | {
    *("prompts", "resources", "resourceTemplates"),
    *("capabilities", "clientCapabilities", "greeting", "protocolVersion"),
}

# What is left to match of each pattern that is still in play.
Rests = frozenset[tuple[str, ...]]
# The rest of a pattern that has matched in full.
_MATCHED = ()


def mask(contract: Contract, patterns: Sequence[str]) -> Contract:
    """The contract without the values that the patterns name. `*` stays within a key, and `**` spans keys."""
    if not patterns:
        return contract
    return with_each_listing(contract, lambda listing: _mask_listing(listing, patterns))


def _mask_listing(contract: Contract, patterns: Sequence[str]) -> Contract:
    rests = frozenset(tuple(pattern.split(".")) for pattern in patterns)
    rooted = frozenset(rest for rest in rests if rest[0] in _ROOTS or rest[0] == "**")
    masked: dict[str, Any] = {}
    for surface in SURFACES:
        items = surface.of(contract)
        if items is not None and surface is TOOLS:
            masked[surface.attribute] = _mask_items(surface, items, rests)
        elif items is not None:
            masked[surface.attribute] = _mask_items(surface, items, _step(rooted, surface.key))

    in_greeting = _step(rooted, "greeting") | {rest for rest in rooted if rest[0] in _GREETING_ROOTS}
    masked["greeting"] = _mask_object(contract.greeting, in_greeting)
    masked["capabilities"] = _mask_object(contract.capabilities, _step(rooted, "capabilities"))
    masked["client_capabilities"] = _mask_object(contract.client_capabilities, _step(rooted, "clientCapabilities"))
    if contract.calls is not None:
        masked["calls"] = _mask_calls(contract.calls, rests)
    if "protocolVersion" in patterns:
        masked |= {"protocol_version": None, "revisions": None}
    return replace(contract, **masked)


def differing_paths(a: Contract, b: Contract) -> list[str]:
    """The places where two contracts differ, each written as a pattern for `mask`."""
    places = [*contract_differences(a, b), *_call_differences(a.calls or (), b.calls or ())]
    return list(dict.fromkeys(_pattern(place) for place in places))


def _call_differences(a: Sequence[CallRecord], b: Sequence[CallRecord]) -> Iterator[Place]:
    """The places where a check against one recording would fail on the other."""
    others = by_key(b)
    for (key, record), number in zip(by_key(a).items(), numbers_by_tool(a), strict=True):
        other = others.get(key)
        if other is None or "unstable" in (record.outcome, other.outcome):
            continue
        call = (TOOLS.key, key.tool, "calls", str(number))
        if record.shape is not None and other.shape is not None:
            both_ways = result_differences(record.shape, other.shape) + result_differences(other.shape, record.shape)
            yield from ((*call, *difference.steps) for difference in both_ways if difference.is_loss)
        elif record.shape is not other.shape:
            yield call


def _pattern(place: Place) -> str:
    root, *keys = (re.sub(r"[*?[]", r"[\g<0>]", key) for key in place)
    if root == TOOLS.key and keys:
        name, *below = keys
        if name.partition(".")[0] in _ROOTS:
            # The brackets match the same letter, and keep a tool named `prompts` from being read as that list.
            name = f"[{name[0]}]{name[1:]}"
        return ".".join([name, *below])
    if root == "greeting" and keys and keys[0] in _GREETING_ROOTS:
        return ".".join(keys)
    return ".".join([root, *keys])


def _mask_items(surface: Surface, items: list[Item], rests: Rests) -> list[Item]:
    if _MATCHED in rests:
        return []
    kept = []
    for item in items:
        name = item[surface.identity]
        inner = _below_tool(rests, name) if surface is TOOLS else _step(rests, name)
        if _MATCHED not in inner:
            kept.append(_mask_value(item, inner) | {surface.identity: name})
    return kept


def _below_tool(rests: Rests, name: str) -> Rests:
    """`resources.*` must not hide a tool called `resources.list`, though that name in full may."""
    words = tuple(name.split("."))
    for_tools = set()
    for rest in rests:
        is_full_name = len(words) > 1 and rest[: len(words)] == words
        if is_full_name or rest[0] not in _ROOTS:
            for_tools.add(rest)
    return _step(frozenset(for_tools), name)


def _mask_object(value: Item | None, rests: Rests) -> Any:
    if value is not None and _MATCHED in rests:
        return {}
    return _mask_value(value, rests)


def _mask_value(value: Any, rests: Rests) -> Any:
    if not rests:
        return value
    if isinstance(value, list):
        return list(_mask_value(dict(enumerate(value)), rests).values())
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, child in value.items():
        inner = _step(rests, str(key))
        if _MATCHED not in inner:
            kept[key] = _mask_value(child, inner)
    return kept


def _mask_calls(records: tuple[CallRecord, ...], rests: Rests) -> tuple[CallRecord, ...]:
    """An ignored call keeps its place, since later ones are numbered after it, and is marked as not to be compared."""
    masked = []
    for record, number in zip(records, numbers_by_tool(records), strict=True):
        inner = _below_tool(rests, record.call.tool)
        for key in ("calls", str(number)):
            if _MATCHED not in inner:
                inner = _step(inner, key)
        if _MATCHED in inner:
            record = CallRecord(record.call, "unstable")
        else:
            shape = record.shape and _mask_result(record.shape, inner)
            record = replace(record, shape=shape, live=record.live and _mask_live(record.live, inner))
        masked.append(record)
    return tuple(masked)


def _mask_live(live: LiveResult, rests: Rests) -> LiveResult:
    def is_kept(steps: tuple[str, ...]) -> bool:
        return not any(_MATCHED in left for left in accumulate(steps, _step, initial=rests))

    places = tuple(place for place in live.places if is_kept(place.steps))
    return LiveResult(places, live.error_shape and _mask_result(live.error_shape, rests))


def _mask_result(result: ResultShape, rests: Rests) -> ResultShape:
    result = replace(result, parts=_mask_shapes(result.parts, rests))
    if _MATCHED in _step(rests, CONTENT):
        return replace(result, blocks=frozenset(), unsteady_blocks=frozenset())
    return result


def _mask_shapes(shapes: Mapping[str, Shape], rests: Rests) -> dict[str, Shape]:
    kept = {}
    for name, shape in shapes.items():
        inner = _step(rests, name)
        if _MATCHED not in inner:
            kept[name] = _mask_shape(shape, inner)
    return kept


def _mask_shape(shape: Shape, rests: Rests) -> Shape:
    if _MATCHED in rests:
        return Shape()
    if not rests:
        return shape
    below_any = _step(rests, ANY)
    fields = _mask_shapes(shape.fields, rests)
    values = shape.values and _mask_shape(shape.values, below_any)
    items = shape.items and _mask_shape(shape.items, below_any)
    return Shape(shape.types, fields, shape.optional.intersection(fields), values, items)


def _step(rests: Rests, key: str) -> Rests:
    """What is left of the patterns below this key. A key that holds dots uses up several words."""
    following: set[tuple[str, ...]] = set()
    for rest in rests:
        while rest[:1] == ("**",):
            following.update([rest, rest[1:]])
            rest = rest[1:]
        for count in range(1, min(key.count(".") + 1, len(rest)) + 1):
            if fnmatchcase(key, ".".join(rest[:count])):
                following.add(rest[count:])
    return frozenset(following)
