"""Reading a definition as it is spelled, which is how clients and models read it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from driftgate.schema.dialects import DEFINITIONS, Part, every_part, parts_in
from driftgate.schema.references import Dangling, Located, References, Remote

Steps = tuple[str, ...]

ABSENT: Any = object()  # not None, because null is a value that a key can have

_REFERENCES = ("$ref", "$dynamicRef")


def used_parts(schema: Any) -> list[Part]:
    """Every part, apart from the definitions that nothing refers to."""
    parts = every_part(schema)
    if not any("$defs" in part.schema or "definitions" in part.schema for part in parts):
        return parts
    used = _used_identities(schema)
    return [part for part in parts if id(part.schema) in used]


def _used_identities(schema: dict[str, Any]) -> set[int]:
    references = References(schema)
    used: set[int] = set()
    pending = [references.root]
    for place in pending:
        if not isinstance(place.schema, dict) or id(place.schema) in used:
            continue
        used.add(id(place.schema))
        pending += _targets(place, references)
        for child in parts_in(place.schema):
            if child.steps[0] not in DEFINITIONS:
                pending.append(references.enter(place, child.schema))
    return used


def _targets(place: Located, references: References) -> Iterator[Located]:
    for keyword in _REFERENCES:
        if isinstance(place.schema.get(keyword), str):
            with suppress(Dangling, Remote):
                yield references.resolve(place.base, place.schema[keyword])


def value_at(value: Any, steps: Steps) -> Any:
    """What the keys lead to, or `ABSENT`. A key of digits is also a list's index."""
    for step in steps:
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step, ABSENT) if isinstance(value, dict) else ABSENT
    return value


def replaced(owner: dict[str, Any], steps: Steps, value: Any) -> dict[str, Any]:
    """A copy with another value where the keys lead, or with none there if the value is `ABSENT`."""
    key, *rest = steps
    copy = dict(owner)
    if rest and isinstance(copy.get(key), dict):
        copy[key] = replaced(copy[key], tuple(rest), value)
    elif not rest and value is ABSENT:
        copy.pop(key, None)
    elif not rest:
        copy[key] = value
    return copy
