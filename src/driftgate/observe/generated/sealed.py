"""Making calls on a sealed server, which is started again whenever a call ends it."""

import contextlib
import json
import math
import re
from collections import Counter
from collections.abc import Collection, Generator, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import anyio

from driftgate.client import faults
from driftgate.client.connection import Connection
from driftgate.client.dialogue import Dialogue
from driftgate.client.late_tools import Waiting, settled_tools
from driftgate.client.listing import list_contract
from driftgate.client.negotiation import Session, greet
from driftgate.compare.generated.crashes import crash_in
from driftgate.contract.calls import CallRecord, ListedCall
from driftgate.contract.generated import Attempt, Call, Sent, Target
from driftgate.contract.model import Item, Tool, era_of
from driftgate.errors import EvolutionError
from driftgate.launch.prepare import Launch
from driftgate.launch.seal.sealing import Seal
from driftgate.observe.calls.arguments import Arguments, MissingValue
from driftgate.observe.calls.calling import OUTCOME_OF_ERROR
from driftgate.observe.calls.outcomes import Reply
from driftgate.observe.calls.results import texts_of
from driftgate.observe.generated.answers import EMPTY_OBJECT, FILLED_OBJECT
from driftgate.observe.generated.copies import in_a_copy
from driftgate.observe.generated.material import Samples, call_id, handles_in
from driftgate.observe.generated.noting import Noter
from driftgate.observe.generated.planning import expanded
from driftgate.observe.generated.replies import ReplyReader, as_tool_result
from driftgate.observe.server import Server, Started

# A server that needs more starts than this dies whatever it is asked.
_MOST_STARTS = 100
_SILENCES_PER_TARGET = 2
_MOST_RESTORED_CALLS = 20
# Once this many calls have hung, the others get less time. A fresh start gives each its whole `timeout` again.
_PATIENT_HANGS = 3
_SHORT_PATIENCE_SECONDS = 2
# Time for stderr, which another thread reads, to catch up with a failure.
_LOG_SECONDS = 0.002
_SHORT_RESULT = 400
_SCANNED_CHARACTERS = 8_000
_DENIED_WRITE = re.compile(
    r"(\[Errno (13|30)\]|PermissionError\(13|\bEACCES\b|\bEROFS\b|\(os error 13\)|(open|mkdir) \S+: permission denied)"
    r"[^\n]{0,200}|readonly database|unable to open database"
)
_TAKEN_PORT = re.compile("EADDRINUSE|[Aa]ddress already in use")


class StagedCall(NamedTuple):
    call: Call
    answer: bytes = EMPTY_OBJECT  # the stand-in's, to every request


# Yields each step, and is sent what came of it.
Script = Generator[StagedCall, Attempt, None]


@dataclass(frozen=True)
class Pace:
    patience: float  # seconds for one call
    # Seconds to listen before the first call and after each, for what a server does in the background.
    linger: float = 0


@dataclass(frozen=True)
class SealedServer:
    server: Server
    late_tools: Collection[str] = ()  # those that it announces only after its first listing
    revision: str | None = None  # of the protocol, where it is not the one that the server prefers
    runs_in_a_copy: bool = False

    def perform(self, script: Script, pace: Pace) -> None:
        """Raises `EvolutionError` only if the server cannot be started and listed."""
        _Performance(self, script, pace).run()

    def replay(self, steps: Iterable[StagedCall], pace: Pace) -> list[Attempt]:
        attempts = []

        def script() -> Script:
            for step in steps:
                attempts.append((yield step))

        self.perform(script(), pace)
        return attempts


class _Performance:
    """One script, over as many starts as it takes."""

    def __init__(self, sealed: SealedServer, script: Script, pace: Pace) -> None:
        self._sealed = sealed
        self._script = script
        self._pace = pace
        self._step: StagedCall | None = None
        self._has_begun = False
        self._is_second_try = False
        self._hangs = 0
        self._sources: dict[Target, StagedCall] = {}  # of ids
        self._is_restoring = False
        self._silences: Counter[tuple[Target, bytes]] = Counter()

    def run(self) -> None:
        for _ in range(_MOST_STARTS):
            self._one_start()
            if self._next_step() is None:
                return
        while self._step is not None:
            self._finish(unmade(self._step.call, "the server had ended too often"))

    def _one_start(self) -> None:
        sealed = self._sealed
        with contextlib.ExitStack() as cleanup:
            server, own_copy = sealed.server, None
            if sealed.runs_in_a_copy:
                server, own_copy = cleanup.enter_context(in_a_copy(server))
            seal = cleanup.enter_context(Seal(server.host, own_copy))
            start = _Start(sealed, server, seal, self._pace.linger)
            cleanup.callback(start.close)
            started = cleanup.enter_context(replace(server, adjust=start.seal).started(for_calls=True))

            defects: list[Exception] = []

            async def job(connection: Connection) -> None:
                await start.open(connection, started)
                try:
                    await self._restore(start)
                    while step := self._next_step():
                        self._finish(await start.make(step, self._patience))
                except Exception as error:
                    # The conversation would take a defect of ours for a fault of the server's.
                    if not start.is_waiting:
                        defects.append(error)
                    raise

            try:
                Dialogue(started.launch, started.child).run(job, server.spec.timeout)
            except EvolutionError as error:
                if defects:
                    raise defects[0] from None
                if not start.calls_made:
                    raise
                self._broke_off(start, error)

    async def _restore(self, start: "_Start") -> None:
        """A new start lacks the ids that earlier calls gave. If making those again ends it, the next goes without."""
        sources, self._sources = self._sources, {}
        self._is_restoring = True
        for step in sources.values():
            await start.make(step, self._patience)
        self._sources, self._is_restoring = sources, False

    @property
    def _patience(self) -> float:
        is_patient = self._hangs < _PATIENT_HANGS
        return self._pace.patience if is_patient else min(self._pace.patience, _SHORT_PATIENCE_SECONDS)

    def _next_step(self) -> StagedCall | None:
        if not self._has_begun:
            self._has_begun, self._step = True, next(self._script, None)
        while self._step and self._silences[self._step.call.target, self._step.answer] >= _SILENCES_PER_TARGET:
            self._finish(unmade(self._step.call, "an earlier call to it got no answer"))
        return self._step

    def _finish(self, attempt: Attempt) -> None:
        if self._is_second_try and attempt.outcome != "no-answer":
            attempt = replace(attempt, follows_a_death=True)
        self._is_second_try = False
        if attempt.handles and self._step and len(self._sources) < _MOST_RESTORED_CALLS:
            self._sources.setdefault(attempt.call.target, self._step)
        try:
            self._step = self._script.send(attempt)
        except StopIteration:
            self._step = None

    def _broke_off(self, start: "_Start", error: EvolutionError) -> None:
        if self._step is None or self._is_restoring:
            return
        has_hung = error.code == "TIMEOUT"
        # A server can die of an earlier call, a moment after it has answered that one.
        may_be_innocent = not has_hung and start.calls_made > 1 and not self._pace.linger
        if may_be_innocent and not self._is_second_try:
            self._is_second_try = True
            return
        call, answer = self._step
        detail = f"the server was still silent after {self._patience:g} s" if has_hung else error.message
        attempt = start.ended(call, error, detail)
        self._hangs += has_hung
        self._silences[call.target, answer] += _SILENCES_PER_TARGET if has_hung or not call.varies else 1
        self._finish(attempt)


def unmade(call: Call, reason: str) -> Attempt:
    return Attempt(call, CallRecord(ListedCall(call.target.name), "unchecked", detail=reason))


class _Start:
    """One sealed process, and what is noted of each call to it."""

    def __init__(self, sealed: SealedServer, server: Server, seal: Seal, linger: float) -> None:
        self.calls_made = 0
        self.is_waiting = False  # for a reply
        self._seal = seal
        self._revision = sealed.revision
        self._late_tools = sealed.late_tools
        self._server = server
        self._linger = linger
        self._samples: Samples | None = None
        self._handles: dict[str, Item] = {}
        self._heartbeats: set[tuple[str, str, str]] = set()
        self._log_position = 0

    def seal(self, launch: Launch) -> Launch:
        if self._server.adjust is not None:
            launch = self._server.adjust(launch)
        assert launch.scratch is not None
        # For what it asks as it starts, which is often a token, or whether its credential is good.
        self._seal.stand_in.answer = FILLED_OBJECT
        self._samples = Samples(launch.scratch, self._server.host.user)
        return self._seal.apply(launch)

    def close(self) -> None:
        if self._samples is not None:
            self._samples.close()

    async def open(self, connection: Connection, started: Started) -> None:
        assert started.child is not None
        launch, spec = started.launch, started.launch.spec
        self._child, self._redactor = started.child, launch.redactor
        self._noter = Noter(launch, self._seal.credentials)
        self._arguments = Arguments(launch.scratch, self._handles)
        self._session, greeting = await greet(connection, self._revision or spec.protocol, spec.client_capabilities)
        listing = await list_contract(self._session, greeting, spec)
        tools = await settled_tools(self._session, listing, Waiting(0, self._late_tools, self._late_tools))
        self._tools: dict[str, Tool] = {tool["name"]: tool for tool in tools}
        self._reader = ReplyReader(era_of(self._session.revision), launch.redactor)

        connection.allow(math.inf)
        self._seal.stand_in.take_traffic()
        await anyio.sleep(self._linger)
        idle = Counter(self._noter.note(request, "").route for request in self._seal.stand_in.take_traffic().requests)
        self._heartbeats = {route for route, times in idle.items() if times > 1}

    async def make(self, step: StagedCall, patience: float) -> Attempt:
        call, connection = step.call, self._session.connection
        if call.target.surface == "tools" and call.target.name not in self._tools:
            return unmade(call, "the sealed server does not list it")
        try:
            arguments = self._arguments.filled(call.arguments)
        except MissingValue as missing:
            return unmade(call, f"no earlier result has the value {missing.reference}")
        self._redactor.learn(self._arguments.secrets)
        assert self._samples is not None
        self._samples.provide(call.key)

        self._seal.stand_in.answer = step.answer
        self._seal.stand_in.take_traffic()
        self._log_position, printed = self._child.log_position, connection.stray.count
        self.calls_made += 1
        connection.allow(patience + self._linger)
        self.is_waiting = True
        reply = await _reply(self._session, call.target, arguments, self._tools)
        self.is_waiting = False
        connection.allow(math.inf)
        tool = self._tools[call.target.name] if call.target.surface == "tools" else {}
        record, breaks_schema = self._reader.record(reply, call.target, tool)

        if self._linger or record.has_failed:
            await anyio.sleep(max(self._linger, _LOG_SECONDS))
        attempt = self._attempt(call, replace(record, prints=connection.stray.count > printed), reply.result or {})
        if attempt.worked and not attempt.requests and reply.result and (handles := handles_in(reply.result)):
            self._handles.setdefault(call_id(call.target.name), {"structuredContent": handles})
            attempt = replace(attempt, handles=handles)
        return replace(attempt, breaks_schema=breaks_schema)

    def ended(self, call: Call, error: EvolutionError, detail: str) -> Attempt:
        """What came of the call during which the conversation broke off."""
        self._child.final_log()
        outcome = OUTCOME_OF_ERROR.get(error.code, "no-answer")
        return self._attempt(call, CallRecord(ListedCall(call.target.name), outcome, detail=detail), {})

    def _attempt(self, call: Call, record: CallRecord, result: Item) -> Attempt:
        traffic = self._seal.stand_in.take_traffic()
        requests: list[Sent] = [self._noter.note(request, call.key) for request in traffic.requests]
        # A long result that worked is about something else, and may well quote an exception.
        detail = record.detail[:_SCANNED_CHARACTERS]
        texts = [detail] if record.has_failed else [t for t in texts_of(result) if len(t) < _SHORT_RESULT]
        # A traceback ends with its cause.
        said = "\n".join([*texts, self._child.log_since(self._log_position)[-_SCANNED_CHARACTERS:]])
        crash = crash_in(said, has_failed=record.has_failed)
        blocked = [f"{each.kind} {each.what}" for each in traffic.blocked]
        if record.has_failed and (denied := _DENIED_WRITE.search(said)):
            blocked.append(f"write {denied[0]}")
        if record.has_failed and _TAKEN_PORT.search(said):
            blocked.append("port that the other server may have taken")
        opening = self._redactor.line(" ".join(texts[:1]))
        return Attempt(
            call,
            replace(record, detail=opening if record.has_failed else self._redactor.line(detail)),
            tuple(request for request in requests if request.route not in self._heartbeats),
            crash=self._redactor.line(crash.words) if crash else "",
            may_be_the_data=bool(crash and crash.may_be_the_data),
            blocked=tuple(map(self._redactor.line, blocked)),
            opening=opening,
        )


async def _reply(session: Session, target: Target, arguments: dict[str, Any], tools: dict[str, Tool]) -> Reply:
    listed = ListedCall(target.name)
    try:
        if target.surface == "tools":
            result = await session.call_tool(target.name, arguments, tools[target.name].get("inputSchema"))
        elif target.surface == "prompts":
            texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in arguments.items()}
            result = await session.get_prompt(target.name, texts)
        else:
            is_template = target.surface == "resourceTemplates"
            result = await session.read_resource(expanded(target.name, arguments) if is_template else target.name)
    except faults.RefusalError as refusal:
        return Reply(listed, arguments, failure="protocol-error", detail=refusal.reason)
    return as_tool_result(Reply(listed, arguments, result), target)
