"""Comparing two whole contracts: the greeting, each list, and then what shows only across them."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from driftgate.compare.apps import with_app_changes
from driftgate.compare.changes import SchemaChange
from driftgate.compare.greeting import compare_greetings
from driftgate.compare.jobs import JobRunner
from driftgate.compare.location import Surface
from driftgate.compare.prompts import compare_prompts
from driftgate.compare.refused import ListRefusals, mended
from driftgate.compare.resources import compare_resources, compare_templates
from driftgate.compare.retirement import with_retirements
from driftgate.compare.rules import CHANGE_TYPES
from driftgate.compare.tools import compare_tools
from driftgate.contract import surfaces
from driftgate.contract.model import Contract, Item

_OTHER_LISTS: dict[Surface, surfaces.Surface] = {
    "prompts": surfaces.PROMPTS,
    "resources": surfaces.RESOURCES,
    "resourceTemplates": surfaces.TEMPLATES,
}
_COMPARISONS: dict[Surface, Callable[[list[Item], list[Item]], Iterator[SchemaChange]]] = {
    "prompts": compare_prompts,
    "resources": compare_resources,
    "resourceTemplates": compare_templates,
}


def compare_contracts(old: Contract, new: Contract, run_jobs: JobRunner, rename_threshold: float) -> list[SchemaChange]:
    """The changes, worst first. A surface that either side does not record is not compared."""
    old, new = _as_waited_for_by(new, old), _as_waited_for_by(old, new)
    changes = list(compare_greetings(old, new))
    if old.tools is not None and new.tools is not None:
        changes += compare_tools(old.tools, new.tools, new, run_jobs, rename_threshold)
    for surface in _OTHER_LISTS:
        changes += _list_changes(surface, old, new)
    changes = with_app_changes(changes, old, new)
    changes = with_retirements(changes, old, new)
    return in_order(changes)


def _as_waited_for_by(other: Contract, contract: Contract) -> Contract:
    """The contract without the late tools that the other side lacks only because nobody waited for them there."""
    if other.late_tools is not None or not contract.late_tools or contract.tools is None:
        return contract
    unseen = set(contract.late_tools).difference(tool["name"] for tool in other.tools or ())
    return replace(contract, tools=[tool for tool in contract.tools if tool["name"] not in unseen])


def _list_changes(surface: Surface, old: Contract, new: Contract) -> Iterator[SchemaChange]:
    identity = _OTHER_LISTS[surface].identity
    before = _OTHER_LISTS[surface].of(old)
    after = _OTHER_LISTS[surface].of(new)
    if before is None or after is None:
        return

    refusals = ListRefusals(surface, before, new)
    earlier = {item[identity]: item for item in before}
    as_meant = []
    for name, item in {item[identity]: item for item in after}.items():
        refused = refusals.new_in(earlier.get(name), item)
        yield from refusals.findings(name, refused)
        as_meant.append(mended(earlier.get(name), item, refused))
    yield from _COMPARISONS[surface](before, as_meant)


def in_order(changes: list[SchemaChange]) -> list[SchemaChange]:
    """Worst first, and among equals the tools before the rest."""
    return sorted(changes, key=_rank)


def _rank(change: SchemaChange) -> tuple[int, bool, str, str, str]:
    return CHANGE_TYPES.index(change.type), change.tool_name is None, change.path, change.rule, change.id
