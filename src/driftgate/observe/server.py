"""One server of a run, which can be started again and again."""

import contextlib
import socket
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.folders import Folders
from driftgate.launch.host import Host
from driftgate.launch.prepare import Launch, address_of, prepare, shown_url
from driftgate.launch.process import Child, Children
from driftgate.launch.setup_script import run_script
from driftgate.observe.questions import Answers, Questions, Visit
from driftgate.text import say

# Changes how the server is started, once `before-calls` has run as configured.
Adjust = Callable[[Launch], Launch]

_IMPORT_LOCK = threading.Lock()


@dataclass(frozen=True)
class Started:
    launch: Launch
    child: Child | None  # `None` for a server that somebody else runs

    def visit(self, questions: Questions) -> Visit:
        _import_while_starting(self.launch)
        from driftgate.observe import probes

        return probes.visit(self.launch, self.child, questions)

    def ask(self, revision: str, *, is_expected: bool) -> Answers:
        """The process stops as soon as it has answered, since another start may be waiting for its lock."""
        _import_while_starting(self.launch)
        from driftgate.observe import probes

        answers = probes.ask(self.launch, self.child, revision, is_expected=is_expected)
        if self.child is not None:
            self.child.stop()
        return answers


@dataclass(frozen=True)
class Server:
    spec: ServerSpec
    host: Host
    children: Children
    folders: Folders
    adjust: Adjust | None = None

    def visit(self, questions: Questions) -> Visit:
        with self.started(for_calls=bool(questions.calls)) as started:
            return started.visit(questions)

    @contextlib.contextmanager
    def started(self, *, for_calls: bool = False) -> Iterator[Started]:
        """A fresh process and scratch folder. An error that leaves the block gains its log, and is redacted."""
        launch = prepare(self.spec, self.host, self.folders.new())
        child = None
        with contextlib.ExitStack() as cleanup:
            try:
                if for_calls and self.spec.before_calls:
                    script = run_script("before-calls", self.spec.before_calls, launch, self.host, self.children)
                    cleanup.callback(script.stop)
                if self.adjust is not None:
                    launch = self.adjust(launch)
                if launch.argv:
                    child = self._start(launch)
                    cleanup.callback(child.stop)
                yield Started(launch, child)
            except EvolutionError as error:
                if child is not None:
                    error.log = child.final_log()
                raise launch.redactor.error(error) from None

    def _start(self, launch: Launch) -> Child:
        if launch.url is not None:
            _refuse_if_taken(launch.url)
        return self.children.start(launch.argv, launch, speaks_stdio=launch.url is None)


def _import_while_starting(launch: Launch) -> None:
    """The server boots meanwhile, and its time-out has not begun. Threads take turns, since imports share state."""
    with _IMPORT_LOCK:
        import psutil  # noqa: F401  (needed to stop the server)

        import driftgate.observe.probes

        if launch.url is not None:
            import driftgate.client.http_dialogue  # noqa: F401


def _refuse_if_taken(url: str) -> None:
    address = address_of(url)
    assert address is not None
    try:
        socket.create_connection(address, timeout=1).close()
    except OSError:
        return
    raise EvolutionError(
        "ADDRESS_IN_USE",
        say("Something already answers on {}, and it would be checked in place of this server.", shown_url(url)),
        suggestion=say("Stop it, choose another port, or leave out {} to check what is running.", "command"),
    )
