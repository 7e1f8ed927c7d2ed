"""Reading the keywords that hold plain values and no subschemas."""

from collections.abc import Callable
from typing import Any

from driftgate.schema.values import NUMBERS, identity, is_number

COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
KINDS_BY_TYPE = {
    "string": frozenset({"string"}),
    "integer": frozenset({"integer"}),
    "number": NUMBERS,
    "boolean": frozenset({"boolean"}),
    "object": frozenset({"object"}),
    "array": frozenset({"array"}),
    "null": frozenset({"null"}),
}


class Malformed(Exception):
    """The keyword's value is not one that JSON Schema allows."""


def _checked(is_fine: Callable[[Any], bool]) -> Callable[[Any], Any]:
    """A reader that takes a value as it is, if it is fine."""

    def read(value: Any) -> Any:
        if not is_fine(value):
            raise Malformed
        return value

    return read


def read_names(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise Malformed
    return tuple(dict.fromkeys(value))


def _read_type(value: Any) -> frozenset[str]:
    if not isinstance(value, list):
        value = [value]
    kinds: frozenset[str] = frozenset()
    for name in read_names(value):
        if name not in KINDS_BY_TYPE:
            raise Malformed
        kinds |= KINDS_BY_TYPE[name]
    if not kinds:
        raise Malformed
    return kinds


def _read_enum(values: Any) -> dict[Any, Any]:
    if not isinstance(values, list):
        raise Malformed
    return {identity(value): value for value in values}


def _read_count(value: Any) -> int:
    if not is_number(value) or value < 0 or value != int(value):
        raise Malformed
    return int(value)


PLAIN_KEYWORDS: dict[str, Callable[[Any], Any]] = {
    "type": _read_type,
    "enum": _read_enum,
    "required": read_names,
    "multipleOf": _checked(lambda value: is_number(value) and value > 0),
    "uniqueItems": _checked(lambda value: isinstance(value, bool)),
    "pattern": _checked(lambda value: isinstance(value, str)),
    **dict.fromkeys(BOUNDS, _checked(is_number)),
    **dict.fromkeys((*COUNTS, "minContains", "maxContains"), _read_count),
}

# Spelled out, these say what leaving them out says.
NO_EFFECT = {"required": (), "uniqueItems": False, "minLength": 0, "minItems": 0, "minProperties": 0, "pattern": ""}
