"""Dotted paths into a raw contract: finding values that vary, and leaving them out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from driftgate.contract.equality import Place, contract_differences
from driftgate.contract.model import Contract, Item
from driftgate.contract.surfaces import SURFACES, TOOLS, Surface

_GREETING_ROOTS = frozenset({"instructions", "serverInfo", "_meta"})
# A path that starts with anything else starts with the name of a tool.
_ROOTS = _GREETING_ROOTS | {"prompts", "resources", "resourceTemplates", "capabilities", "greeting", "protocolVersion"}

# What is left to match of each pattern that is still in play. An empty rest is a full match.
Rests = frozenset[tuple[str, ...]]


def mask(contract: Contract, patterns: Sequence[str]) -> Contract:
    """The contract without the values that the patterns name. `*` stays within a key, and `**` spans keys."""
    if not patterns:
        return contract
    rests = frozenset(tuple(pattern.split(".")) for pattern in patterns)
    rooted = frozenset(rest for rest in rests if rest[0] in _ROOTS or rest[0] == "**")
    fields: dict[str, Any] = {
        surface.attribute: _mask_items(surface, items, rests if surface is TOOLS else _step(rooted, surface.key))
        for surface in SURFACES
        if (items := surface.of(contract)) is not None
    }
    if contract.capabilities is not None:
        inner = _step(rooted, "capabilities")
        fields["capabilities"] = {} if () in inner else _mask_value(contract.capabilities, inner)
    if contract.greeting is not None:
        inner = _step(rooted, "greeting") | {rest for rest in rooted if rest[0] in _GREETING_ROOTS}
        fields["greeting"] = {} if () in inner else _mask_value(contract.greeting, inner)
    if "protocolVersion" in patterns:
        fields["protocol_version"] = None
    return replace(contract, **fields)


def differing_paths(a: Contract, b: Contract) -> list[str]:
    """The places where two listings differ, each written as a pattern for `mask`."""
    return list(dict.fromkeys(_pattern(place) for place in contract_differences(a, b)))


def _pattern(place: Place) -> str:
    root, *keys = (re.sub(r"[*?[]", r"[\g<0>]", key) for key in place)
    if root == TOOLS.key and keys:
        name = keys[0]
        return ".".join([f"[{name[0]}]{name[1:]}" if name.partition(".")[0] in _ROOTS else name, *keys[1:]])
    return ".".join(keys if root == "greeting" and keys and keys[0] in _GREETING_ROOTS else [root, *keys])


def _mask_items(surface: Surface, items: list[Item], rests: Rests) -> list[Item]:
    if () in rests:
        return []
    kept = []
    for item in items:
        name = item[surface.identity]
        inner = _step(_for_tool(rests, name) if surface is TOOLS else rests, name)
        if () not in inner:
            kept.append(_mask_value(item, inner) | {surface.identity: name})
    return kept


def _for_tool(rests: Rests, name: str) -> Rests:
    """`resources.*` must not hide a tool called `resources.list`, though that name in full may."""
    words = tuple(name.split("."))
    return frozenset(rest for rest in rests if rest[0] not in _ROOTS or (words[1:] and rest[: len(words)] == words))


def _mask_value(value: Any, rests: Rests) -> Any:
    if not rests or not isinstance(value, (dict, list)):
        return value
    children = value.items() if isinstance(value, dict) else enumerate(value)
    kept = {key: _mask_value(child, inner) for key, child in children if () not in (inner := _step(rests, str(key)))}
    return kept if isinstance(value, dict) else list(kept.values())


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
