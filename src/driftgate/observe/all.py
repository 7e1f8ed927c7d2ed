"""Observing servers: each from its source, and from its package where the plan asks for that."""

from collections.abc import Mapping, Sequence
from functools import partial

from driftgate.contract.observation import Outcome
from driftgate.contract.spec import ServerSpec
from driftgate.launch.host import Host
from driftgate.launch.threads import side_by_side
from driftgate.observe.package.launches import Launches, launches_to_try
from driftgate.observe.plan import Plan
from driftgate.observe.run import capture_all, open_run


def observe_all(specs: Sequence[ServerSpec], host: Host, plans: Mapping[str, Plan]) -> dict[str, Outcome]:
    wanted = _packages_to_try(specs, plans)
    if not wanted:
        return capture_all(specs, host, plans)
    from driftgate.observe.package.pending import PendingTrial

    with open_run(host) as run:
        outcomes: dict[str, Outcome] = dict(run.set_up(specs))
        ready = [spec for spec in specs if spec.name not in outcomes]
        trials = {name: PendingTrial(run, wanted[name], plans[name]) for name in wanted if name not in outcomes}
        side_by_side([trial.begin for trial in trials.values()])
        outcomes.update(run.observe_each(ready, plans))
        finished = side_by_side([partial(trial.finish, outcomes[name]) for name, trial in trials.items()])
        outcomes.update(zip(trials, finished, strict=True))
    return {spec.name: outcomes[spec.name] for spec in specs}


def _packages_to_try(specs: Sequence[ServerSpec], plans: Mapping[str, Plan]) -> dict[str, Launches]:
    wanted = {}
    for spec in specs:
        plan = plans.get(spec.name, Plan())
        if plan.tries_package and (launches := launches_to_try(spec, plan.base_spec)):
            wanted[spec.name] = launches
    return wanted
