"""What a server sends that is not contract: versions, sizes, cursors, cache hints and tracing."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from driftgate.contract.items import without
from driftgate.contract.model import Contract, Item
from driftgate.contract.surfaces import RESOURCES, SURFACES, TEMPLATES, Surface

META_PREFIX = "io.modelcontextprotocol/"

_RESERVED = ("protocolVersion", "clientInfo", "clientCapabilities", "logLevel", "subscriptionId", "serverInfo")
_PLUMBING_META = frozenset(
    {"progressToken", "traceparent", "tracestate", "baggage", *(META_PREFIX + name for name in _RESERVED)}
)
# The first two have fields of their own in a contract.
_NOT_GREETING = frozenset(
    {"protocolVersion", "capabilities", "supportedVersions", "nextCursor", "resultType", "ttlMs", "cacheScope"}
)


def without_noise(contract: Contract) -> Contract:
    quiet: dict[str, Any] = {}
    for surface in SURFACES:
        items = surface.of(contract)
        if items is not None:
            quiet[surface.attribute] = [_quiet_item(surface, item) for item in items]
    if contract.greeting is not None:
        quiet["greeting"] = _quiet_greeting(contract.greeting)
    return replace(contract, **quiet)


def _quiet_item(surface: Surface, item: Item) -> Item:
    item = _without_nested(item, "_meta", _PLUMBING_META)
    if surface is RESOURCES:
        item = without(item, "size", "lastModified")
    if surface is RESOURCES or surface is TEMPLATES:
        item = _without_nested(item, "annotations", {"lastModified"})
    return item


def _quiet_greeting(greeting: Item) -> Item:
    greeting = without(greeting, *_NOT_GREETING)
    meta = greeting.get("_meta")
    # The stateless era moved the identity into `_meta`. One place keeps the eras comparable.
    if isinstance(meta, dict) and META_PREFIX + "serverInfo" in meta:
        greeting.setdefault("serverInfo", meta[META_PREFIX + "serverInfo"])
    greeting = _without_nested(greeting, "_meta", _PLUMBING_META)
    return _without_nested(greeting, "serverInfo", {"version"})


def _without_nested(item: Item, field: str, keys: Collection[str]) -> Item:
    """A field that held nothing but noise goes too."""
    inner = item.get(field)
    if not isinstance(inner, dict) or inner.keys().isdisjoint(keys):
        return item
    rest = without(inner, *keys)
    return item | {field: rest} if rest else without(item, field)
