"""A child process that works through a list of jobs: how it is started, and what it does."""

import gc
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import process_time, sleep
from typing import IO, Any, NamedTuple

_RECURSION_LIMIT = 6000
# The parent watches memory too, with a lower limit. This one holds even when the parent cannot look.
_MOST_ADDRESS_SPACE = 900 * 2**20
_THREAD_CHECKS = 10
_SPAWNED = """
import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
from driftgate.worker import child
child.serve(pickle.load(sys.stdin.buffer), sys.stdout.buffer)
"""


class Order(NamedTuple):
    work: Callable[[Any], Any]
    jobs: Sequence[Any]


class Report(NamedTuple):
    """The child sends one when it is ready, and one after each job."""

    cpu_seconds: float  # in all, so far
    result: Any = None
    error: str | None = None  # the name of the exception that the job raised


class Process(NamedTuple):
    pid: int
    output: IO[bytes]
    end: Callable[[], int]  # kills it if it still runs, and gives its exit code, which is negative for a signal


def start(order: Order) -> Process:
    # Forking spares a new interpreter's start, but is only safe while there is one thread.
    if _is_only_thread():
        return _fork(order)
    return _spawn(order)


def serve(order: Order, output: IO[bytes]) -> None:
    # A collection would touch, and so copy, every page that a fork shares with its parent.
    gc.freeze()
    _limit_address_space()
    # A fork inherits its parent's stack, whose depth must not decide how deep a schema may be.
    depth = sum(1 for _ in traceback.walk_stack(sys._getframe()))
    sys.setrecursionlimit(depth + _RECURSION_LIMIT)
    _send(output, Report(process_time()))
    for job in order.jobs:
        try:
            result = order.work(job)
        except Exception as error:
            # The child may be in no state to go on, so the next job gets a new one.
            traceback.clear_frames(error.__traceback__)
            _send(output, Report(process_time(), error=type(error).__name__))
            return
        _send(output, Report(process_time(), result))


def _send(output: IO[bytes], report: Report) -> None:
    output.write(pickle.dumps(report))
    output.flush()


def _limit_address_space() -> None:
    """On Linux. The limit is on growth, since a forked child starts with its parent's address space."""
    with suppress(ImportError, OSError, ValueError), open("/proc/self/statm") as statm:
        import resource

        size = int(statm.read().split()[0]) * resource.getpagesize()
        _, hard_limit = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (size + _MOST_ADDRESS_SPACE, hard_limit))


def _is_only_thread() -> bool:
    """The kernel also knows native libraries' threads, and lists one that was just joined for a moment longer."""
    if threading.active_count() > 1:
        return False
    with suppress(OSError):
        for _ in range(_THREAD_CHECKS):
            if len(os.listdir("/proc/self/task")) == 1:
                return True
            sleep(0.0005)
    return False


def _fork(order: Order) -> Process:
    read_end, write_end = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            os.close(read_end)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            serve(order, os.fdopen(write_end, "wb"))
        finally:
            os._exit(1)
    os.close(write_end)

    def end() -> int:
        try:
            os.kill(pid, signal.SIGKILL)
            _, status = os.waitpid(pid, 0)
        except (ProcessLookupError, ChildProcessError):  # the program that we run in reaps its children itself
            return 1
        return os.waitstatus_to_exitcode(status)

    return Process(pid, os.fdopen(read_end, "rb"), end)


def _spawn(order: Order) -> Process:
    from subprocess import DEVNULL, PIPE, Popen

    process = Popen([sys.executable, "-I", "-S", "-c", _SPAWNED], stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    assert process.stdin and process.stdout
    with suppress(OSError), process.stdin:
        process.stdin.write(pickle.dumps(sys.path) + pickle.dumps(order))

    def end() -> int:
        process.kill()
        return process.wait()

    return Process(process.pid, process.stdout, end)
