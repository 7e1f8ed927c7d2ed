"""Listed calls on both sides: a loss is confirmed on fresh starts, and what the base has too is the base's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from driftgate.compare.calls import with_call_changes, with_errors_settled, with_same_day_changes
from driftgate.compare.changes import SchemaChange
from driftgate.compare.failures import gist
from driftgate.contract.calls import CallRecord, ListedCall, calls_of, is_same_list
from driftgate.contract.model import Contract
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.observe.observer import Listed, Observe, Observer
from driftgate.observe.plan import Plan
from driftgate.observe.run import Run
from driftgate.observe.source import Records, agreed
from driftgate.policy.verdict import ServerResult
from driftgate.text import Sentence, literal, say, shorten

_DETAIL_CHARACTERS = 300


@dataclass(frozen=True)
class Runs:
    """What one list of calls gave in two starts of the change, and in two of the base server if there is one."""

    change: tuple[tuple[CallRecord, ...], tuple[CallRecord, ...]]
    base: tuple[tuple[CallRecord, ...], ...] = ()


@dataclass(frozen=True)
class Confirmations:
    lists: tuple[Runs, ...]  # only those in whose first runs the change lost something


class CallsObserver(Observer[Confirmations]):
    name = "confirmations"

    def record_type(self) -> type[Confirmations]:
        return Confirmations

    def is_wanted(self, spec: ServerSpec, plan: Plan) -> bool:
        return plan.makes_calls and bool(_lists(plan))

    def begin(self, run: Run, spec: ServerSpec, plan: Plan) -> Observe[Confirmations]:
        return partial(_observe, plan)

    def judge(self, result: ServerResult, record: Confirmations | None, spec: ServerSpec, plan: Plan) -> ServerResult:
        """With no record, nothing is excused, and the baseline's findings stand."""
        for runs in record.lists if record else ():
            result = _Judge(result, runs, plan).result()
        return result


def _lists(plan: Plan) -> list[list[ListedCall]]:
    """The baseline's calls, and those of the base's config where the baseline has not caught up with it."""
    recorded = calls_of(plan.baseline.calls if plan.baseline else None)
    listed = list(plan.base.spec.calls if plan.base else ())
    return [calls for calls in (recorded, [] if is_same_list(listed, recorded) else listed) if calls]


def _observe(plan: Plan, change: Listed, base: Listed | None) -> Confirmations | None:
    recorded = plan.baseline.calls if plan.baseline else None
    lists = []
    for calls in _lists(plan):
        is_recorded = is_same_list(calls, calls_of(recorded))
        if base is None and not is_recorded:
            continue
        first = change.seen.replayed if is_recorded else _run(change, calls)
        on_base = [(base.seen.replayed if is_recorded else _run(base, calls)) or ()] if base else []
        if first is None or not _may_have_lost(plan, recorded if is_recorded else None, on_base, first):
            continue
        # The sides take turns, so that an outage which comes or goes meanwhile shows on both.
        if base:
            on_base.append(_run(base, calls) or ())
        lists.append(Runs((first, _run(change, calls) or first), tuple(run for run in on_base if run)))
    return Confirmations(tuple(lists)) if lists else None


def _run(server: Listed, calls: Sequence[ListedCall]) -> Records | None:
    outcome = server.run.replay(server.spec, calls)
    return None if isinstance(outcome, EvolutionError) else outcome.contract.calls


def _may_have_lost(plan: Plan, recorded: Records | None, on_base: list[Records], first: Records) -> bool:
    if any(_losses(plan, earlier, first) for earlier in (recorded or (), *on_base)):
        return True
    return bool(on_base) and bool(with_same_day_changes([], [_scoped(plan, on_base[0])], [_scoped(plan, first)]))


def _scoped(plan: Plan, records: Records) -> Contract:
    return plan.in_scope(Contract(calls=records))


def _losses(plan: Plan, old: Records, new: Records, server: str = "") -> dict[str, SchemaChange]:
    changes = with_call_changes([], _scoped(plan, old), _scoped(plan, new), server)
    return {change.id: change for change in changes if change.type == "breaking"}


def _call_of(change: SchemaChange) -> tuple[str | None, ...]:
    """The tool, and the call's number among those to it."""
    return change.tool_name, *change.location.steps[:1]


class _Judge:
    def __init__(self, result: ServerResult, runs: Runs, plan: Plan) -> None:
        self._result = result
        self._runs = runs
        self._plan = plan
        self._base = result.live.base if result.live else None
        self._on_base = runs.base if self._base and self._base.ran else ()
        baseline = plan.baseline or Contract()
        if self._on_base:
            baseline = with_errors_settled(baseline, Contract(calls=self._on_base[0]))
        self._recorded = baseline.calls or ()
        if not is_same_list(calls_of(self._recorded), calls_of(runs.change[0])):
            self._recorded = ()

    def result(self) -> ServerResult:
        excuses = dict(self._excuses())
        kept = [change for change in self._result.changes if change.id not in excuses]
        notes = [excuses[change.id] for change in self._result.changes if excuses.get(change.id)]
        if len(self._on_base) == len(self._runs.change):
            kept = self._with_losses_against_base(kept)
        return replace(self._result, changes=kept, notes=[*self._result.notes, *dict.fromkeys(notes)])

    def _losses(self, old: Records, new: Records) -> dict[str, SchemaChange]:
        return _losses(self._plan, old, new, self._result.server)

    def _excuses(self) -> Iterator[tuple[str, str]]:
        """Each of the baseline's findings that is not the change's fault, with a note that says so."""
        first, second = (self._losses(self._recorded, run) for run in self._runs.change)
        lost_again = {_call_of(loss) for loss in second.values()}
        on_base = [loss for run in self._on_base for loss in self._losses(self._recorded, run).values()]
        may_excuse = self._base is not None and self._base.may_excuse
        for loss in first.values():
            if _call_of(loss) not in lost_again:
                yield loss.id, _note("The call {} went wrong once ({}), and then worked.", loss)
            elif may_excuse and any(_is_same(loss, other) for other in on_base):
                words = "The call {} goes wrong on the base too ({}), so that is not this change's doing."
                yield loss.id, _note(words, loss)

    def _with_losses_against_base(self, changes: list[SchemaChange]) -> list[SchemaChange]:
        """What the base server does steadily and the baseline does not promise."""
        server, (first, second) = self._result.server, self._runs.change
        steady = tuple(map(agreed, *self._on_base))
        lost_again = {_call_of(loss) for loss in self._losses(steady, second).values()}
        # Where the base has broken the baseline, a change that goes back to it breaks nothing.
        known = {change.path for change in (*changes, *self._losses(self._recorded, steady).values())}
        known_ids = {change.id for change in changes}

        listed = [change for change in changes if change.location.side != "calls"]
        for found in with_call_changes(listed, _scoped(self._plan, steady), _scoped(self._plan, first), server):
            is_loss = found.location.side == "calls" and found.type == "breaking" and _call_of(found) in lost_again
            if is_loss and found.path not in known and found.id not in known_ids:
                changes = [*changes, found]

        base_runs, change_runs = (
            [_scoped(self._plan, run) for run in runs] for runs in (self._on_base, (first, second))
        )
        return with_same_day_changes(changes, base_runs, change_runs, server)


def _is_same(loss: SchemaChange, other: SchemaChange) -> bool:
    if (loss.rule, loss.path) != (other.rule, other.path):
        return False
    return gist(loss.call.after if loss.call else "") == gist(other.call.after if other.call else "")


def _note(words: str, loss: SchemaChange) -> Sentence | str:
    """A call that was only kept from being made needs no note of its own."""
    if loss.call is None:
        return ""
    call = f"{loss.call.tool} {literal(loss.call.arguments)}"
    return say(words, call, shorten(loss.call.after, _DETAIL_CHARACTERS))
