"""One server of a run, which can be started again and again, and what one start is asked and answers."""

import contextlib
import socket
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from driftgate.contract.calls import ListedCall
from driftgate.contract.model import Audience, Contract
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
    # The tools to wait for if they are missing, and those that are known to come late.
    expected_tools: Collection[str] = ()
    late_tools: Collection[str] = ()
    listens_for: float | None = None  # seconds, for late tools that nobody knows of yet
    asks_as_others: bool = False  # also ask what the same connection can tell about other revisions and clients
    # Two starts that run side by side take turns with their calls, which may use the same files.
    turn_for_calls: contextlib.AbstractContextManager[object] = field(default_factory=contextlib.nullcontext)


@dataclass
class Answers:
    """Which revisions a server answers. One that it failed on, or was silent about, is left out."""

    # To the first request of a connection, which is how a client would ask.
    fresh: dict[str, bool] = field(default_factory=dict)
    # To another handshake on a used connection. The protocol does not promise that this works, so only yes is sure.
    repeated: dict[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Visit:
    contract: Contract  # with the calls of this one start, and without revisions
    answers: Answers
    has_broken_off: bool  # a call ended the conversation, so no revision was asked for after it
    others: dict[Audience, Contract] = field(default_factory=dict)  # what other kinds of client got
    is_spoiled: bool = False  # both eras were agreed to on one connection, so neither could be listed there


if TYPE_CHECKING:
    from driftgate.observe.probes import Probes

# Changes how the server is started, once `before-calls` has run as configured.
Adjust = Callable[[Launch], Launch]

_IMPORT_LOCK = threading.Lock()


@dataclass(frozen=True)
class Started:
    launch: Launch
    child: Child | None  # `None` for a server that somebody else runs

    def visit(self, questions: Questions) -> Visit:
        return self.probes.visit(questions)

    @cached_property
    def probes(self) -> "Probes":
        _import_while_starting(self.launch)
        from driftgate.observe.probes import Probes

        return Probes(self.launch, self.child)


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
