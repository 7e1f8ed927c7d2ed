"""Finding the change in the listing that explains what a call did.

The test is strict, because accepting or reclassifying that change also lets the call through.
"""

from collections.abc import Sequence

from driftgate.compare.changes import SchemaChange
from driftgate.contract.calls import REFUSALS, CallRecord
from driftgate.contract.shape_differences import Difference
from driftgate.contract.shapes import ANY, CONTENT, STRUCTURED

# For each difference in a result, the changes of an output schema that announce it.
_ANNOUNCED_BY = {
    "gone": ("output-field-removed", "output-field-renamed", "output-field-became-optional"),
    "retyped": ("output-type-widened",),
    "null": ("output-type-widened",),
    "missing": ("output-field-became-optional",),
}


def cause_of_failure(record: CallRecord, changes: Sequence[SchemaChange]) -> SchemaChange | None:
    """A listed change explains a refusal, and never a crash, a hang or an invalid result."""
    if record.outcome not in REFUSALS:
        return None
    for change in _breaks_of(record.call.tool, changes):
        if change.loses_a_tool:
            return change
        if change.location.side == "inputSchema" and not record.rejected.isdisjoint(_places(change)):
            return change
    return None


def cause_of_loss(tool: str, difference: Difference, changes: Sequence[SchemaChange]) -> SchemaChange | None:
    part, *below = difference.steps
    if part == CONTENT:
        return None
    for change in _breaks_of(tool, changes):
        if change.rule == "output-schema-removed" and difference.steps == (STRUCTURED,) and difference.kind == "gone":
            return change
        is_announced = change.rule in _ANNOUNCED_BY.get(difference.kind, ())
        if part == STRUCTURED and is_announced and tuple(below) == value_path(change.location.steps):
            return change
    return None


def _breaks_of(tool: str, changes: Sequence[SchemaChange]) -> list[SchemaChange]:
    return [change for change in changes if change.type == "breaking" and change.location.tool == tool]


def _places(change: SchemaChange) -> list[tuple[str, ...]]:
    """Where in a call's arguments this change acts. A renamed field is refused by one name or missed by the other."""
    path = value_path(change.location.steps)
    if path is None:
        return []
    if change.renamed_to is None:
        return [path]
    return [path, (*path[:-1], change.renamed_to)]


def value_path(steps: Sequence[str]) -> tuple[str, ...] | None:
    """The place in a value that a place in its schema describes, or `None` if there is no single one."""
    path = []
    remaining = iter(steps)
    for keyword in remaining:
        if keyword == "properties":
            path.append(next(remaining, ANY))
        elif keyword in ("items", "additionalProperties"):
            path.append(ANY)
        elif keyword in ("anyOf", "oneOf", "allOf"):
            next(remaining, None)  # which variant
        else:
            return None
    return tuple(path)
