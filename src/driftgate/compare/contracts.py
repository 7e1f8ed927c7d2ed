"""Comparing two whole contracts."""

from driftgate.compare.changes import SchemaChange
from driftgate.compare.greeting import compare_greetings
from driftgate.compare.jobs import JobRunner
from driftgate.compare.prompts import compare_prompts
from driftgate.compare.resources import compare_resources, compare_templates
from driftgate.compare.retirement import with_retirements
from driftgate.compare.rules import CHANGE_TYPES
from driftgate.compare.tools import compare_tools
from driftgate.contract.model import Contract

_REVISION_WITH_TASK_SUPPORT = "2025-11-25"


def compare_contracts(old: Contract, new: Contract, run_jobs: JobRunner, rename_threshold: float) -> list[SchemaChange]:
    """The changes, worst first. A surface that either side does not record is not compared."""
    changes = list(compare_greetings(old, new))
    if old.tools is not None and new.tools is not None:
        has_tasks = new.protocol_version in (None, _REVISION_WITH_TASK_SUPPORT)
        changes += compare_tools(old.tools, new.tools, run_jobs, rename_threshold, has_tasks=has_tasks)
    for compare, before, after in (
        (compare_prompts, old.prompts, new.prompts),
        (compare_resources, old.resources, new.resources),
        (compare_templates, old.resource_templates, new.resource_templates),
    ):
        if before is not None and after is not None:
            changes += compare(before, after)
    return in_order(with_retirements(changes, old, new))


def in_order(changes: list[SchemaChange]) -> list[SchemaChange]:
    return sorted(changes, key=lambda c: (CHANGE_TYPES.index(c.type), c.tool_name is None, c.path, c.rule, c.id))
