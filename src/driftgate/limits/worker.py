"""Running work on untrusted schemas in child processes that can be killed.

The comparison watches its own clock, but native code does not: a regular expression or the proof engine can
stall or exhaust memory. A child that does so costs one answer, and the rest of the work goes on.
"""

import gc
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from time import monotonic, sleep
from typing import IO, Any, NamedTuple, TypeVar

from driftgate.schema.budget import Budget

Job = TypeVar("Job")
Result = TypeVar("Result")

_MEMORY_LIMIT = 800 * 2**20  # for all children together
_RECURSION_LIMIT = 6000
_GRACE_SECONDS = 0.5
_START_SECONDS = 30
_THREAD_CHECKS = 10
_JOBS_FOR_TWO_CHILDREN = 8
_CHILD = """
import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
from driftgate.limits import worker
worker.serve()
"""


class _Order(NamedTuple):
    work: Callable[[Any, Any], Any]
    jobs: Sequence[Any]
    seconds_each: float
    deadline: float
    memory: int

    def seconds_now(self) -> float:
        return min(self.seconds_each, self.deadline - monotonic())


def run_each(
    work: Callable[[Job, Any], Result], jobs: Sequence[Job], seconds_each: float, deadline: float
) -> list[Result | None]:
    """Call `work(job, seconds)` for each job. `None` stands for one that overran, crashed or never got its turn."""
    lanes = 2 if len(jobs) >= _JOBS_FOR_TWO_CHILDREN and (os.cpu_count() or 1) > 1 else 1
    results: list[Result | None] = [None] * len(jobs)
    queues = [list(range(lane, len(jobs), lanes)) for lane in range(lanes)]
    while any(queues) and monotonic() < deadline:
        queues = list(filter(None, queues))
        orders = [
            _Order(work, [jobs[i] for i in queue], seconds_each, deadline, _MEMORY_LIMIT // lanes) for queue in queues
        ]
        with ExitStack() as stack:
            children = [stack.enter_context(_Child(order)) for order in orders]
            for child in children:
                child.listen()
            for child, queue in zip(children, queues, strict=True):
                answers = child.answers()
                for index, answer in zip(queue, answers, strict=False):
                    results[index] = answer
                # The job after the last answer is the one that ended the child.
                del queue[: len(answers) + 1]
    return results


def serve() -> None:
    _work(pickle.load(sys.stdin.buffer), sys.stdout.buffer)


def _work(order: _Order, output: IO[bytes]) -> None:
    # A collection would touch, and so copy, every page that a fork shares with its parent.
    gc.freeze()
    _limit_memory(order.memory)
    sys.setrecursionlimit(_RECURSION_LIMIT)
    _send(output, "ready")
    for job in order.jobs:
        if order.seconds_now() <= 0:
            return
        _send(output, (order.work(job, Budget()),))


def _send(output: IO[bytes], message: Any) -> None:
    output.write(pickle.dumps(message))
    output.flush()


def _limit_memory(growth: int) -> None:
    """The limit is on growth, since a forked child starts with its parent's address space."""
    with suppress(ImportError, OSError, ValueError), open("/proc/self/statm") as statm:
        import resource

        limit = int(statm.read().split()[0]) * resource.getpagesize() + growth
        resource.setrlimit(resource.RLIMIT_AS, (limit, resource.getrlimit(resource.RLIMIT_AS)[1]))


class _Child:
    def __init__(self, order: _Order) -> None:
        self._order = order
        # Forking spares a new interpreter's start, but is only safe while there is one thread.
        self._source, self._stop = _fork(order) if _is_only_thread() else _spawn(order)
        self._messages: SimpleQueue[Any] = SimpleQueue()
        self._reader = threading.Thread(target=self._read, daemon=True)

    def __enter__(self) -> "_Child":
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        if self._reader.ident is not None:
            self._reader.join()
        self._source.close()

    def listen(self) -> None:
        self._reader.start()

    def answers(self) -> list[Any]:
        """The results, up to the first job that overruns or ends the child."""
        answers: list[Any] = []
        with suppress(Empty):
            message = self._messages.get(timeout=_START_SECONDS)
            while message and len(answers) < len(self._order.jobs):
                message = self._messages.get(timeout=max(0, self._order.seconds_now()) + _GRACE_SECONDS)
                answers += message or ()
        return answers

    def _read(self) -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._messages.put(pickle.load(self._source))
        self._messages.put(None)


def _is_only_thread() -> bool:
    """The kernel also knows native libraries' threads, and lists one that was just joined for a moment longer."""
    with suppress(OSError):
        for _ in range(_THREAD_CHECKS if threading.active_count() == 1 else 0):
            if len(os.listdir("/proc/self/task")) == 1:
                return True
            sleep(0.0005)
    return False


def _fork(order: _Order) -> tuple[IO[bytes], Callable[[], None]]:
    read_end, write_end = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            os.close(read_end)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            _work(order, os.fdopen(write_end, "wb"))
        finally:
            os._exit(0)
    os.close(write_end)

    def stop() -> None:
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)

    return os.fdopen(read_end, "rb"), stop


def _spawn(order: _Order) -> tuple[IO[bytes], Callable[[], None]]:
    from subprocess import DEVNULL, PIPE, Popen

    process = Popen([sys.executable, "-I", "-S", "-c", _CHILD], stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    assert process.stdin and process.stdout
    with suppress(OSError), process.stdin:
        process.stdin.write(pickle.dumps(sys.path) + pickle.dumps(order))

    def stop() -> None:
        process.kill()
        process.wait()

    return process.stdout, stop
