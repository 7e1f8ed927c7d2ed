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
from driftgate.schema.dialects import every_subschema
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


def as_enforced(schema: Any) -> Any:
    """A copy of a raw schema that says what the server does, where its generator is known to list something else."""
    schema = json.loads(json.dumps(schema))
    for _, subschema in every_subschema(schema):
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
