"""The launch files as an observer. Only a check against a base has any, so the rest is imported when it is needed."""

from dataclasses import dataclass
from functools import partial

from driftgate.contract.spec import ServerSpec
from driftgate.observe.observer import Observe, Observer
from driftgate.observe.plan import Plan
from driftgate.observe.run import Run
from driftgate.policy.verdict import ServerResult


@dataclass(frozen=True)
class Tried:
    file: str
    name: str
    failure: str = ""  # why it does not start
    lost: tuple[str, ...] = ()  # the rule and path of each thing that it no longer offers
    is_known_to_have_worked: bool = True


@dataclass(frozen=True)
class Tries:
    entries: tuple[Tried, ...]


class LaunchFilesObserver(Observer[Tries]):
    name = "launchFiles"

    def record_type(self) -> type[Tries]:
        return Tries

    def is_wanted(self, spec: ServerSpec, plan: Plan) -> bool:
        return plan.launch_files is not None and bool(plan.launch_files.old.entries)

    def begin(self, run: Run, spec: ServerSpec, plan: Plan) -> Observe[Tries]:
        from driftgate.observe.launch_files.trying import try_entries

        return partial(try_entries, plan)

    def judge(self, result: ServerResult, record: Tries | None, spec: ServerSpec, plan: Plan) -> ServerResult:
        if plan.launch_files is None:
            return result
        from driftgate.observe.launch_files.trying import with_launch_findings

        return with_launch_findings(result, record, spec, plan)
