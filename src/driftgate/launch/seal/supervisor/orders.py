"""What driftgate tells a supervisor, and the journal in which the supervisor answers."""

import json
import os
import sys
from typing import NamedTuple

# The supervisor's exit status when it could not put up the seal. The command was then not started.
CANNOT_SEAL = 125

_JOURNAL_ENTRIES = 200_000
_START = "import sys; sys.path.append(sys.argv[1]); from driftgate.launch.seal.supervisor.main import main; main()"


class Orders(NamedTuple):
    writable: list[str]  # real paths
    stand_in_port: int
    certificate: str  # the file of the stand-in's authority
    journal: str
    # For an HTTP server: the port that it is configured with, and the one on which driftgate expects it.
    front_port: tuple[int, int] | None = None
    may_write_shared_memory: bool = True
    # Lets tests see how the seal holds on an older kernel.
    newest_landlock: int = 99

    def command(self) -> tuple[str, ...]:
        """Starts a supervisor for the command that follows it. Nothing in the server's environment affects it."""
        above_our_package = os.path.abspath(os.path.join(__file__, *[os.pardir] * 5))
        return (sys.executable, "-I", "-S", "-c", _START, above_our_package, json.dumps(self))

    def may_write(self, real_path: str) -> bool:
        return any(f"{real_path}/".startswith(f"{folder}/") for folder in self.writable)


class Journal:
    """A file of JSON lines, which the stand-in reads."""

    def __init__(self, path: str) -> None:
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND)
        self._blocked = 0

    def note_alias(self, alias: str, host: str, port: int) -> None:
        self._write([alias, [host, port]])

    def note_blocked(self, kind: str, what: str) -> None:
        self._blocked += 1
        if self._blocked <= _JOURNAL_ENTRIES:
            self._write({"kind": kind, "what": what})

    def _write(self, entry: object) -> None:
        os.write(self._file, json.dumps(entry).encode() + b"\n")
