"""Child processes that never block us and never outlive us."""

import contextlib
import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from typing import IO, Any, cast

from driftgate.errors import EvolutionError
from driftgate.launch.descendants import kill_marked
from driftgate.launch.host import Host
from driftgate.launch.prepare import Launch
from driftgate.text import NO_BREAK_SPACE, RETYPE_THE_SPACE, Sentence, say

_CHUNK_BYTES = 64 * 1024
_LOG_BYTES = 64 * 1024
# A tool's output may be read as data, such as its list of installed packages.
_OUTPUT_BYTES = 4 * 1024 * 1024
# Long enough for a wrapper such as `docker run` to pass the signal on. Most servers are gone at once.
_TERM_SECONDS = 0.1
_DRAIN_SECONDS = 0.5


class Child:
    """Threads do the blocking reads and writes, because pipes have no portable way to wait."""

    def __init__(self, argv: Sequence[str], launch: Launch, user: int | None, speaks_stdio: bool) -> None:
        self._marker = f"DRIFTGATE_CHILD_{os.urandom(8).hex().upper()}"
        options: dict[str, Any] = {}
        if user is not None:
            options = {"user": user, "group": user, "extra_groups": []}
        if sys.platform == "win32":
            options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
        self._process = subprocess.Popen(
            argv,
            cwd=launch.cwd,
            env=launch.env | {self._marker: "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if speaks_stdio else subprocess.STDOUT,
            bufsize=0,
            start_new_session=True,
            **options,
        )
        self.exited = threading.Event()
        self._log = bytearray()
        self.log_position = 0  # how much has been logged in all
        self._log_limit = _LOG_BYTES if speaks_stdio else _OUTPUT_BYTES
        self._stopping = threading.Lock()
        self._is_stopped = False
        self._input: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._logger = _in_thread(_pump, self._process.stderr or self._process.stdout, self.add_to_log)
        _in_thread(self._write_input)
        _in_thread(self._await_exit)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def status(self) -> int | None:
        return self._process.returncode

    def send(self, data: bytes) -> None:
        self._input.put(data)

    def close_input(self) -> None:
        self._input.put(None)

    def read_output(self, receive: Callable[[bytes], bool]) -> None:
        """Pass on each chunk of stdout, and then an empty one, for as long as `receive` returns true."""
        _in_thread(_pump, self._process.stdout, receive)

    def add_to_log(self, data: bytes) -> bool:
        self._log += data
        self.log_position += len(data)
        del self._log[: -self._log_limit]
        return True

    def log_since(self, position: int) -> str:
        length = self.log_position - position
        return self._log[-length:].decode(errors="replace") if length else ""

    def final_log(self) -> str:
        self.stop()
        self._logger.join(_DRAIN_SECONDS)
        return bytes(self._log).decode(errors="replace")

    def ending(self) -> Sentence:
        status = self.status or 0
        if status >= 0:
            return say(f"exited with status {status}")
        return say(f"was ended by signal {-status} ({signal.strsignal(-status)})")

    def stop(self) -> None:
        with self._stopping:
            if self._is_stopped:
                return
            try:
                self._signal_group(forcibly=False)
                self.exited.wait(_TERM_SECONDS)
            finally:
                self._signal_group(forcibly=True)
                kill_marked(self._marker)
                self.close_input()
            self.exited.wait(_DRAIN_SECONDS)
            self._is_stopped = True

    def _signal_group(self, forcibly: bool) -> None:
        with contextlib.suppress(OSError):
            if sys.platform != "win32":
                os.killpg(self._process.pid, signal.SIGKILL if forcibly else signal.SIGTERM)
            elif not self.exited.is_set():
                subprocess.run(["taskkill", "/T", "/F", "/PID", str(self._process.pid)], capture_output=True)

    def _write_input(self) -> None:
        with contextlib.suppress(OSError), cast(IO[bytes], self._process.stdin) as pipe:
            while (data := self._input.get()) is not None:
                while data:
                    data = data[pipe.write(data) :]

    def _await_exit(self) -> None:
        self._process.wait()
        self.exited.set()


class Children:
    """Every process of one run. Once they are stopped, no thread can start another."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._lock = threading.Lock()
        self._started: list[Child] = []
        self._is_closed = False

    def start(self, argv: Sequence[str], launch: Launch, speaks_stdio: bool = False) -> Child:
        if not os.path.isdir(launch.cwd):
            message = say("The working directory {} does not exist.", launch.spec.cwd or launch.cwd)
            suggestion = say("Give {} relative to the project's root.", "cwd")
            raise EvolutionError("INVALID_CONFIG", message, suggestion=suggestion)
        try:
            command = [self._program(argv[0], launch), *argv[1:]]
            with self._lock:
                if self._is_closed:
                    raise EvolutionError("INTERRUPTED", say("The run was interrupted."))
                self._started.append(Child(command, launch, self._host.user, speaks_stdio))
                return self._started[-1]
        except (OSError, ValueError) as error:
            raise EvolutionError(
                "LAUNCH_FAILED",
                say("Cannot run {}: {}.", argv[0], getattr(error, "strerror", None) or error),
                suggestion=say("Check that it is executable, or name its interpreter first."),
            ) from None

    def stop_all(self) -> None:
        with self._lock:
            self._is_closed = True
        # A second Ctrl-C during one stop must not skip the others.
        with contextlib.ExitStack() as stack:
            for child in self._started:
                stack.callback(child.stop)

    def _program(self, name: str, launch: Launch) -> str:
        """Looked up here so that Windows finds `npx.cmd`."""
        found = _find_program(name, launch)
        if found is None:
            raise self._not_found(name)
        if sys.platform == "win32":
            return found
        return name

    def _not_found(self, name: str) -> EvolutionError:
        suggestion = self._host.missing_command_hint or say("Install it, or correct {}.", "command")
        if "=" in name:
            suggestion = say("No shell runs the command, so set variables under {}.", "env")
        elif NO_BREAK_SPACE in name:
            suggestion = RETYPE_THE_SPACE
        return EvolutionError("COMMAND_NOT_FOUND", say("The command {} was not found.", name), suggestion=suggestion)


def _find_program(name: str, launch: Launch) -> str | None:
    if os.path.dirname(name):
        found = shutil.which(str(launch.cwd / name))
        if found is None and os.path.exists(launch.cwd / name):
            return name  # starting it will say why it cannot be run
        return found

    variables = {key.upper(): value for key, value in launch.env.items()}
    folders = [str(launch.cwd / folder) for folder in variables.get("PATH", os.defpath).split(os.pathsep)]
    return shutil.which(name, path=os.pathsep.join(folders))


def _pump(pipe: IO[bytes], receive: Callable[[bytes], bool]) -> None:
    with pipe:
        while receive(chunk := pipe.read(_CHUNK_BYTES)) and chunk:
            pass


def _in_thread(target: Callable[..., None], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, daemon=True)
    thread.start()
    return thread
