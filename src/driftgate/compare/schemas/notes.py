"""The descriptions, defaults and other notes that apply at a place."""

from collections.abc import Iterable, Sequence
from typing import Any

from driftgate.schema.node import Node, conjuncts
from driftgate.schema.variants import Variant, variants


def merged_notes(parts: Iterable[Node]) -> dict[str, Any]:
    """An outer note overrides that of the definition it refers to."""
    notes: dict[str, Any] = {}
    for part in parts:
        notes = part.notes | notes
    return notes


def speaking_parts(schemas: Sequence[Node], options: list[Variant] | None = None) -> list[Node]:
    """The nodes whose notes describe the place. An optional value is described on either side of its `anyOf`."""
    present = [v for v in (variants(schemas) if options is None else options) if v.kinds != {"null"}]
    return list(present[0].parts) if len(present) == 1 else conjuncts(schemas)
