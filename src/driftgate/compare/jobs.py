"""Schema comparisons as units of work, so that the caller chooses where they run."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.location import Location, ToolPart
from driftgate.text import say


class SchemaJob(NamedTuple):
    keyword: str  # inputSchema or outputSchema
    old: Any
    new: Any
    rename_threshold: float
    is_new: bool = False  # there is no old schema, so the new one is only checked for defects

    @property
    def side(self) -> ToolPart:
        if self.keyword == "inputSchema":
            return "inputSchema"
        return "outputSchema"


JobRunner = Callable[[Sequence[SchemaJob]], list[list[SchemaChange]]]


def undecided(job: SchemaJob, cause: str = "the comparison used up its budget of steps") -> SchemaChange:
    """The answer for a job that did not finish. Its id depends on the two schemas alone, whatever the cause."""
    direction = job.keyword.removesuffix("Schema")
    description = say(f"The {direction} schema changed, and could not be shown safe: {cause}.")
    location = Location("tools", None, job.side)
    return change("schema-undecided", location, description, values=[job.old, job.new], evidence="undecided")
