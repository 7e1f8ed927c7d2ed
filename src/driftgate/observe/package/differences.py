"""Holding what an installed package lists and answers to what was expected of it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from driftgate.compare.calls import with_call_changes
from driftgate.compare.changes import SchemaChange
from driftgate.compare.renames import DEFAULT_THRESHOLD
from driftgate.contract.calls import calls_of, is_same_list
from driftgate.contract.model import Contract, Item, tool_names
from driftgate.contract.observation import Observation
from driftgate.observe.package.record import MAX_ENTRIES, Fault
from driftgate.observe.plan import Plan
from driftgate.worker.comparer import Comparer

InScope = Callable[[Contract], Contract]

# The checkout's folder as a contract shows it, or a folder of ours.
_LOCAL_FOLDER = re.compile(r"(<root>|<home>|/driftgate-)(.*/)?")


@dataclass(frozen=True)
class Expectation:
    """One start of the package: it gets this contract's calls, and must not break this contract."""

    contract: Contract
    in_scope: InScope
    # The source server with the same calls. What it breaks too is reported of the source.
    source: Contract | None = None

    def fault_in(self, observed: Contract) -> Fault | None:
        breaks = self._breaks(observed)
        if breaks and self.source is not None:
            known = {_key(found) for found in self._breaks(self.source)}
            breaks = [found for found in breaks if _key(found) not in known]
        if not breaks:
            return None
        keys = sorted({_key(found) for found in breaks})
        first = next((found for found in breaks if found.call), breaks[0])
        detail = f"{first.tool_name or first.path}: {first.description}"
        return Fault("behaviour", detail, tuple(keys[:MAX_ENTRIES]), first.call)

    def _breaks(self, observed: Contract) -> list[SchemaChange]:
        old = _comparable(self.in_scope(self.contract))
        new = _comparable(self.in_scope(observed))
        ignored_tools = tool_names(self.contract.tools) - tool_names(old.tools)
        changes = with_call_changes(Comparer(DEFAULT_THRESHOLD).compare(old, new, ""), old, new)
        return [found for found in changes if found.type == "breaking" and found.tool_name not in ignored_tools]


def of_the_source(source: Observation, plan: Plan) -> list[Expectation]:
    """The source's listing and listed calls, and the base's calls where those are other ones."""
    if not plan.makes_calls:
        return [Expectation(replace(source.contract, calls=None), plan.in_scope)]
    expectations = [Expectation(source.contract, plan.in_scope)]
    replayed = calls_of(source.compared.calls)
    if plan.baseline and replayed and not is_same_list(replayed, calls_of(source.contract.calls)):
        # The baseline's shapes are those that two runs agreed on.
        with_base_calls = replace(source.contract, calls=plan.baseline.calls)
        expectations.append(Expectation(with_base_calls, plan.in_scope, source.compared))
    return expectations


def of_the_base(source: Observation, plan: Plan) -> Expectation:
    """What those who start the server in the base's way have today. A new flag may well give more than that."""
    baseline = plan.baseline
    if baseline is None or baseline.lossy:
        return Expectation(Contract(), plan.in_scope)
    if not plan.makes_calls:
        baseline = replace(baseline, calls=None)
    return Expectation(baseline, plan.in_scope, source.compared)


def _key(found: SchemaChange) -> str:
    return f"{found.rule} {found.path}"


def _comparable(contract: Contract) -> Contract:
    """A package is asked in one revision only, and a resource that is one of its own files moves with the install."""
    return replace(
        contract,
        revisions=None,
        resources=_without_folders(contract.resources, "uri"),
        resource_templates=_without_folders(contract.resource_templates, "uriTemplate"),
    )


def _without_folders(items: list[Item] | None, key: str) -> list[Item] | None:
    if items is None:
        return None
    moved = []
    for item in items:
        if match := _LOCAL_FOLDER.search(item[key]):
            item = item | {key: "file:///" + item[key][match.end() :]}
        moved.append(item)
    return moved
