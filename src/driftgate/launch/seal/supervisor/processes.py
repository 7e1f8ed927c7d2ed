"""The sealed processes, which are the supervisor's descendants."""

import contextlib
import errno
import os
import signal

from driftgate.launch.seal.supervisor.calls import Call, Refused

SIGNAL_CALLS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "pidfd_send_signal")


def judge_signal(call: Call) -> None:
    """For a Landlock that does not fence signals: allow them to sealed processes, and to the groups that those lead."""
    target = call.integer(0)
    if call.name == "pidfd_send_signal":
        with open(f"/proc/{call.thread}/fdinfo/{target}") as details:
            target = int(details.read().partition("\nPid:")[2].split()[0])
        if target == -1:
            raise Refused("a process that has ended", errno.ESRCH)
    if _is_sealed(abs(target) or os.getpgid(call.thread)):
        return
    has_ended = not os.path.exists(f"/proc/{abs(target)}") and target != 0
    raise Refused("another process", errno.ESRCH if has_ended else errno.EPERM)


def kill_descendants() -> None:
    """Each one's children become ours as it dies, so killing our children until there are none finds them all."""
    with contextlib.suppress(ChildProcessError, PermissionError):
        while True:
            os.waitpid(-1, os.WNOHANG)
            children = [int(name) for name in os.listdir("/proc") if name.isdigit() and _parent(name) == os.getpid()]
            for child in children:
                os.kill(child, signal.SIGKILL)
            for child in children:
                os.waitpid(child, 0)


def _is_sealed(process: int) -> bool:
    while process > 1:
        process = _parent(process)
        if process == os.getpid():
            return True
    return False


def _parent(process: int | str) -> int:
    try:
        with open(f"/proc/{process}/stat", "rb") as status:
            return int(status.read().rpartition(b")")[2].split()[1])
    except (OSError, IndexError):
        return 0
