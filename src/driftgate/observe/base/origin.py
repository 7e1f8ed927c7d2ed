"""Showing that the base server runs the base's files. One that ran the change's code would excuse every break.

An editable install, an absolute path or a command that an earlier step installed can each lead back to the change.
So the processes that really ran are looked at, and the command must fail to start in a folder without the files.
"""

import contextlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation, Outcome
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.prepare import Launch
from driftgate.launch.side import is_environment
from driftgate.observe import source
from driftgate.observe.plan import Plan
from driftgate.observe.run import Run
from driftgate.observe.server import Server, Started
from driftgate.text import Sentence, say

_PYTHON = re.compile(r"(python|pypy)[\d.]*(\.exe)?", re.IGNORECASE)
_SHELL = re.compile(r"(ba|da|z)?sh|env|make|npm.*")
_CODE = re.compile(r".+\.(py|pyz|[cm]?[jt]s|tsx|jar|dll|rb|php|sh)")
_CODE_FROM_THE_FOLDER = ("-m", "-c", "-e", "--eval")
# The rest of a copy is no code, and may well quote the author's own paths.
_LARGEST_SCRIPT_BYTES = 200_000
_PRINT_SOURCES = """
import glob, json, os, sys
files = [f for folder in sys.path for f in glob.glob(os.path.join(glob.escape(folder), "*-info", "direct_url.json"))]
print("driftgate:" + json.dumps([*sys.path, *(json.load(open(file)).get("url", "") for file in files)]))
"""
_HOW_TO_GET_ONE = say("Start the server from the project's folder, and install it in {}.", "setup")


class Process(NamedTuple):
    words: tuple[str, ...]
    folder: str


@dataclass(frozen=True)
class _WatchedServer(Server):
    """Notes the processes of each start just before it is stopped."""

    processes: set[Process] = field(default_factory=set)

    @contextlib.contextmanager
    def started(self, *, for_calls: bool = False) -> Iterator[Started]:
        with super().started(for_calls=for_calls) as started:
            yield started
            if started.child is not None:
                self.processes.update(_processes_below(started.child.pid, started.launch))


def observe_own_files(run: Run, spec: ServerSpec, plan: Plan) -> Outcome:
    """Observe a server of the working tree, or of a commit, which must then be shown to run that commit's files."""
    if run.side is None or run.side.revision.commit is None:
        return run.observe(spec, plan)
    origin = OriginCheck(run, spec)
    outcome = origin.observe(plan)
    if isinstance(outcome, EvolutionError):
        return outcome
    if doubt := origin.doubt():
        return EvolutionError("INVALID_CONFIG", say("{} cannot be run: {}", run.side.revision.name, doubt))
    return replace(outcome, contract=origin.without_own_files(outcome.contract))


class OriginCheck:
    """Observes one server of a side, and then tells whether it came from that side's files."""

    def __init__(self, run: Run, spec: ServerSpec) -> None:
        assert run.side is not None
        self.run = run
        self.side = run.side
        self.spec = spec
        self._processes: set[Process] = set()

    def observe(self, plan: Plan) -> Outcome:
        try:
            with self.run.server(self.spec) as server:
                watched = _WatchedServer(server.spec, server.host, server.children, server.folders)
                self._processes = watched.processes
                return source.observe(watched, plan)
        except EvolutionError as error:
            return error

    def doubt(self) -> Sentence | None:
        """Why the server that was observed may not be this side's, and how to get one that is."""
        if path := next(self._paths_to_other_code(), None):
            shown = self.run.launch(self.spec).redactor.log(path)
            return say("it would use {}, which is not its own. {}", shown, _HOW_TO_GET_ONE)
        if not self._runs_own_files() or (not self._runs_own_install() and self._starts_without_files()):
            return say("its command does not run its own files. {}", _HOW_TO_GET_ONE)
        return None

    @property
    def has_changes_dependencies(self) -> bool:
        if self.side.revision.has_same_dependencies:
            return False
        if not self.side.has_setup and self.side.node_modules_to_borrow:
            return True
        for python in self._pythons():
            is_borrowing = self.side.borrows_packages and python.is_relative_to(self.side.python)
            if is_borrowing or not python.is_relative_to(self.side.place):
                return True
        return False

    @property
    def lacks(self) -> str:
        """A file, such as a fixture that an earlier step made, for want of which a call may fail on this side alone."""
        return next((path for path in self.side.revision.untracked if not os.path.lexists(self.side.top / path)), "")

    def without_own_files(self, contract: Contract) -> Contract:
        """A resource that is a file of the side's Python environment has another address on every side."""
        if contract.resources is None:
            return contract
        environment = f"{self.side.place.name}/{self.side.python.name}"
        return replace(contract, resources=[item for item in contract.resources if environment not in item["uri"]])

    def _paths_to_other_code(self) -> Iterator[str]:
        for word in self.run.launch(self.spec).argv:
            if _CODE.fullmatch(word) and os.path.isabs(word) and os.path.isfile(word) and not self._is_own(word):
                yield word
        for process in self._processes:
            yield from filter(self._is_the_changes, _paths_in(process))
        for python in self._pythons():
            if not python.is_relative_to(self.side.place):
                # Shared by both sides, so an install of either is run by both.
                yield from (path for path in self._sources_of(python) if self._is_the_changes(path))
        yield from self._scripts_that_name_the_change()

    def _scripts_that_name_the_change(self) -> Iterator[str]:
        checkout = os.fsencode(self.side.origin.repository) + b"/"
        for process in self._processes:
            for path in filter(self._is_own, filter(_CODE.fullmatch, _paths_in(process))):
                is_script = os.path.isfile(path) and os.path.getsize(path) < _LARGEST_SCRIPT_BYTES
                if is_script and checkout in Path(path).read_bytes():
                    yield str(self.side.origin.repository)

    def _runs_own_files(self) -> bool:
        """A script of the project's may do no more than start something that is installed elsewhere."""
        for process in self._processes:
            if _SHELL.fullmatch(os.path.basename(process.words[0])):
                continue
            if any(option in process.words for option in _CODE_FROM_THE_FOLDER):
                return True
            if any(self._is_own(path) for path in _paths_in(process)):
                return True
        return all(_SHELL.fullmatch(os.path.basename(process.words[0])) for process in self._processes)

    def _runs_own_install(self) -> bool:
        """The setup installed the project into the side's environment, so the server no longer needs the files."""
        launch = self.run.launch(self.spec)
        program = Path(shutil.which(launch.argv[0], path=launch.env.get("PATH")) or "")
        if any(path.is_relative_to(self.side.python) for path in (program, *self._pythons())):
            return any(self.side.python.glob("**/site-packages/*-info/direct_url.json"))
        return program.is_relative_to(self.side.place / "bin")

    def _starts_without_files(self) -> bool:
        empty = self.run.temporary_folder()

        def elsewhere(launch: Launch) -> Launch:
            argv = tuple(word.replace(str(self.side.top), str(empty)) for word in launch.argv)
            env = {name: value.replace(str(self.side.top), str(empty)) for name, value in launch.env.items()}
            return replace(launch, argv=argv, env=env, cwd=empty)

        return isinstance(self.run.replay(self.spec, adjust=elsewhere), Observation)

    def _pythons(self) -> set[Path]:
        launch = self.run.launch(self.spec)
        pythons = set()
        for process in self._processes:
            program = process.words[0]
            if _PYTHON.fullmatch(os.path.basename(program)):
                if not os.path.dirname(program):
                    program = shutil.which(program, path=launch.env.get("PATH")) or program
                pythons.add(Path(os.path.normpath(os.path.join(process.folder, program))))
        return pythons

    def _sources_of(self, python: Path) -> list[str]:
        """The folders that this Python imports from, and those that its packages were installed from."""
        done = self.run.command([str(python), "-c", _PRINT_SOURCES], self.spec, self.spec.timeout)
        with contextlib.suppress(ValueError):
            places = json.loads(done.output.rpartition("driftgate:")[2])
            sources = [unquote(urlsplit(place).path) for place in places if place.startswith("file:")]
            if any(self._is_own(path) for path in sources):
                return [str(self.side.origin.repository)]
            return [*sources, *filter(os.path.isabs, places)]
        return [str(self.side.origin.repository)]

    def _is_own(self, path: str) -> bool:
        """By its spelling or by where it leads: an environment's Python is a link to the system's."""
        return any(Path(spelling).is_relative_to(self.side.place) for spelling in (path, os.path.realpath(path)))

    def _is_the_changes(self, path: str) -> bool:
        real = Path(os.path.realpath(path))
        origin = self.side.origin
        is_inside = any(real.is_relative_to(top.resolve()) for top in (origin.repository, *origin.originals))
        # What an environment in the checkout holds of the project's own is found by asking its Python.
        return is_inside and not real.is_relative_to(self.side.place) and not any(map(is_environment, real.parents))


def _processes_below(pid: int, launch: Launch) -> Iterator[Process]:
    import psutil

    with contextlib.suppress(psutil.Error):
        top = psutil.Process(pid)
        for process in (top, *top.children(recursive=True)):
            folder = str(launch.cwd)
            with contextlib.suppress(psutil.Error):  # In a container, even root may not ask another user's process.
                folder = process.cwd()
            with contextlib.suppress(psutil.Error):
                if words := process.cmdline():
                    yield Process(tuple(words), folder)


def _paths_in(process: Process) -> Iterator[str]:
    """The files and folders that a command line names, as in `--config=a.json` and `-cp a:b` too."""
    for word in process.words:
        for part in filter(None, re.split(rf"[={os.pathsep}]", word)):
            path = os.path.normpath(os.path.join(process.folder, part))
            if os.path.exists(path):
                yield path
