"""The package as an observer. Most checks have no package, so what does the work is imported only when it is needed."""

from typing import TYPE_CHECKING

from driftgate.contract.spec import ServerSpec
from driftgate.observe.observer import Observe, Observer
from driftgate.observe.package.record import PackageRecord
from driftgate.observe.plan import Plan
from driftgate.observe.run import Run
from driftgate.policy.verdict import ServerResult

if TYPE_CHECKING:
    from driftgate.observe.package.launches import Launches


class PackageObserver(Observer[PackageRecord]):
    name = "package"

    def record_type(self) -> type[PackageRecord]:
        return PackageRecord

    def is_wanted(self, spec: ServerSpec, plan: Plan) -> bool:
        return plan.tries_package and _launches(spec, plan) is not None

    def begin(self, run: Run, spec: ServerSpec, plan: Plan) -> Observe[PackageRecord]:
        from driftgate.observe.package.pending import PendingTrial

        launches = _launches(spec, plan)
        assert launches is not None
        return PendingTrial(run, launches, plan).finish

    def judge(self, result: ServerResult, record: PackageRecord | None, spec: ServerSpec, plan: Plan) -> ServerResult:
        if not has_package(spec, plan.base_spec):
            return result
        from driftgate.observe.package.findings import with_package_findings

        return with_package_findings(result, record, spec, plan)


def has_package(spec: ServerSpec, base_spec: ServerSpec | None) -> bool:
    """The base's setting counts too, so that a change cannot pass by dropping it."""
    return bool(spec.package or (base_spec and base_spec.package))


def _launches(spec: ServerSpec, plan: Plan) -> "Launches | None":
    from driftgate.observe.package.launches import launches_to_try

    return launches_to_try(spec, plan.base_spec)
