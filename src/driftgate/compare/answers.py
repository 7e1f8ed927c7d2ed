"""Answering one job: by the quick test for a respelling if that will do, and otherwise by the full comparison."""

from driftgate.compare.changes import SchemaChange
from driftgate.compare.jobs import SchemaJob, undecided
from driftgate.compare.schemas.comparison import compare_schemas, rewritten
from driftgate.schema.budget import Budget, OutOfBudget
from driftgate.schema.spelling import differ_only_in_spelling


def answer(job: SchemaJob, budget: Budget) -> list[SchemaChange]:
    if not job.is_new and differ_only_in_spelling(job.old, job.new):
        return [rewritten(job)]
    try:
        changes = compare_schemas(job, budget)
    except (OutOfBudget, RecursionError):
        return [undecided(job)]
    if not budget.is_spent:
        return changes
    # What was shown before the steps ran out still stands. No proof was finished, and one finding says so for all.
    shown = [change for change in changes if change.evidence in ("witness", "rule")]
    return [*shown, undecided(job)]
