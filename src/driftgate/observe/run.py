"""One run: it sets servers up and starts them, on any side, and leaves no process or folder behind."""

import contextlib
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from driftgate.contract.calls import ListedCall
from driftgate.contract.observation import Outcome
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.commands import Finished, run_command
from driftgate.launch.descendants import adopting_orphans, is_any_alive_in
from driftgate.launch.folders import Folders
from driftgate.launch.host import Host
from driftgate.launch.prepare import Launch, address_of, prepare
from driftgate.launch.process import Children
from driftgate.launch.setup_script import SETUP_SECONDS, run_setups
from driftgate.launch.side import Revision, Side
from driftgate.observe import source
from driftgate.observe.plan import Plan
from driftgate.observe.server import Adjust, Server
from driftgate.text import Sentence, say

if TYPE_CHECKING:
    from driftgate.launch.cache import KeptSide

# More servers than this at once would spend each other's timeouts.
_AT_ONCE = max(8, os.cpu_count() or 1)


@dataclass(frozen=True)
class _Shared:
    """What the sides of one run have in common."""

    children: Children
    folders: Folders
    kept_sides: contextlib.ExitStack
    slots: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(_AT_ONCE))
    port_locks: dict[int, threading.Lock] = field(default_factory=dict)


@contextlib.contextmanager
def open_run(host: Host) -> Iterator["Run"]:
    """Leaving the block, on an interrupt too, stops every process of the run and then removes its folders."""
    children = Children(host)
    with contextlib.closing(Folders(host)) as folders, contextlib.ExitStack() as kept, adopting_orphans(host.user):
        try:
            yield Run(host, _Shared(children, folders, kept))
        finally:
            children.stop_all()


class Run:
    """The steps of a run on one side. After `set_up`, any thread may take any of them."""

    def __init__(self, host: Host, shared: _Shared, side: Side | None = None) -> None:
        self.host = host
        self.side = side  # `None` for the working tree
        self._shared = shared
        self._children = shared.children
        self._folders = shared.folders
        self._to_keep: KeptSide | None = None
        self._setups: list[int] = []  # their process ids
        # What `${DRIFTGATE_SCRATCH}` means to everything but a server, which gets a new folder at each start.
        self._scratch = shared.folders.new()

    def on_side(self, revision: Revision, specs: Sequence[ServerSpec]) -> "Run":
        """The same run in a copy of the revision, ready for `set_up`. It takes the specs that `own_spec` gives."""
        side = Side(revision, self._folders.new(stays_ours=True), self.host, tuple(specs))
        kept = None
        if self.host.cache and revision.commit:
            from driftgate.launch.cache import claim

            kept = claim(self.host.cache, side, self._shared.kept_sides)
        if kept:
            side = replace(side, place=kept.place)
        is_built = kept is not None and kept.restore()
        if not is_built:
            self._copy(side)

        run = Run(replace(side.host, run_setup=not is_built), self._shared, side)
        run._to_keep = None if is_built else kept
        if side.needs_python:
            run._prepare(side.python_command(), say("No Python environment could be made for {}.", revision.name))
        if command := side.node_modules_command():
            run._prepare(command, say("The installed Node packages could not be copied for {}.", revision.name))
        return run

    def own_spec(self, spec: ServerSpec) -> ServerSpec:
        return self.side.spec(spec) if self.side else spec

    def set_up(self, specs: Sequence[ServerSpec]) -> dict[str, EvolutionError]:
        """Check each server's settings and run the setups in turn. Returns the servers that cannot be started."""
        failures = {}
        launches = []
        for spec in specs:
            try:
                launches.append(self.launch(spec))
            except EvolutionError as error:
                failures[spec.name] = error
        if self.host.run_setup:
            failures |= run_setups(launches, self.host, self._children, self._scratch, self._setups)
        # What a setup leaves running, or leaves in the scratch folder, is gone by the next run.
        if self._to_keep and not failures and not self.has_services() and not any(self._scratch.iterdir()):
            self._to_keep.keep()
        return failures

    def has_services(self) -> bool:
        """Whether something that a setup started is still running, such as a database."""
        return is_any_alive_in(self._setups)

    def observe(self, spec: ServerSpec, plan: Plan) -> Outcome:
        """Start the server as often as the plan needs."""
        try:
            with self.server(spec) as server:
                self.host.announce(say("Starting {}" if spec.command else "Connecting to {}", spec.name))
                return source.observe(server, plan)
        except EvolutionError as error:
            return error

    def replay(self, spec: ServerSpec, calls: Sequence[ListedCall] = (), adjust: Adjust | None = None) -> Outcome:
        """Start the server once, list it and make these calls. The contract is for comparing, not for a baseline."""
        try:
            with self.server(spec) as server:
                return source.replay(replace(server, adjust=adjust), calls)
        except EvolutionError as error:
            return error

    def command(
        self,
        argv: Sequence[str],
        spec: ServerSpec,
        seconds: float,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Finished:
        """Run a program as the server's user, by default in the server's folder and whole environment.

        Raises `EvolutionError` only if the program cannot be started.
        """
        launch = self.launch(spec)
        if cwd is not None:
            launch = replace(launch, cwd=cwd)
        if env is not None:
            launch = replace(launch, env=dict(env))
        return run_command(argv, launch, self._children, seconds)

    def launch(self, spec: ServerSpec) -> Launch:
        """The server's arguments, folder and whole environment, with every variable expanded."""
        return prepare(spec, self.host, self._scratch)

    def temporary_folder(self) -> Path:
        """An empty folder outside the project, which the server's user may write. It goes when the run ends."""
        return self._folders.new()

    @contextlib.contextmanager
    def server(self, spec: ServerSpec) -> Iterator[Server]:
        """The server, to be started as often as needed. The block waits for its turn at its port."""
        with self._port_lock(self.launch(spec)), self._shared.slots:
            yield Server(spec, self.host, self._children, self._folders)

    def _copy(self, side: Side) -> None:
        if side.has_setup and not self.host.run_setup:
            raise EvolutionError("SETUP_FAILED", say("It is not built yet, and {} builds nothing.", "--no-setup"))
        try:
            side.copy_files()
        except OSError as error:
            message = say("The files of {} could not be copied: {}.", side.revision.name, error.strerror or error)
            raise EvolutionError("FILE_WRITE_ERROR", message, suggestion=say("Check the free space.")) from None
        self._folders.hand_over(side.place)

    def _prepare(self, argv: Sequence[str], failure: Sentence) -> None:
        done = self.command(argv, ServerSpec("side", command=tuple(argv[:1])), SETUP_SECONDS)
        if done.status != 0:
            advice = say("Check the free space, and that the {} on your {} is 3.8 or later.", "python3", "PATH")
            raise EvolutionError("SETUP_FAILED", failure, suggestion=advice, log=done.log)

    def _port_lock(self, launch: Launch) -> contextlib.AbstractContextManager[object]:
        """Servers that listen on one port take turns, or one would be captured in place of another."""
        if not launch.argv or launch.url is None:
            return contextlib.nullcontext()
        address = address_of(launch.url)
        assert address is not None
        return self._shared.port_locks.setdefault(address.port, threading.Lock())
