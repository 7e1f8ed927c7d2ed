"""Reading a definition as it is spelled, which is how clients and models read it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from driftgate.schema.dialects import SCHEMA_MAPS, SUBSCHEMAS
from driftgate.schema.references import Dangling, Located, References, Remote

Steps = tuple[str, ...]

ABSENT: Any = object()  # not None, because null is a value that a key can have

DEFINITIONS = ("$defs", "definitions")
_HOLDERS = SCHEMA_MAPS | SUBSCHEMAS
_REFERENCES = ("$ref", "$dynamicRef")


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
            parts += _children(parent, steps)
    return parts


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
        for child in _children(place.schema, ()):
            if child.steps[0] not in DEFINITIONS:
                pending.append(references.enter(place, child.schema))
    return used


def _targets(place: Located, references: References) -> Iterator[Located]:
    for keyword in _REFERENCES:
        if isinstance(place.schema.get(keyword), str):
            with suppress(Dangling, Remote):
                yield references.resolve(place.base, place.schema[keyword])


def _children(schema: dict[str, Any], steps: Steps) -> Iterator[Part]:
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


def value_at(value: Any, steps: Steps) -> Any:
    """What the keys lead to, through objects alone, or `ABSENT`."""
    for step in steps:
        if not isinstance(value, dict):
            return ABSENT
        value = value.get(step, ABSENT)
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
