"""Comparing contracts within limits, however hard their schemas are.

Each schema has a budget of steps to itself, and that alone decides an ordinary verdict. Two backstops keep hostile
input short, and a finding that one of them caused says so: the limits of the worker process, and a limit on the work
that one check may waste on schemas that stay undecided.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from driftgate.compare.changes import SchemaChange
from driftgate.compare.contracts import compare_contracts
from driftgate.compare.jobs import SchemaJob, undecided
from driftgate.contract.model import Contract
from driftgate.schema.budget import STEPS_PER_SCHEMA, Budget
from driftgate.worker.worker import OUT_OF_TIME, Stopped, run_each

# Well above what a whole budget of steps takes, so that a slow machine does not reach it first.
SECONDS_PER_SCHEMA = 6.0
_TOO_MUCH_WASTE = "other schemas that could not be decided had used up this check's limit on wasted work"


class _Round(NamedTuple):
    """Schemas get short tries before the full one, so that hard ones cannot keep easy ones from their turn."""

    steps: int  # for each schema
    seconds: float  # of processor time, for each schema
    batch: int  # how many schemas are tried between two looks at the waste
    largest_batch: int
    most_wasted_steps: int  # after this, the round is over for the whole check
    most_stopped: int  # or after this many schemas were stopped in their worker


_SHORT_ROUNDS = (
    _Round(steps=4_000, seconds=0.25, batch=16, largest_batch=256, most_wasted_steps=700_000, most_stopped=12),
    _Round(steps=40_000, seconds=0.75, batch=4, largest_batch=16, most_wasted_steps=400_000, most_stopped=2),
)
_FULL_ROUND = _Round(
    steps=STEPS_PER_SCHEMA,
    seconds=SECONDS_PER_SCHEMA,
    batch=2,
    largest_batch=2,
    most_wasted_steps=3 * STEPS_PER_SCHEMA,
    most_stopped=1,
)


class _Task(NamedTuple):
    """One distinct job."""

    key: bytes
    size: int  # in characters of JSON
    job: SchemaJob


class _Order(NamedTuple):
    job: SchemaJob
    steps: int


class _Attempt(NamedTuple):
    changes: list[SchemaChange]
    budget: Budget


class Comparer:
    """Compares the contracts of one check, and remembers the schemas that it has seen."""

    def __init__(self, rename_threshold: float) -> None:
        self._rename_threshold = rename_threshold
        self._answers: dict[bytes, list[SchemaChange]] = {}
        self._wasted_steps: Counter[_Round] = Counter()
        self._stopped: Counter[_Round] = Counter()

    def compare(self, old: Contract, new: Contract, server: str) -> list[SchemaChange]:
        changes = compare_contracts(old, new, self._run, self._rename_threshold)
        return [found.on_server(server) for found in changes]

    def _run(self, jobs: Sequence[SchemaJob]) -> list[list[SchemaChange]]:
        tasks = [_as_task(job) for job in jobs]
        distinct = {task.key: task for task in tasks}
        smallest_first = sorted(distinct.values(), key=lambda task: task.size)
        for short_round in _SHORT_ROUNDS:
            waiting = self._unanswered(smallest_first)
            if len(waiting) > _FULL_ROUND.batch or self._is_over(_FULL_ROUND):
                self._play(short_round, waiting)
        self._play(_FULL_ROUND, self._unanswered(smallest_first))
        for task in self._unanswered(smallest_first):
            self._answers[task.key] = [undecided(task.job, _TOO_MUCH_WASTE)]
        return [self._answers[task.key] for task in tasks]

    def _unanswered(self, tasks: list[_Task]) -> list[_Task]:
        return [task for task in tasks if task.key not in self._answers]

    def _is_over(self, round_: _Round) -> bool:
        return self._wasted_steps[round_] >= round_.most_wasted_steps or self._stopped[round_] >= round_.most_stopped

    def _play(self, round_: _Round, tasks: list[_Task]) -> None:
        """Waste is only seen between batches, so they grow only while there is none."""
        size = round_.batch
        while tasks and not self._is_over(round_):
            batch, tasks = tasks[:size], tasks[size:]
            wasted_before = self._wasted_steps[round_]
            self._try(batch, round_)
            if self._wasted_steps[round_] == wasted_before:
                size = min(2 * size, round_.largest_batch)
            else:
                size = round_.batch

    def _try(self, batch: list[_Task], round_: _Round) -> None:
        orders = [_Order(task.job, _steps_for(task, round_)) for task in batch]
        for task, outcome in zip(batch, _in_workers(orders, round_), strict=True):
            if round_ is _FULL_ROUND:
                self._take_full_try(task, outcome)
            else:
                self._take_short_try(task, outcome, round_)

    def _take_short_try(self, task: _Task, outcome: _Attempt | Stopped, round_: _Round) -> None:
        if isinstance(outcome, Stopped):
            self._stopped[round_] += 1
        elif outcome.budget.is_spent:
            self._wasted_steps[round_] += outcome.budget.used
        else:
            # With steps to spare, it went exactly as a full try would.
            self._answers[task.key] = outcome.changes

    def _take_full_try(self, task: _Task, outcome: _Attempt | Stopped) -> None:
        if isinstance(outcome, Stopped):
            self._answers[task.key] = [undecided(task.job, outcome.cause)]
            self._wasted_steps[_FULL_ROUND] += _FULL_ROUND.steps
            # A crash is over at once, and need not keep other schemas from their turn.
            if outcome == OUT_OF_TIME:
                self._stopped[_FULL_ROUND] += 1
            return
        self._answers[task.key] = outcome.changes
        if any(found.evidence == "undecided" for found in outcome.changes):
            self._wasted_steps[_FULL_ROUND] += outcome.budget.used


def _steps_for(task: _Task, round_: _Round) -> int:
    """A large schema needs more steps without being hard, so it gets one more for each character."""
    return min(round_.steps + task.size, _FULL_ROUND.steps)


def _as_task(job: SchemaJob) -> _Task:
    # The order of keys is kept, because it can decide which witness is found.
    text = json.dumps(job, check_circular=False)
    return _Task(hashlib.sha256(text.encode()).digest(), len(text), job)


def _in_workers(orders: list[_Order], round_: _Round) -> list[_Attempt | Stopped]:
    """An unchanged server needs none of these imports. They are made before the fork, so that no child repeats them."""
    import driftgate.compare.answers  # noqa: F401
    from driftgate.schema import engine

    engine.load()
    return run_each(_attempt, orders, round_.seconds, round_.most_stopped)


def _attempt(order: _Order) -> _Attempt:
    from driftgate.compare.answers import answer

    budget = Budget(steps=order.steps)
    return _Attempt(answer(order.job, budget), budget)
