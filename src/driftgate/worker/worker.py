"""Running work on untrusted schemas in child processes that can be killed.

This is only a backstop. A comparison counts its own steps, but native code does not: a regular expression or the
proof engine can stall, crash or fill memory. A child that does so costs one answer, and the rest of the work goes on.
Time is processor time, so a machine that is busy or paused gives the same answers.
"""

import pickle
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from driftgate.worker import child

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_MEMORY = 400 * 2**20  # that one child may add to what it starts with
_SECONDS_BETWEEN_LOOKS = 0.02
# A child that uses no processor time for this many looks, a minute or more, is stuck and not merely starved.
_MOST_IDLE_LOOKS = 3000


@dataclass(frozen=True)
class Stopped:
    """Stands for the result of a job that did not finish."""

    cause: str  # completes a sentence such as "It could not be compared: ..."


OUT_OF_TIME = Stopped("it ran into the limit on processor time")
OUT_OF_MEMORY = Stopped("it ran into the limit on memory")
STUCK = Stopped("its process stopped responding")
NOT_TRIED = Stopped("too many other jobs had failed before it")


def run_each(
    work: Callable[[Job], Result], jobs: Sequence[Job], seconds_each: float, most_failures: int | None = None
) -> list[Result | Stopped]:
    """Call `work(job)` for each job. Once `most_failures` of them have been stopped, the rest are not tried."""
    results: list[Result | Stopped] = [NOT_TRIED] * len(jobs)
    waiting = list(range(len(jobs)))
    failures = 0
    while waiting and (most_failures is None or failures < most_failures):
        shares = _share_out(waiting)
        orders = [child.Order(work, [jobs[index] for index in share]) for share in shares]
        waiting = []
        for share, outcomes in zip(shares, _run_side_by_side(orders, seconds_each), strict=True):
            for index, outcome in zip(share, outcomes, strict=False):
                results[index] = outcome
                failures += isinstance(outcome, Stopped)
            waiting += share[len(outcomes) :]
        waiting.sort()
    return results


def _share_out(indexes: list[int]) -> list[list[int]]:
    """Between two children, whatever the machine has, so that the same jobs are tried everywhere."""
    if len(indexes) == 1:
        return [indexes]
    return [indexes[0::2], indexes[1::2]]


def _run_side_by_side(orders: list[child.Order], seconds_each: float) -> list[list[Any]]:
    """For each order, the results up to and including the first job that is stopped."""
    with ExitStack() as stack:
        watches = [stack.enter_context(_Watch(order, seconds_each)) for order in orders]
        # Only now, since no child can be forked once a thread runs.
        for watch in watches:
            watch.listen()
        while running := [watch for watch in watches if watch.is_running]:
            running[0].wait_a_moment()
            for watch in running:
                watch.enforce_limits()
        return [watch.outcomes() for watch in watches]


class _Watch:
    """One child, seen from the parent."""

    def __init__(self, order: child.Order, seconds_each: float) -> None:
        self._job_count = len(order.jobs)
        self._seconds_each = seconds_each
        self._process = child.start(order)
        self._exit_code: int | None = None
        self._reports: list[child.Report] = []
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._overrun: Stopped | None = None
        self._reports_at_overrun = 0
        self._cpu_at_last_look = 0.0
        self._idle_looks = 0

    def __enter__(self) -> "_Watch":
        return self

    def __exit__(self, *_: object) -> None:
        self._end()
        if self._reader.ident is not None:
            self._reader.join()
        self._process.output.close()

    def listen(self) -> None:
        self._reader.start()

    @property
    def is_running(self) -> bool:
        return self._reader.is_alive()

    def wait_a_moment(self) -> None:
        self._reader.join(_SECONDS_BETWEEN_LOOKS)

    def enforce_limits(self) -> None:
        if not self.is_running or self._overrun:
            return
        self._reports_at_overrun = len(self._reports)
        self._overrun = self._exceeded_limit()
        if self._overrun:
            self._end()

    def outcomes(self) -> list[object]:
        outcomes = [_outcome(report) for report in self._reports[1:]]
        if len(outcomes) == self._job_count or (outcomes and isinstance(outcomes[-1], Stopped)):
            return outcomes
        if self._overrun is None:
            return [*outcomes, _crash(self._end())]
        if len(self._reports) > self._reports_at_overrun:
            return outcomes  # the job finished just as it was stopped, and the next one is not to blame
        return [*outcomes, self._overrun]

    def _exceeded_limit(self) -> Stopped | None:
        import psutil

        try:
            process = psutil.Process(self._process.pid)
            times = process.cpu_times()
            # A fork counts the pages that it shares with its parent as its own.
            memory = process.memory_info().rss - psutil.Process().memory_info().rss
        except psutil.Error:  # it has just ended
            return None
        cpu_seconds = times.user + times.system
        self._idle_looks += 1
        if cpu_seconds > self._cpu_at_last_look:
            self._cpu_at_last_look = cpu_seconds
            self._idle_looks = 0
        if memory > _MOST_MEMORY:
            return OUT_OF_MEMORY
        if self._reports and cpu_seconds - self._reports[-1].cpu_seconds > self._seconds_each:
            return OUT_OF_TIME
        if self._idle_looks > _MOST_IDLE_LOOKS:
            return STUCK
        return None

    def _end(self) -> int:
        if self._exit_code is None:
            self._exit_code = self._process.end()
        return self._exit_code

    def _read(self) -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while len(self._reports) <= self._job_count:
                self._reports.append(pickle.load(self._process.output))


def _outcome(report: child.Report) -> object:
    if report.error is None:
        return report.result
    if report.error == "MemoryError":
        return OUT_OF_MEMORY
    return Stopped(f"its process crashed ({report.error})")


def _crash(exit_code: int) -> Stopped:
    try:
        return Stopped(f"its process crashed ({signal.Signals(-exit_code).name})")
    except ValueError:
        return Stopped(f"its process crashed (exit code {exit_code})")
