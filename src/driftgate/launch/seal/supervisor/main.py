"""Starts the command sealed, judges its calls until it ends, and then ends as it did.

If the supervisor dies, every call that it would have judged fails, so the seal stays shut.
"""

import contextlib
import errno
import fcntl
import json
import os
import resource
import select
import signal
import struct
import sys
import threading
from typing import NoReturn

from driftgate.launch.seal.supervisor import kernel
from driftgate.launch.seal.supervisor.calls import Call, Refused
from driftgate.launch.seal.supervisor.files import METADATA_CALLS, judge_metadata_change, swap_certificate_bundle
from driftgate.launch.seal.supervisor.network import NETWORK_CALLS, Network
from driftgate.launch.seal.supervisor.orders import CANNOT_SEAL, Journal, Orders
from driftgate.launch.seal.supervisor.processes import SIGNAL_CALLS, judge_signal, kill_descendants

_CANNOT_RUN = 127
_SET_LISTENER_FLAGS, _WAKE_ON_THE_SAME_CORE = 0x40082104, 1
# These errors are what the caller would have got without the seal.
_NOTHING_THERE = (errno.ENOENT, errno.ESRCH, errno.EBADF)


def main() -> NoReturn:
    orders, command = Orders(*json.loads(sys.argv[2])), sys.argv[3:]
    try:
        supervisor = _Supervisor(orders)
        server = supervisor.start(command)
    except OSError as error:
        is_the_commands = error.filename == command[0]
        print(f"Cannot {'run ' + command[0] if is_the_commands else 'seal'}: {error.strerror}", file=sys.stderr)
        sys.exit(_CANNOT_RUN if is_the_commands else CANNOT_SEAL)
    _let_go_of_stdio()
    try:
        status = supervisor.serve(server)
    finally:
        kill_descendants()
    _end_with(status)


class _Supervisor:
    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self._landlock = min(kernel.landlock_version(), orders.newest_landlock)
        self._names = {number: name for name, number in kernel.call_numbers(kernel.processor()).items()}
        self._journal = Journal(orders.journal)
        self._network = Network(orders, self._landlock, self._journal)
        self._listener = -1
        self._signals = _pipe_of_signals(signal.SIGCHLD, signal.SIGTERM, signal.SIGINT)

    def start(self, command: list[str]) -> int:
        """A thread seals itself, starts the command and ends. That leaves the rest of this process free."""
        kernel.adopt_orphans()
        environment = _environment_as_given()
        watched = [*NETWORK_CALLS, *METADATA_CALLS, *(SIGNAL_CALLS if self._landlock < kernel.SCOPED_LANDLOCK else ())]
        outcomes: list[int | OSError] = []

        def seal_and_start() -> None:
            try:
                kernel.drop_privileges()
                kernel.fence_writes(self._landlock, self._orders.writable, self._orders.may_write_shared_memory)
                self._listener = kernel.watch_calls(watched)
                ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
                outcomes.append(os.posix_spawnp(command[0], command, environment, setsigdef=ignored_by_python))
            except OSError as error:
                outcomes.append(error)

        thread = threading.Thread(target=seal_and_start)
        thread.start()
        thread.join()
        if isinstance(outcomes[0], OSError):
            raise outcomes[0]
        return outcomes[0]

    def serve(self, server: int) -> int:
        """Returns the server's exit status, or a signal's number with a minus."""
        with contextlib.suppress(OSError):  # It is only faster, and needs Linux 6.6.
            fcntl.ioctl(self._listener, _SET_LISTENER_FLAGS, _WAKE_ON_THE_SAME_CORE)
        name_server = self._network.name_server
        sources = select.poll()
        for source in (self._listener, name_server.socket.fileno(), self._signals):
            sources.register(source, select.POLLIN)
        while True:
            for source, happened in sources.poll():
                if not happened & select.POLLIN:
                    sources.unregister(source)
                elif source == self._listener:
                    self._answer_call()
                elif source != self._signals:
                    name_server.answer()
                elif (status := self._ending(server)) is not None:
                    return status

    def _ending(self, server: int) -> int | None:
        """After a signal: how the server has ended or must end, if it has or must."""
        received = set(os.read(self._signals, 4096)) - {signal.SIGCHLD}
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                status = os.waitstatus_to_exitcode(ended[1])
                # A command that exits cleanly may have left its HTTP server running in the background.
                if ended[0] == server and (status != 0 or self._orders.front_port is None):
                    return status
        except ChildProcessError:
            return 0
        return -received.pop() if received else None

    def _answer_call(self) -> None:
        try:
            call = Call(self._listener, self._names)
        except OSError:
            return
        error = 0
        try:
            self._judge(call)
        except Refused as refusal:
            error = refusal.error
            if error not in _NOTHING_THERE:
                self._journal.note_blocked(_kind_of(call), refusal.what)
        except (OSError, ValueError, OverflowError, struct.error):
            error = errno.EACCES  # What we cannot read is not run.
        call.finish(error)

    def _judge(self, call: Call) -> None:
        if call.name in NETWORK_CALLS:
            self._network.judge(call)
        elif call.name in METADATA_CALLS:
            judge_metadata_change(call, self._orders)
        elif call.name in SIGNAL_CALLS:
            judge_signal(call)
        else:
            swap_certificate_bundle(call, self._orders)


def _kind_of(call: Call) -> str:
    if call.name in NETWORK_CALLS:
        return "connection"
    return "signal" if call.name in SIGNAL_CALLS else "file"


def _pipe_of_signals(*numbers: int) -> int:
    """From now on, each of these signals only writes its number to the pipe."""
    reader, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    for number in numbers:
        signal.signal(number, lambda *_: None)
    return reader


def _environment_as_given() -> dict[bytes, bytes]:
    """Python adds `LC_CTYPE` to its own environment, which the server must not inherit."""
    with open("/proc/self/environ", "rb") as file:
        entries = [entry.partition(b"=") for entry in file.read().split(b"\0")]
    return {name: value for name, _, value in entries if name}


def _let_go_of_stdio() -> None:
    """Otherwise nobody would notice when the server closes them."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)


def _end_with(status: int) -> NoReturn:
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):  # SIGKILL has no handler to take away.
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status & 0xFF)
