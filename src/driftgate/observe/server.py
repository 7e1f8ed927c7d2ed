"""One server of a run, which can be started again and again, and what one start is asked and answers."""

import contextlib
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from driftgate.contract.calls import ListedCall
from driftgate.contract.model import Contract
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.folders import Folders
from driftgate.launch.host import Host
from driftgate.launch.prepare import Launch, address_of, prepare, shown_url
from driftgate.launch.process import Child, Children
from driftgate.launch.setup_script import run_script
from driftgate.text import say


@dataclass(frozen=True)
class Questions:
    """Besides the lists, which are always asked for."""

    calls: Sequence[ListedCall] = ()
    discovers_first: bool = False  # over stdio: ask for the stateless revision ahead of the handshake
    revisions: Sequence[str] = ()  # ask for these at the end
    # The revisions that the server is known to have answered. It gets its whole timeout to answer them again.
    expected: Sequence[str] = ()


@dataclass
class Answers:
    """Which revisions a server answers. One that it failed on, or was silent about, is left out."""

    # To the first request of a connection, which is how a client would ask.
    fresh: dict[str, bool] = field(default_factory=dict)
    # To another handshake on a used connection. The protocol does not promise that this works, so only yes is sure.
    repeated: dict[str, bool] = field(default_factory=dict)
    greets_after_discovery: bool = False  # the handshake still works after a stateless request


@dataclass(frozen=True)
class Visit:
    contract: Contract  # with the calls of this one start, and without revisions
    answers: Answers
    has_broken_off: bool  # a call ended the conversation, so no revision was asked for after it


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
            import driftgate.client.http  # noqa: F401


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
