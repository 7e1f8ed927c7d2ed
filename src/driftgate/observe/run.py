"""One run: it sets the servers up, observes them side by side, and leaves no process or folder behind."""

import contextlib
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from driftgate.contract.calls import ListedCall
from driftgate.contract.observation import Outcome
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.commands import Finished, run_command
from driftgate.launch.descendants import adopting_orphans
from driftgate.launch.folders import Folders
from driftgate.launch.host import Host
from driftgate.launch.prepare import Launch, address_of, prepare
from driftgate.launch.process import Children
from driftgate.launch.setup_script import run_setups
from driftgate.launch.threads import side_by_side
from driftgate.observe import source as observer
from driftgate.observe.plan import Plan
from driftgate.observe.server import Adjust, Server
from driftgate.text import say

# More servers than this at once would spend each other's timeouts.
_AT_ONCE = max(8, os.cpu_count() or 1)


def capture_all(specs: Sequence[ServerSpec], host: Host, plans: Mapping[str, Plan] = {}) -> dict[str, Outcome]:
    """What each server showed, or why it could not be observed."""
    with open_run(host) as run:
        failures = run.set_up(specs)
        ready = [spec for spec in specs if spec.name not in failures]
        outcomes = {**failures, **run.observe_each(ready, plans)}
    return {spec.name: outcomes[spec.name] for spec in specs}


@contextlib.contextmanager
def open_run(host: Host) -> Iterator["Run"]:
    """Leaving the block, on an interrupt too, stops every process of the run and then removes its folders."""
    children = Children(host)
    with contextlib.closing(Folders(host)) as folders, adopting_orphans(host.user):
        try:
            yield Run(host, children, folders)
        finally:
            children.stop_all()


class Run:
    """The steps of a run. After `set_up`, any thread may take any of them."""

    def __init__(self, host: Host, children: Children, folders: Folders) -> None:
        self.host = host
        self._children = children
        self._folders = folders
        self._slots = threading.Semaphore(_AT_ONCE)
        self._port_locks: dict[int, threading.Lock] = {}
        # What `${DRIFTGATE_SCRATCH}` means to everything but a server, which gets a new folder at each start.
        self._scratch = folders.new()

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
            failures |= run_setups(launches, self.host, self._children, self._scratch)
        return failures

    def observe_each(self, specs: Sequence[ServerSpec], plans: Mapping[str, Plan]) -> dict[str, Outcome]:
        jobs = [partial(self.observe, spec, plans.get(spec.name, Plan())) for spec in specs]
        names = [spec.name for spec in specs]
        return dict(zip(names, side_by_side(jobs), strict=True))

    def observe(self, spec: ServerSpec, plan: Plan) -> Outcome:
        """Start the server as often as the plan needs."""
        try:
            with self._turn_of(spec) as server:
                self.host.announce(say("Starting {}" if spec.command else "Connecting to {}", spec.name))
                return observer.observe(server, plan)
        except EvolutionError as error:
            return error

    def replay(self, spec: ServerSpec, calls: Sequence[ListedCall] = (), adjust: Adjust | None = None) -> Outcome:
        """Start the server once, list it and make these calls. The contract is for comparing, not for a baseline."""
        try:
            with self._turn_of(spec) as server:
                return observer.replay(replace(server, adjust=adjust), calls)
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
    def _turn_of(self, spec: ServerSpec) -> Iterator[Server]:
        with self._port_lock(self.launch(spec)), self._slots:
            yield Server(spec, self.host, self._children, self._folders)

    def _port_lock(self, launch: Launch) -> contextlib.AbstractContextManager[object]:
        """Servers that listen on one port take turns, or one would be captured in place of another."""
        if not launch.argv or launch.url is None:
            return contextlib.nullcontext()
        address = address_of(launch.url)
        assert address is not None
        return self._port_locks.setdefault(address.port, threading.Lock())
