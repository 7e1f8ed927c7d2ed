"""Observing servers: the change and its base are set up side by side, listed, and handed to each observer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from driftgate.contract.observation import Outcome
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.host import Host
from driftgate.launch.threads import side_by_side
from driftgate.observe.base.calls import CallsObserver
from driftgate.observe.base.launch import LaunchObserver
from driftgate.observe.base.servers import BaseServers, ClashError
from driftgate.observe.generated.observer import GeneratedObserver
from driftgate.observe.launch_files.observer import LaunchFilesObserver
from driftgate.observe.observer import Listed, Observe, Observer
from driftgate.observe.package.observer import PackageObserver
from driftgate.observe.plan import Plan
from driftgate.observe.run import Run, open_run
from driftgate.policy.verdict import ServerResult

# Each runs, and is judged, after those before it.
OBSERVERS: tuple[Observer[Any], ...] = (
    CallsObserver(),
    GeneratedObserver(),
    PackageObserver(),
    LaunchObserver(),
    LaunchFilesObserver(),
)


def observe_all(specs: Sequence[ServerSpec], host: Host, plans: Mapping[str, Plan] = {}) -> dict[str, Outcome]:
    """What each server showed, or why it could not be observed."""
    plans = {spec.name: plans.get(spec.name, Plan()) for spec in specs}
    try:
        with open_run(host) as run:
            return observe_in(run, specs, plans)
    except ClashError as clash:
        # The base may have spoiled what the change showed, so the change runs again, alone.
        alone = {name: plan.without_base(clash.reason) for name, plan in plans.items()}
        return observe_all(specs, host, alone)


def observe_in(run: Run, specs: Sequence[ServerSpec], plans: Mapping[str, Plan]) -> dict[str, Outcome]:
    bases = BaseServers(run, plans)
    bases.begin_setup()
    if revision := next((plan.revision for plan in plans.values() if plan.revision), None):
        run = run.on_side(revision, specs)
        specs = [run.own_spec(spec) for spec in specs]
    failures = run.set_up(specs)
    bases.finish_setup(failures)

    outcomes: dict[str, Outcome] = dict(failures)
    ready = [spec for spec in specs if spec.name not in failures]
    begun = side_by_side([partial(_begin_observers, run, spec, plans[spec.name]) for spec in ready])
    jobs = [partial(_observe, run, bases, spec, observers) for spec, observers in zip(ready, begun, strict=True)]
    outcomes.update(zip((spec.name for spec in ready), side_by_side(jobs), strict=True))
    return {spec.name: outcomes[spec.name] for spec in specs}


def with_observers_findings(result: ServerResult, spec: ServerSpec, plan: Plan) -> ServerResult:
    for observer in OBSERVERS:
        if result.live is not None:
            result = observer.judge(result, observer.record_in(result.live), spec, plan)
    return result


def _begin_observers(run: Run, spec: ServerSpec, plan: Plan) -> dict[str, Observe[Any]]:
    return {observer.name: observer.begin(run, spec, plan) for observer in OBSERVERS if observer.is_wanted(spec, plan)}


def _observe(run: Run, bases: BaseServers, spec: ServerSpec, observers: Mapping[str, Observe[Any]]) -> Outcome:
    seen, base = bases.list_beside(run, spec)
    if isinstance(seen, EvolutionError):
        return seen
    try:
        for name, observe in observers.items():
            record = observe(Listed(run, spec, seen), base)
            if record is not None:
                seen = replace(seen, records={**seen.records, name: record})
    except EvolutionError as error:
        return error
    return seen
