"""The descriptions, defaults and other notes that apply at a place."""

from collections.abc import Iterable, Sequence
from typing import Any

from driftgate.schema.node import Node, conjuncts
from driftgate.schema.variants import Variant, variants


def notes_of(schemas: Sequence[Node]) -> dict[str, Any]:
    return merged_notes(speaking_parts(schemas, variants(schemas)))


def merged_notes(parts: Iterable[Node]) -> dict[str, Any]:
    """An outer note overrides that of the definition it refers to."""
    notes: dict[str, Any] = {}
    for part in parts:
        notes = part.notes | notes
    return notes


def speaking_parts(schemas: Sequence[Node], options: list[Variant]) -> list[Node]:
    """The nodes whose notes describe the place. An optional value is described on either side of its `anyOf`."""
    not_null = [option for option in options if option.kinds != {"null"}]
    if len(not_null) == 1:
        return list(not_null[0].parts)
    return conjuncts(schemas)
