"""Setting the base up beside the change, and listing the two without either spoiling the other."""

import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from driftgate.contract.audiences import every_listing, with_each_listing
from driftgate.contract.calls import by_key
from driftgate.contract.model import Contract
from driftgate.contract.observation import BaseServer, Observation, Outcome
from driftgate.contract.shape_differences import has_lost
from driftgate.contract.spec import ServerSpec
from driftgate.contract.surfaces import SURFACES
from driftgate.errors import EvolutionError
from driftgate.launch.side import Revision
from driftgate.launch.threads import in_background, result_of
from driftgate.observe.base.origin import OriginCheck, observe_own_files
from driftgate.observe.observer import Listed
from driftgate.observe.plan import BaseToRun, Plan
from driftgate.observe.run import Run
from driftgate.text import Sentence, say, shorten

# A package manager may leave a helper behind for a moment. One that outlasts this is a service.
_LINGER_SECONDS = 3
_SAME_SERVICE = say("its setup and the change's compete for a port, a lock or a file. Have the server start its own.")


class ClashError(Exception):
    """The base may have changed what the change shows."""

    def __init__(self, reason: Sentence) -> None:
        self.reason = reason


class BaseServers:
    """The base of each server that has one. Those of one revision share a copy and a setup."""

    def __init__(self, run: Run, plans: Mapping[str, Plan]) -> None:
        self._run = run
        self._plans = plans
        self._lock = threading.Lock()
        self._bases = {name: plan.base for name, plan in plans.items() if plan.base}
        self._setups: dict[Revision, Future[tuple[Run, dict[str, EvolutionError]]]] = {}

    def begin_setup(self) -> None:
        for base in self._bases.values():
            if not base.equals_the_change:
                self._begin(base.revision)

    def finish_setup(self, failures: Mapping[str, EvolutionError]) -> None:
        """`failures` are the change's. Servers start only after this, or a build would spend their time-outs."""
        has_setup = self._run.host.setup or any(base.spec.setup for base in self._bases.values())
        if self._setups and has_setup and any(error.code == "SETUP_FAILED" for error in failures.values()):
            raise ClashError(_SAME_SERVICE)
        for setup in self._setups.values():
            try:
                result_of(setup)
            except EvolutionError:
                continue  # It is reported with each server that lacks its base.

    def list_beside(self, run: Run, spec: ServerSpec) -> tuple[Outcome, Listed | None]:
        """What the change shows, with what its base showed. The second value is the base server, if there is one."""
        plan = self._plans[spec.name]
        if plan.base is None:
            return _with_base(observe_own_files(run, spec, plan), BaseServer(reason=plan.no_base_reason)), None

        listed = None
        if not plan.base.equals_the_change and _may_run_together(spec, plan):
            together = replace(plan, sides_at_once=2)
            early = in_background(partial(self._list_base, plan.base, together))
            seen = observe_own_files(run, spec, together)
            listed = result_of(early)
        if listed is None or _may_have_lost_a_lock(seen, plan.baseline, _contract_of(listed)):
            seen = observe_own_files(run, spec, plan)
        if isinstance(seen, EvolutionError):
            return seen, None
        if plan.base.equals_the_change and not _has_lost_a_call(plan.baseline, seen):
            return _with_base(seen, BaseServer(seen.compared, is_the_change=True)), None

        if listed is None or _may_have_lost_a_lock(_outcome_of(listed), plan.baseline):
            listed = self._list_base(plan.base, plan)
        return self._vouched_for(listed, run, seen)

    def _begin(self, revision: Revision) -> Future[tuple[Run, dict[str, EvolutionError]]]:
        def set_up() -> tuple[Run, dict[str, EvolutionError]]:
            specs = [base.spec for base in self._bases.values() if base.revision == revision]
            run = self._run.on_side(revision, specs)
            return run, run.set_up([run.own_spec(spec) for spec in specs])

        with self._lock:
            if revision not in self._setups:
                self._setups[revision] = in_background(set_up)
        return self._setups[revision]

    def _list_base(self, base: BaseToRun, plan: Plan) -> "_Tried":
        try:
            run, failures = result_of(self._begin(base.revision))
            if base.spec.name in failures:
                raise failures[base.spec.name]
        except EvolutionError as error:
            return error
        origin = OriginCheck(run, run.own_spec(base.spec))
        return origin, origin.observe(replace(plan, base=None))

    def _vouched_for(self, tried: "_Tried", change: Run, seen: Observation) -> tuple[Outcome, Listed | None]:
        if isinstance(tried, EvolutionError):
            return _with_base(seen, BaseServer(reason=_failure("it could not be set up", tried))), None
        origin, outcome = tried
        if _outlasts(origin.run, change):
            raise ClashError(_SAME_SERVICE)
        if isinstance(outcome, EvolutionError):
            reason = _failure("it did not start", outcome)
            if not origin.side.has_setup:
                reason = say("{} If it needs an install or a build, put that in {}.", reason, "setup")
            return _with_base(seen, BaseServer(reason=reason)), None

        doubt = _SAME_SERVICE if _outlasts(change, origin.run) else origin.doubt()
        if doubt and origin.side.has_setup and change.host.run_setup:
            # Its setup may have replaced something outside both copies, which the change then ran.
            raise ClashError(doubt)
        if doubt:
            return _with_base(seen, BaseServer(reason=doubt)), None
        outcome = replace(outcome, contract=with_each_listing(outcome.contract, origin.without_own_files))
        base = BaseServer(
            outcome.compared, has_changes_dependencies=origin.has_changes_dependencies, lacks=origin.lacks
        )
        return _with_base(seen, base), Listed(origin.run, origin.spec, outcome)


# The base after one try to list it, or why it could not be set up.
_Tried = tuple[OriginCheck, Outcome] | EvolutionError


def _outcome_of(tried: _Tried) -> Outcome:
    return tried if isinstance(tried, EvolutionError) else tried[1]


def _contract_of(tried: _Tried) -> Contract | None:
    outcome = _outcome_of(tried)
    return outcome.contract if isinstance(outcome, Observation) else None


def _with_base(seen: Outcome, base: BaseServer) -> Outcome:
    if isinstance(seen, EvolutionError) or base == BaseServer():
        return seen
    return replace(seen, base=base)


def _may_run_together(spec: ServerSpec, plan: Plan) -> bool:
    """Listed calls may share their data, and servers on HTTP their port. Then the change goes first."""
    assert plan.base is not None
    has_calls = spec.calls or plan.base.spec.calls or (plan.baseline and plan.baseline.calls)
    return not (has_calls and plan.makes_calls) and not spec.url and not plan.base.spec.url


def _may_have_lost_a_lock(outcome: Outcome, *expected: Contract | None) -> bool:
    """Of two servers that want one lock, the loser dies or offers less. Such a start is made again, alone."""
    if isinstance(outcome, EvolutionError):
        return True
    return any(contract and not _on_offer(contract) <= _on_offer(outcome.contract) for contract in expected)


def _on_offer(contract: Contract) -> set[tuple[str, str]]:
    offered = {("revision", revision) for revision, is_answered in (contract.revisions or {}).items() if is_answered}
    for surface in SURFACES:
        for listing in every_listing(contract):
            offered |= {(surface.key, item[surface.identity]) for item in surface.of(listing) or ()}
    return offered


def _has_lost_a_call(baseline: Contract | None, seen: Observation) -> bool:
    """Equal files excuse nothing by themselves: the server may run from somewhere else."""
    replayed = by_key(seen.replayed)
    recorded = by_key(baseline.calls if baseline else None)
    return any(has_lost(record, replayed[key]) for key, record in recorded.items() if key in replayed)


def _outlasts(one: Run, other: Run) -> bool:
    """Whether only one setup still has a service running. The other's has then lost the port, and uses this one."""
    deadline = time.monotonic() + _LINGER_SECONDS
    while one.has_services() and not other.has_services():
        if time.monotonic() > deadline:
            return True
        time.sleep(0.1)
    return False


def _failure(what: str, error: EvolutionError) -> Sentence:
    from driftgate.observe.package.logs import last_line, telling_line

    reason = say(f"{what}. {{}}", error.message)
    if line := telling_line(error.log) or last_line(error.log):
        return say("{} Its log says {}.", reason, shorten(line, 200))
    return reason
