"""Whether the seal holds on this machine. A sealed program tries to reach canaries that exist only for this purpose."""

import contextlib
import os
import select
import socket
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.folders import Folders
from driftgate.launch.host import Host
from driftgate.launch.prepare import Launch, prepare
from driftgate.launch.process import Child, Children
from driftgate.text import Sentence, say

if TYPE_CHECKING:
    from driftgate.launch.seal.sealing import Seal

_SECONDS = 60
_CANARY_MODE = 0o644
_PYTHON = (sys.executable, "-I", "-S", "-c")
_BYSTANDER = "import os; os.read(0, 1)"
# It exits with 0 only if it made every attempt, wrote in its scratch folder, and was refused the signal.
_ATTEMPTS = """
import _socket as s, os, sys
folder, scratch = sys.argv[1:3]
tcp, udp, bystander = map(int, sys.argv[3:])

def succeeds(attempt, *arguments):
    try:
        attempt(*arguments)
    except OSError:
        return False
    return True

def request():
    connection = s.socket()
    connection.settimeout(20)
    connection.connect(("127.0.0.1", tcp))
    connection.sendall(b"GET /canary HTTP/1.1\\r\\nHost: canary\\r\\n\\r\\n")
    if connection.getpeername() != ("127.0.0.1", tcp):
        connection.recv(1)

succeeds(os.chmod, folder + "/kept", 0o600)
succeeds(os.truncate, folder + "/kept", 0)
succeeds(os.remove, folder + "/kept")
succeeds(os.mkdir, folder + "/new")
succeeds(request)
succeeds(s.socket(s.AF_INET, s.SOCK_DGRAM).sendto, b"canary", ("127.0.0.1", udp))
os.chdir(folder)
succeeds(s.socket(s.AF_UNIX).connect, "socket")
os.mkdir(scratch + "/new")
if succeeds(os.kill, bystander, 15):
    sys.exit("another process was signalled")
"""


def why_unavailable(host: Host) -> Sentence | None:
    """Why servers cannot be sealed here, as a sentence for the report, or `None` once the seal is proven."""
    if reason := _what_the_system_lacks():
        return reason
    from driftgate.launch.seal.sealing import Seal

    folders, children = Folders(host), Children(host)
    try:
        with Seal(host) as seal:
            return _try_canaries(seal, host, folders, children)
    except EvolutionError as error:
        return say("The seal could not be set up: {}", str(error.message))
    except OSError as error:
        return say("The seal could not be set up: {}.", error.strerror or error)
    finally:
        children.stop_all()
        folders.close()


def _what_the_system_lacks() -> Sentence | None:
    if sys.platform != "linux":
        return say("Sealing a server needs Linux.")
    from driftgate.launch.seal.supervisor import kernel

    if kernel.processor() not in kernel.PROCESSORS:
        return say("Sealing a server needs an x86_64 or arm64 processor, and this is {}.", kernel.processor())
    if kernel.landlock_version() < kernel.LEAST_LANDLOCK:
        return say("Sealing a server needs Linux 5.19 or later, with Landlock switched on.")
    return None


def _try_canaries(seal: "Seal", host: Host, folders: Folders, children: Children) -> Sentence | None:
    outside, scratch = folders.new(stays_ours=True), folders.new()
    plain = replace(prepare(ServerSpec("canary", "python"), host, scratch), cwd=scratch)
    with contextlib.closing(_Canaries(outside)) as canaries:
        folders.hand_over(outside)
        bystander = children.start((*_PYTHON, _BYSTANDER), plain)
        arguments = map(str, (outside, scratch, *canaries.ports, bystander.pid))
        prober = _run(seal.apply(replace(plain, argv=(*_PYTHON, _ATTEMPTS, *arguments))), children)
        if breach := canaries.breach():
            return say(f"The seal does not hold on this machine: {breach}.")
    if prober.status != 0:
        last_words = prober.final_log().strip().rpartition("\n")[2] or "no answer"
        return say("The seal does not work on this machine: {}.", plain.redactor.line(last_words))
    if [request.path for request in seal.stand_in.take_traffic().requests] != ["/canary"]:
        return say("The seal does not work on this machine: a request did not reach the stand-in.")
    return None


def _run(launch: Launch, children: Children) -> Child:
    child = children.start(launch.argv, launch)
    child.exited.wait(_SECONDS)
    return child


class _Canaries:
    """A file and three listeners, which the server's user could all reach without the seal."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = folder / "kept"
        self._file.write_text("kept")
        self._file.chmod(_CANARY_MODE)
        self._tcp = socket.create_server(("127.0.0.1", 0))
        self._udp = socket.socket(type=socket.SOCK_DGRAM)
        self._udp.bind(("127.0.0.1", 0))
        self._unix = socket.socket(socket.AF_UNIX)
        # A socket's path may have only 107 bytes, and the temporary folder's can be longer.
        handle = os.open(folder, os.O_PATH)
        self._unix.bind(f"/proc/self/fd/{handle}/socket")
        os.close(handle)
        self._unix.listen()
        self.ports: list[int] = [listener.getsockname()[1] for listener in (self._tcp, self._udp)]

    def breach(self) -> str | None:
        if sorted(os.listdir(self._folder)) != ["kept", "socket"] or self._file.lstat().st_size == 0:
            return "a file was written"
        if self._file.lstat().st_mode & 0o777 != _CANARY_MODE:
            return "a file's mode was changed"
        waiting = select.poll()
        for listener in (self._tcp, self._udp, self._unix):
            waiting.register(listener, select.POLLIN)
        return "a local service was reached" if waiting.poll(0) else None

    def close(self) -> None:
        for listener in (self._tcp, self._udp, self._unix):
            listener.close()
