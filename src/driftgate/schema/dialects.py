"""Which keywords each dialect of JSON Schema has, and where subschemas sit in a raw schema."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

Steps = tuple[str, ...]

LATEST = 2020
_DIALECTS = {
    "draft-04/schema": 4,
    "draft-06/schema": 6,
    "draft-07/schema": 7,
    "draft/2019-09/schema": 2019,
    "draft/2020-12/schema": 2020,
    "schema": LATEST,
}
_META_SCHEMA = re.compile(r"https?://json-schema\.org/(.*?)#?")

_INTRODUCED = {
    **dict.fromkeys(["const", "contains", "propertyNames"], 6),
    **dict.fromkeys(["if", "then", "else"], 7),
    **dict.fromkeys(["dependentRequired", "dependentSchemas", "minContains", "maxContains"], 2019),
    **dict.fromkeys(["unevaluatedItems", "unevaluatedProperties"], 2019),
    **dict.fromkeys(["prefixItems", "$dynamicRef"], 2020),
}
SCHEMA_MAPS = frozenset({"properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"})
SUBSCHEMAS = frozenset(
    {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "additionalItems", "contains"}
    | {"additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties", "contentSchema"}
)
DEFINITIONS = ("$defs", "definitions")
_HOLDERS = SCHEMA_MAPS | SUBSCHEMAS


def dialect_of(schema: Any, inherited: int = LATEST) -> int | None:
    """The draft that the schema declares, by number or year; `None` for one that we do not know."""
    if not isinstance(schema, dict) or "$schema" not in schema:
        return inherited
    match = _META_SCHEMA.fullmatch(str(schema["$schema"]))
    if match is None:
        return None
    return _DIALECTS.get(match[1])


def has_keyword(dialect: int, keyword: str) -> bool:
    if keyword == "$recursiveRef":  # the only one that a later dialect dropped
        return dialect == 2019
    return dialect >= _INTRODUCED.get(keyword, 0)


class Part(NamedTuple):
    """An object schema, with the keys that lead to it from the root."""

    steps: Steps
    schema: dict[str, Any]


def every_part(schema: Any) -> list[Part]:
    """The schema and every object schema inside it, shallowest first. References are not followed."""
    if not isinstance(schema, dict):
        return []
    parts = [Part((), schema)]
    for steps, parent in parts:  # the list grows as it is read
        if not _HOLDERS.isdisjoint(parent):
            parts += parts_in(parent, steps)
    return parts


def parts_in(schema: dict[str, Any], steps: Steps = ()) -> Iterator[Part]:
    """The object schemas directly inside this one."""
    for keyword, value in schema.items():
        if keyword in SCHEMA_MAPS and isinstance(value, dict):
            for name, child in value.items():
                if isinstance(child, dict):
                    yield Part((*steps, keyword, name), child)
        elif keyword in SUBSCHEMAS and isinstance(value, list):
            for index, child in enumerate(value):
                if isinstance(child, dict):
                    yield Part((*steps, keyword, str(index)), child)
        elif keyword in SUBSCHEMAS and isinstance(value, dict):
            yield Part((*steps, keyword), value)
