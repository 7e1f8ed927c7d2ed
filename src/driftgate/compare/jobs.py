"""Schema comparisons as units of work, so that the caller chooses where they run and for how long."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from driftgate.compare.changes import SchemaChange, change
from driftgate.text import say


class SchemaJob(NamedTuple):
    keyword: str  # inputSchema or outputSchema
    old: Any
    new: Any
    rename_threshold: float
    is_new: bool = False  # there is no old schema, so the new one is only checked for defects


JobRunner = Callable[[Sequence[SchemaJob]], list[list[SchemaChange]]]


def undecided(job: SchemaJob) -> SchemaChange:
    """The answer for a job that ran out of time or memory."""
    side = job.keyword.removesuffix("Schema")
    description = say(f"The {side} schema changed, and could not be shown safe within the time and memory allowed.")
    return change("schema-undecided", job.keyword, description, values=[job.old, job.new], evidence="undecided")
