"""Starting servers as CI will: on a side that has only the tracked files, and an empty Python environment."""

import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace

from driftgate.contract.generated import GeneratedCalls
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation, Outcome
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError, PassedOver
from driftgate.init.project_files import ProjectFiles
from driftgate.init.recipe import Recipe, install_script
from driftgate.launch.host import Host
from driftgate.launch.prepare import command_words
from driftgate.launch.process import Child
from driftgate.launch.references import with_defaults
from driftgate.launch.side import Revision
from driftgate.observe.all import observe_in
from driftgate.observe.generated.observer import GeneratedObserver
from driftgate.observe.observer import Listed
from driftgate.observe.plan import Plan
from driftgate.observe.run import Run, open_run
from driftgate.observe.server import Questions
from driftgate.observe.survey import questions_for
from driftgate.text import say

# Shows the latest step while something runs.
Progress = Callable[[], AbstractContextManager[Callable[[str], None] | None]]

CI_TIME_ZONE = "UTC"

# Through these, a trial would read the user's own packages.
_POINTS_AT_OWN_PACKAGES = ("PYTHONPATH", "NODE_PATH")
_OWN_ADDRESS = re.compile(r"http://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::\]):(\d+)(/mcp/?|/sse)?")
_OWN_PORT = re.compile(r"(?:listening|running|started).{0,30} port:? (\d+)()", re.IGNORECASE)
# A server may speak both HTTP and stdio. It gets this long to show that, once it has announced its address.
_SECONDS_AFTER_ADDRESS = 2
_SECONDS_FOR_LATE_TOOLS = 1.5


@dataclass(frozen=True)
class Trial:
    """A place to start servers in."""

    run: Run

    def set_up(self, specs: Sequence[ServerSpec]) -> dict[str, EvolutionError]:
        return self.run.set_up([self._as_in_ci(spec) for spec in specs])

    def set_up_and_observe(self, specs: Sequence[ServerSpec], plans: Mapping[str, Plan]) -> dict[str, Outcome]:
        return observe_in(self.run, [self._as_in_ci(spec) for spec in specs], plans)

    def observe(self, spec: ServerSpec) -> Outcome:
        """All that a baseline records."""
        return self.run.observe(self._as_in_ci(spec), Plan())

    def look(
        self, spec: ServerSpec, *, is_patient: bool = False, known: Contract | None = None
    ) -> Contract | EvolutionError:
        """What one start lists. It waits for the tools that are `known`, or else a moment for any that come late.

        Unless `is_patient`, a server that announces an address is not waited for.
        """
        questions = questions_for(known, ()) if known else Questions(listens_for=_SECONDS_FOR_LATE_TOOLS)
        watch = _AddressWatch()
        try:
            with (
                self.run.server(self._as_in_ci(spec)) as server,
                server.started() as started,
                watch.over(None if spec.url or is_patient else started.child),
            ):
                return started.visit(questions).contract
        except EvolutionError as error:
            if watch.has_stopped_it:
                return EvolutionError("TIMEOUT", say("The server gave no answer on stdio."), log=error.log)
            return error

    def reach(self, spec: ServerSpec, contract: Contract) -> GeneratedCalls | None:
        """How far a check's generated calls get. The server stands in for its own base."""
        listed = Listed(self.run, self._as_in_ci(spec), Observation(contract))
        make_calls = GeneratedObserver().begin(self.run, listed.spec, Plan(generated=spec.generated_calls))
        return make_calls(listed, listed)

    def usage(self, spec: ServerSpec) -> str:
        """What the server's command prints. One that ignores its `--help`, and serves, is stopped."""
        with PassedOver("the usage"), self.run.server(self._as_in_ci(spec)) as server, server.started() as started:
            if child := started.child:
                child.read_output(child.add_to_log)
                child.close_input()
                with _AddressWatch().over(child):
                    child.exited.wait(spec.timeout)
                return child.final_log()
        return ""

    def _as_in_ci(self, spec: ServerSpec) -> ServerSpec:
        """CI will get the `dummy` of `${API_KEY:-dummy}`, and not the user's key."""
        if self.run.side is None:
            return spec
        env = {name: with_defaults(value) for name, value in spec.env.items()}
        command = spec.command and tuple(map(with_defaults, command_words(spec.command)))
        return self.run.own_spec(replace(spec, env=env, command=command))


@contextmanager
def in_place(checkout: ProjectFiles, progress: Progress) -> Iterator[Trial]:
    """The user's own folder and environment, where nothing is installed or built."""
    with progress() as show, open_run(Host(checkout.root, os.environ, run_setup=False, progress=show)) as run:
        yield Trial(run)


@contextmanager
def clean_copy(checkout: ProjectFiles, recipes: Sequence[Recipe], progress: Progress) -> Iterator[Trial]:
    host = Host(
        checkout.root,
        {name: value for name, value in os.environ.items() if name not in _POINTS_AT_OWN_PACKAGES},
        top=checkout.top,
        # A side that has no setup at all would borrow the user's packages, which CI lacks.
        setup=install_script(recipes, checkout.root) or "cd .",
        env_overrides={"TZ": CI_TIME_ZONE},
    )
    revision = Revision("a clean copy", checkout.copy_to, "/".join(checkout.root.relative_to(checkout.top).parts))
    with progress() as show, open_run(replace(host, progress=show)) as run:
        yield Trial(run.on_side(revision, [recipe.spec for recipe in recipes]))


def announced_url(log: str) -> str | None:
    """Where on this machine a server says that it listens."""
    lines = [line for line in log.splitlines() if re.search(r"listen|running|start|serv", line, re.IGNORECASE)]
    text = "\n".join(lines)
    addresses = [*_OWN_ADDRESS.finditer(text), *_OWN_PORT.finditer(text)]
    if not addresses:
        return None
    address = max(addresses, key=lambda found: "mcp" in (found[2] or ""))
    return f"http://127.0.0.1:{address[1]}{address[2] or '/mcp'}"


class _AddressWatch:
    """Stops a server soon after it has announced an address, so that nobody waits out the time-out on stdio."""

    def __init__(self) -> None:
        self.has_stopped_it = False
        self._is_over = threading.Event()

    @contextmanager
    def over(self, child: Child | None) -> Iterator[None]:
        if child is not None:
            threading.Thread(target=self._watch, args=(child,), daemon=True).start()
        try:
            yield
        finally:
            self._is_over.set()

    def _watch(self, child: Child) -> None:
        while not announced_url(child.log_since(0)):
            if self._is_over.wait(0.1):
                return
        if not self._is_over.wait(_SECONDS_AFTER_ADDRESS) and not child.exited.is_set():
            self.has_stopped_it = True
            child.stop()
