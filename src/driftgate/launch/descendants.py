"""Finding and ending the processes that left their parent's process group.

psutil is imported on first use, so that a server's start does not wait for it.
"""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from psutil import Process

_PR_SET_CHILD_SUBREAPER = 36
_KILL_SECONDS = 2


def kill_marked(marker: str) -> None:
    """Kill each process that inherited this environment variable."""
    _kill_until_gone(lambda: _marked(marker))


def is_any_alive_in(sessions: list[int]) -> bool:
    """Whether a process still runs that one of these children started. Each child leads a session of its own."""
    if not sessions or sys.platform == "win32":
        return False
    import psutil

    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            if os.getsid(pid) in sessions and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                return True
    return False


@contextlib.contextmanager
def adopting_orphans(uid: int | None) -> Iterator[None]:
    """On leaving, kill each new descendant that runs as `uid`, even one that cleared its environment.

    Orphans become our children meanwhile, which tells them from any other process of that user.
    """
    if uid is None or sys.platform != "linux" or uid == os.getuid():
        yield
        return
    import ctypes

    import psutil

    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    earlier = set(psutil.Process().children(recursive=True))
    try:
        yield
    finally:
        _kill_until_gone(lambda: _descendants_running_as(uid, earlier))
        prctl(_PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


def _kill_until_gone(find: "Callable[[], list[Process]]") -> None:
    """One pass is not enough, because a process can fork between being found and being killed."""
    import psutil

    deadline = time.monotonic() + _KILL_SECONDS
    while (processes := find()) and time.monotonic() < deadline:
        for process in processes:
            with contextlib.suppress(psutil.Error):
                process.kill()


def _marked(marker: str) -> "list[Process]":
    import psutil

    our_start = psutil.Process().create_time()
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            # Reading an environment is the slow part, and a process older than ours cannot have the marker.
            if process.create_time() >= our_start and marker in process.environ():
                found.append(process)
    return found


def _descendants_running_as(uid: int, spared: "set[Process]") -> "list[Process]":
    import psutil

    found = []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if process not in spared and process.uids().real == uid and not _reap(process.pid):
                found.append(process)
    return found


def _reap(pid: int) -> bool:
    """Collect an adopted process that has ended. Until then it would be found again."""
    try:
        return os.waitpid(pid, os.WNOHANG)[0] == pid
    except ChildProcessError:
        return False
