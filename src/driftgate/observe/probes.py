"""What is said to one started server: the greeting, the lists, the views, the calls and the other revisions."""

import math
from dataclasses import replace
from functools import partial

import anyio

from driftgate.client import faults
from driftgate.client.connection import Connection, Job
from driftgate.client.dialogue import Dialogue
from driftgate.client.late_tools import Waiting, settled_tools
from driftgate.client.listing import list_contract, list_tools
from driftgate.client.negotiation import Session, answers_revision, greet
from driftgate.contract.http import ClientsServed, HttpSide
from driftgate.contract.model import (
    FIRST_STATELESS_REVISION,
    HANDSHAKE_REVISIONS,
    REVISIONS,
    Contract,
    Item,
    era_of,
    tool_names,
)
from driftgate.errors import EvolutionError
from driftgate.launch.prepare import Launch
from driftgate.launch.process import Child
from driftgate.observe.calls.calling import Caller, read_views
from driftgate.observe.calls.outcomes import records_of
from driftgate.observe.server import Answers, Questions, Visit

# What a full-featured host declares. Some servers list a tool only to a client that can serve it.
CAPABLE: Item = {
    "roots": {"listChanged": True},
    "sampling": {},
    "elicitation": {"form": {}, "url": {}},
    "extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]}},
}
# For a question that a server may ignore, once it has shown that it is up. No start is ever held to this.
_PATIENCE_SECONDS = 2
# How many times as long a second client may take as the first.
_SLOWDOWN = 20
# A stateless request is left alone for this long, before a handshake follows it to learn whether the server is up.
_HEAD_START_SECONDS = 1


class Probes:
    """A stdio process has one connection, and so takes one of these probes. Over HTTP each gets its own."""

    def __init__(self, launch: Launch, child: Child | None) -> None:
        self._launch = launch
        self._dialogue = Dialogue(launch, child)
        self._declared = launch.spec.client_capabilities
        self._capable = CAPABLE | self._declared

    def visit(self, questions: Questions) -> Visit:
        """Raises only if the server cannot be listed. What goes wrong after that is part of what was seen."""
        visitor = _Visitor(self._launch, questions)
        pinned = self._launch.spec.protocol

        async def job(connection: Connection) -> None:
            session, greeting = await greet(connection, pinned, self._declared)
            if session.revision in REVISIONS and session.is_stateless == (era_of(session.revision) == "stateless"):
                visitor.answers.fresh[session.revision] = True
            await visitor.list_and_call(session, greeting)
            # This comes last, as each handshake negotiates the connection anew.
            if questions.asks_as_others and self._launch.url is None:
                await self._ask_again(visitor.answers, connection)

        failure = self._run(job)
        if failure is not None and visitor.listing is None:
            raise failure
        return visitor.visit(failure)

    def visit_as_capable(self, revision: str, questions: Questions) -> Contract:
        """What a capable client gets after a handshake."""
        visitor = _Visitor(self._launch, questions)

        async def job(connection: Connection) -> None:
            await visitor.list_only(*await greet(connection, revision, self._capable))

        return visitor.visit(self._run(job)).contract

    def visit_statelessly(self, questions: Questions, handshake: str, *, is_expected: bool) -> Visit:
        """Ask for the stateless revision, and list and call in it.

        A stdio server that refuses it is listed as a capable client on the same connection, which spares a start.
        """
        visitor = _Visitor(self._launch, questions)
        as_capable = _Visitor(self._launch, questions)

        async def job(connection: Connection) -> None:
            stateless, shaken = await self._discover(connection, visitor.answers, handshake, is_expected)
            if stateless is None and shaken is not None and self._launch.url is None:
                await as_capable.list_only(*shaken)
            elif stateless is not None and shaken is not None:
                visitor.is_spoiled = True
            elif stateless is not None and self._launch.spec.protocol is None:
                await visitor.list_and_call(*stateless)

        visit = visitor.visit(self._run(job))
        if as_capable.listing is not None:
            visit.others["capable"] = as_capable.visit(None).contract
        return visit

    def ask(self, revision: str) -> Answers:
        """Ask for a handshake revision as the first request, and then for the others on the same connection."""
        answers = Answers()

        async def job(connection: Connection) -> None:
            answers.fresh[revision] = await answers_revision(connection, revision, self._declared)
            if self._launch.url is None:
                await self._ask_again(answers, connection)

        self._run(job)
        return answers

    def find_transport(self) -> None:
        """Over HTTP this comes first, or the refusal of the wrong transport would pass for a no to a revision."""
        if self._launch.url is not None:
            self._run(partial(greet, pinned=self._launch.spec.protocol, capabilities=self._declared))

    def http_side(self, revision: str, known: HttpSide) -> HttpSide:
        """After a visit, which was the server's first client."""
        from driftgate.client.http_side import ask_http_side

        clients = self._clients_served(known)
        if clients not in ("many", known.get("clients")):
            clients = self._clients_served(known)  # one lost connection is not yet a habit
        side = anyio.run(ask_http_side, self._launch, self._dialogue.transport, revision, known)
        if clients is not None:
            side["clients"] = clients
        return self._launch.redactor.contract(Contract(http=side)).http or {}

    def _clients_served(self, known: HttpSide) -> ClientsServed | None:
        served: ClientsServed = "one"

        async def connect(connection: Connection) -> Session:
            session, _ = await greet(connection, self._launch.spec.protocol, self._declared)
            await list_tools(session)
            return session

        async def job(connection: Connection) -> None:
            nonlocal served
            began = anyio.current_time()
            session = await connect(connection)
            served = "one-at-a-time"
            # A server that keeps one transport for all sends the first client's answer to the second. It has just
            # shown how quick it is, so only one that is known to serve many gets its whole timeout.
            patience = _PATIENCE_SECONDS + _SLOWDOWN * (anyio.current_time() - began)
            connection.allow(self._launch.spec.timeout if known.get("clients") == "many" else patience)

            async def beside(other: Connection) -> None:
                await connect(other)
                await list_tools(session)

            await self._dialogue.talk(beside, self._launch.spec.timeout)
            served = "many"

        failure = self._run(job)
        is_busy = isinstance(failure, faults.RefusalError) and failure.status in faults.BUSY
        return None if is_busy and not self._launch.argv else served

    def _run(self, job: Job[object]) -> EvolutionError | None:
        try:
            self._dialogue.run(job, self._launch.spec.timeout)
        except EvolutionError as error:
            return error
        return None

    async def _discover(
        self, connection: Connection, answers: Answers, handshake: str, is_expected: bool
    ) -> tuple["_Greeted | None", "_Greeted | None"]:
        """The stateless session if the server agrees to one, and the session of a handshake if one was needed.

        Some servers never answer a stateless request, and no clock can tell them from one that is slow to start.
        A handshake sent after the request can: a server that answers the later message has read the earlier one.
        """
        stateless = shaken = None
        is_answered = anyio.Event()

        async def ask_stateless() -> None:
            nonlocal stateless
            stateless = await _greeted(connection, FIRST_STATELESS_REVISION, self._declared)
            answers.fresh[FIRST_STATELESS_REVISION] = stateless is not None
            is_answered.set()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(ask_stateless)
            with anyio.move_on_after(math.inf if is_expected else _HEAD_START_SECONDS):
                await is_answered.wait()
            if stateless is None and not (is_answered.is_set() and self._launch.url is not None):
                shaken = await _greeted(connection, handshake, self._capable)
            with anyio.move_on_after(_PATIENCE_SECONDS if shaken else math.inf):
                await is_answered.wait()
            tasks.cancel_scope.cancel()
        return stateless, shaken

    async def _ask_again(self, answers: Answers, connection: Connection) -> None:
        for revision in HANDSHAKE_REVISIONS:
            if revision not in answers.fresh:
                connection.allow(_PATIENCE_SECONDS)
                answers.repeated[revision] = await answers_revision(connection, revision, self._declared)


_Greeted = tuple[Session, Item]


async def _greeted(connection: Connection, revision: str, capabilities: Item) -> _Greeted | None:
    try:
        return await greet(connection, revision, capabilities)
    except faults.RefusalError as refusal:
        if refusal.is_passing:
            raise
        return None


class _Visitor:
    """Lists and calls as one kind of client. It keeps what it has learned, since a call may end the conversation."""

    def __init__(self, launch: Launch, questions: Questions) -> None:
        self._launch = launch
        self._questions = questions
        self._caller = Caller(questions.calls, launch)
        self._as_capable: Contract | None = None
        self.listing: Contract | None = None
        self.answers = Answers()
        self.is_spoiled = False

    async def list_only(self, session: Session, greeting: Item) -> None:
        self.listing = await self._listed(session, greeting, self._waiting())

    async def list_and_call(self, session: Session, greeting: Item) -> None:
        listing = await self._listed(session, greeting, self._waiting())
        if session.is_stateless and self._questions.asks_as_others:
            await self._list_as_capable(session)
        self.listing = listing
        with self._questions.turn_for_calls:
            await self._caller.make_calls(session, listing.tools or ())

    def visit(self, failure: EvolutionError | None) -> Visit:
        """`failure` is what ended the conversation, if anything did."""
        redactor = self._launch.redactor
        if self.listing is None:
            contract = Contract(failure=redactor.line(failure.message) if failure else "")
            return Visit(contract, self.answers, failure is not None, is_spoiled=self.is_spoiled)
        if failure is not None:
            self._caller.broke_off(failure)
        records = records_of(self._caller.replies, self.listing, redactor)
        visit = Visit(replace(redactor.contract(self.listing), calls=records), self.answers, failure is not None)
        if self._as_capable is not None:
            visit.others["capable-stateless"] = redactor.contract(self._as_capable)
        return visit

    def _waiting(self) -> Waiting:
        questions = self._questions
        expected = {call.tool for call in questions.calls}.union(questions.expected_tools)
        return Waiting(questions.listens_for or 0, expected, questions.late_tools)

    async def _listed(self, session: Session, greeting: Item, waiting: Waiting) -> Contract:
        first = await list_contract(session, greeting, self._launch.spec)
        # What is printed during the wait depends on how long that is.
        stdout = session.connection.stray.openings(self._launch.redactor)
        tools = await settled_tools(session, first, waiting)
        late = None
        if self._questions.listens_for is not None:
            at_once = tool_names(first.tools).difference(self._questions.late_tools)
            late = sorted(tool_names(tools) - at_once)
        views = await read_views(session, tools, self._launch.spec.timeout)
        session.connection.allow(self._launch.spec.timeout)
        return replace(first, tools=tools, late_tools=late, views=views, stdout=stdout)

    async def _list_as_capable(self, session: Session) -> None:
        """Each stateless request declares its own capabilities, so this needs no other connection."""
        declared = self._launch.spec.client_capabilities
        try:
            greeted = await greet(session.connection, session.revision, CAPABLE | declared)
            self._as_capable = await self._listed(*greeted, Waiting())
        except faults.RefusalError as refusal:
            self._as_capable = Contract(failure=self._launch.redactor.line(refusal.message))
