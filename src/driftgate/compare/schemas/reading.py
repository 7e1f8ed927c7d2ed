"""Reading a raw schema the way its server enforces it."""

import json
from typing import Any

from driftgate.compare.schemas.directions import Both, Direction
from driftgate.compare.schemas.generators import (
    EMPTY_MODEL,
    MAX_SAFE_INTEGER,
    discriminator_tag,
    pattern_as_enforced,
    stock_pattern,
)
from driftgate.schema.dialects import every_part
from driftgate.schema.node import Node
from driftgate.schema.reader import read_schema


def read_both(schemas: Both[Any], direction: Direction) -> Both[Node]:
    # A producer that stays within the safe integers cannot be caught by a bound beyond them.
    beyond_safe = str(MAX_SAFE_INTEGER) in json.dumps(schemas.of(direction.producer))
    return schemas.map(lambda schema: read_side(schema, direction, beyond_safe=beyond_safe))


def read_side(schema: Any, direction: Direction, *, beyond_safe: bool = False) -> Node:
    if not isinstance(schema, dict):
        schema = {}
    if direction.is_input:
        # Arguments are an object, even where a broken schema does not say so.
        schema = schema | {"type": "object"}

    def is_no_bound(bound: float) -> bool:
        if beyond_safe:
            return abs(bound) >= MAX_SAFE_INTEGER
        return abs(bound) == MAX_SAFE_INTEGER

    return read_schema(schema, formats=True, is_no_bound=is_no_bound)


def as_enforced(schemas: Both[Any]) -> Both[Any]:
    """Copies of raw schemas that say what the servers do, where a generator is known to list something else."""
    enforced = schemas.map(_as_enforced)
    # A server follows its stock pattern, so the format beside it must not hide how two such patterns differ.
    stocked = enforced.map(_with_stock_patterns)
    for name in stocked.old.keys() & stocked.new.keys():
        old, new = stocked.old[name], stocked.new[name]
        if {schema["pattern"] for schema in old} != {schema["pattern"] for schema in new}:
            for schema in (*old, *new):
                del schema["format"]
    return enforced


def _with_stock_patterns(schema: Any) -> dict[str, list[dict[str, Any]]]:
    """The subschemas that list a format together with its stock pattern, by that format."""
    found: dict[str, list[dict[str, Any]]] = {}
    for _, subschema in every_part(schema):
        stock = stock_pattern(subschema["pattern"]) if isinstance(subschema.get("pattern"), str) else None
        if stock and subschema.get("format") == stock.format:
            found.setdefault(stock.format, []).append(subschema)
    return found


def _as_enforced(schema: Any) -> Any:
    schema = json.loads(json.dumps(schema))
    for _, subschema in every_part(schema):
        _require_tag(subschema)
        _correct_pattern(subschema)
        if subschema.get("properties") == {}:
            subschema[EMPTY_MODEL] = True
    return schema


def _require_tag(schema: dict[str, Any]) -> None:
    tag = discriminator_tag(schema)
    required = schema.get("required", [])
    if tag is not None and isinstance(required, list) and tag not in required:
        schema["required"] = [*required, tag]


def _correct_pattern(schema: dict[str, Any]) -> None:
    pattern = schema.get("pattern")
    if not isinstance(pattern, str):
        return
    schema["pattern"] = pattern_as_enforced(pattern)
    stock = stock_pattern(pattern)
    if stock and stock.overrides_format and schema.get("format") == stock.format:
        del schema["format"]
