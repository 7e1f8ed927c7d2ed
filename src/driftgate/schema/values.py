"""JSON values as JSON Schema sees them: 1 equals 1.0, and neither equals true."""

from collections.abc import Hashable
from fractions import Fraction
from typing import Any

# A number is an "integer" or a "fraction", so that every value has exactly one kind. Plausible kinds come first.
KINDS = ("string", "integer", "fraction", "boolean", "object", "array", "null")
ALL_KINDS = frozenset(KINDS)
NUMBERS = frozenset({"integer", "fraction"})

_TYPE_NAMES = {"fraction": "number"}
_KIND_BY_CLASS = {str: "string", int: "integer", bool: "boolean", dict: "object", list: "array", type(None): "null"}


def kind_of(value: Any) -> str:
    if kind := _KIND_BY_CLASS.get(type(value)):
        return kind
    if value.is_integer():
        return "integer"
    return "fraction"


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def exact(number: float) -> Fraction:
    """The decimal that the schema's author wrote, not its nearest binary float."""
    if isinstance(number, int):
        return Fraction(number)
    return Fraction(repr(number))


def identity(value: Any) -> Hashable:
    """A key that two values share exactly when they are equal as JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return ("boolean", value)
    if isinstance(value, list):
        return ("array", *map(identity, value))
    if isinstance(value, dict):
        return frozenset((name, identity(member)) for name, member in value.items())
    scalar: Hashable = value
    return scalar


def equal(left: Any, right: Any) -> bool:
    """Python's own equality is quick, but takes 1 for true. Equal spelling rules that out almost as quickly."""
    if left != right:
        return False
    return repr(left) == repr(right) or identity(left) == identity(right)


def type_names(kinds: frozenset[str]) -> list[str]:
    """The kinds as JSON Schema's type names."""
    if "fraction" in kinds:
        kinds = kinds - {"integer"}  # "number" stands for both
    return [_TYPE_NAMES.get(kind, kind) for kind in KINDS if kind in kinds]


def is_larger_than(value: Any, limit: int) -> bool:
    """Whether the value has more parts than the limit. Shared parts can make a small structure an exponential value."""
    sizes: dict[int, int] = {}

    def size(part: Any) -> int:
        if not isinstance(part, list | dict):
            return 1
        if id(part) not in sizes:
            members = part.values() if isinstance(part, dict) else part
            sizes[id(part)] = 1 + sum(map(size, members))
        return sizes[id(part)]

    return size(value) > limit
