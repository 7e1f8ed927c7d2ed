"""Running work on untrusted schemas in a child process that can be killed.

The comparison watches its own clock, but native code does not: a regular expression or the proof engine can
stall or exhaust memory. A child that does so costs one answer, and the rest of the work goes on.
"""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import IO, Any, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_MEMORY_LIMIT = 900 * 2**20
_RECURSION_LIMIT = 6000
_GRACE_SECONDS = 0.5
_START_SECONDS = 30
_CHILD = "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); from driftgate import worker; worker.serve()"


def run_each(
    work: Callable[[Job, float], Result], jobs: Sequence[Job], seconds_each: float, deadline: float
) -> list[Result | None]:
    """Call `work(job, seconds)` for each job. `None` stands for one that overran, crashed or never got its turn."""
    results: list[Result | None] = []
    while len(results) < len(jobs) and monotonic() < deadline:
        with _child((work, jobs[len(results) :], seconds_each, deadline)) as answers:
            answers.get(timeout=_START_SECONDS)
            while len(results) < len(jobs):
                try:
                    patience = max(0, min(seconds_each, deadline - monotonic())) + _GRACE_SECONDS
                    answer = answers.get(timeout=patience)
                except Empty:
                    answer = None
                results.append(answer[0] if answer else None)
                if not answer:
                    break
    return results + [None] * (len(jobs) - len(results))


def serve() -> None:
    _work(pickle.load(sys.stdin.buffer), sys.stdout.buffer)


def _work(order: tuple[Any, ...], output: IO[bytes]) -> None:
    work, jobs, seconds_each, deadline = order
    _limit_memory()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    _send(output, "ready")
    for job in jobs:
        if (seconds := min(seconds_each, deadline - monotonic())) <= 0:
            return
        _send(output, (work(job, seconds),))


def _send(output: IO[bytes], message: Any) -> None:
    output.write(pickle.dumps(message))
    output.flush()


def _limit_memory() -> None:
    """The limit is on growth, since a forked child starts with its parent's address space."""
    with suppress(ImportError, OSError, ValueError), open("/proc/self/statm") as statm:
        import resource

        limit = int(statm.read().split()[0]) * resource.getpagesize() + _MEMORY_LIMIT
        resource.setrlimit(resource.RLIMIT_AS, (limit, resource.getrlimit(resource.RLIMIT_AS)[1]))


@contextmanager
def _child(order: tuple[Any, ...]) -> Iterator["SimpleQueue[Any]"]:
    """The child's messages, and then `None` once it has ended."""
    # Forking spares a new interpreter's start, but is only safe while there is one thread.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    source, stop = _fork(order) if can_fork else _spawn(order)
    answers: SimpleQueue[Any] = SimpleQueue()

    def read() -> None:
        with source, suppress(EOFError, pickle.UnpicklingError):
            while True:
                answers.put(pickle.load(source))
        answers.put(None)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        yield answers
    finally:
        stop()
        reader.join()


def _fork(order: tuple[Any, ...]) -> tuple[IO[bytes], Callable[[], None]]:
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


def _spawn(order: tuple[Any, ...]) -> tuple[IO[bytes], Callable[[], None]]:
    from subprocess import DEVNULL, PIPE, Popen

    process = Popen([sys.executable, "-I", "-S", "-c", _CHILD], stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    assert process.stdin and process.stdout
    with suppress(OSError), process.stdin:
        process.stdin.write(pickle.dumps(sys.path) + pickle.dumps(order))

    def stop() -> None:
        process.kill()
        process.wait()

    return process.stdout, stop
