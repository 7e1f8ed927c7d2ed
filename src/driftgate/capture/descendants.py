"""Finding, through Linux's /proc, the processes that left their parent's process group."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator

_PR_SET_CHILD_SUBREAPER = 36
_KILL_SECONDS = 2


def kill_marked(marker: str) -> None:
    """Kill each process that inherited this environment variable."""
    entry = marker.encode() + b"="
    _kill_until_gone(lambda: [pid for pid in _pids() if entry in _read(pid, "environ")])


@contextlib.contextmanager
def adopting_orphans(uid: int | None) -> Iterator[None]:
    """On leaving, kill each new descendant that runs as `uid`, even one that cleared its environment.

    Orphans become our children meanwhile, which tells them from any other process of that user.
    """
    if uid is None or sys.platform != "linux" or uid == os.getuid():
        yield
        return
    import ctypes

    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    earlier = set(_pids())
    try:
        yield
    finally:
        _kill_until_gone(lambda: _descendants_running_as(uid, earlier))
        prctl(_PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


def _kill_until_gone(find: Callable[[], list[int]]) -> None:
    """One pass is not enough, because a process can fork between being found and being killed."""
    if sys.platform != "linux":
        return
    deadline = time.monotonic() + _KILL_SECONDS
    while (pids := find()) and time.monotonic() < deadline:
        for pid in pids:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)


def _descendants_running_as(uid: int, spared: set[int]) -> list[int]:
    children: dict[int, list[tuple[int, int]]] = {}
    for pid in set(_pids()) - spared:
        status = dict(line.split(b":", 1) for line in _read(pid, "status").split(b"\n") if b":" in line)
        if b"PPid" in status and b"Uid" in status:
            children.setdefault(int(status[b"PPid"]), []).append((pid, int(status[b"Uid"].split()[0])))
    family = children.pop(os.getpid(), [])
    for pid, _ in family:
        family.extend(children.pop(pid, []))
    return [pid for pid, owner in family if owner == uid and not _reap(pid)]


def _reap(pid: int) -> bool:
    try:
        return os.waitpid(pid, os.WNOHANG)[0] == pid
    except ChildProcessError:
        return False


def _pids() -> list[int]:
    try:
        return [int(name) for name in os.listdir("/proc") if name.isdigit()]
    except OSError:
        return []


def _read(pid: int, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""
