"""The descriptions, defaults and other notes that apply at a place."""

from collections.abc import Iterable, Sequence
from typing import Any

from driftgate.compare.deprecation import is_deprecated
from driftgate.schema.node import Node, conjuncts
from driftgate.schema.variants import Variant, variants


def notes_of(schemas: Sequence[Node]) -> dict[str, Any]:
    return merged_notes(speaking_parts(schemas, variants(schemas)))


def announces_deprecation(schemas: Sequence[Node]) -> bool:
    """Some generators put a field's notes on one branch, beside a bare branch that takes the value as a string."""
    options = [option for option in variants(schemas) if not _is_bare_string(option)]
    return is_deprecated(notes_of(schemas)) or is_deprecated(merged_notes(speaking_parts(schemas, options)))


def _is_bare_string(option: Variant) -> bool:
    if option.kinds != {"string"} or not option.branches:
        return False
    branch = option.branches[-1]
    return branch.rules.keys() == {"type"} and not branch.notes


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
