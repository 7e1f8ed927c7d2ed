"""Reading items as a server sent them, where any member may be missing or of the wrong type."""

from collections.abc import Mapping
from typing import Any

from driftgate.contract.model import Item


def object_at(value: Any, *keys: str) -> Item:
    """The object that the keys lead to, or an empty one if there is none."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def without(item: Mapping[str, Any], *keys: str) -> Item:
    return {key: value for key, value in item.items() if key not in keys}


def by_name(items: list[Item]) -> dict[str, list[Item]]:
    """A name can have several items: a server's duplicates are kept."""
    named: dict[str, list[Item]] = {}
    for item in items:
        named.setdefault(item["name"], []).append(item)
    return named
