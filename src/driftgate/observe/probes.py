"""What is said to one started server: the lists, the views, the calls and the revisions, in that order."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import anyio

from driftgate.client import faults
from driftgate.client.connection import Connection
from driftgate.client.dialogue import Dialogue
from driftgate.client.listing import list_contract
from driftgate.client.negotiation import answers_revision, greet
from driftgate.contract.model import FIRST_STATELESS_REVISION, HANDSHAKE_REVISIONS, REVISIONS, Contract, era_of
from driftgate.errors import EvolutionError, PassedOver
from driftgate.launch.prepare import Launch
from driftgate.launch.process import Child
from driftgate.observe.calls.calling import Caller, read_views
from driftgate.observe.calls.outcomes import records_of
from driftgate.observe.server import Answers, Questions, Visit
from driftgate.text import say

# For a question that a server may ignore, once it has shown that it is up. No start is ever held to this.
_PATIENCE_SECONDS = 2
# A stateless request is left alone for this long, before a handshake follows it to learn whether the server is up.
_HEAD_START_SECONDS = 1


def visit(launch: Launch, child: Child | None, questions: Questions) -> Visit:
    """Raises only if the server cannot be listed. What goes wrong after that is part of what was seen."""
    dialogue = Dialogue(launch, child)
    probe = _Probe(launch, questions)
    has_broken_off = False
    try:
        dialogue.run(probe.run, launch.spec.timeout)
    except EvolutionError as error:
        if probe.listing is None:
            raise
        probe.caller.broke_off(error)
        has_broken_off = True
    assert probe.listing is not None

    if launch.url is not None and not has_broken_off:
        _ask_on_new_connections(dialogue, launch, questions, probe.answers)
    records = records_of(probe.caller.replies, probe.listing, launch.redactor)
    contract = replace(launch.redactor.contract(probe.listing), calls=records)
    return Visit(contract, probe.answers, has_broken_off)


def ask(launch: Launch, child: Child | None, revision: str, *, is_expected: bool) -> Answers:
    """Ask a newly started server for this revision, and then for whatever else the same start can tell."""
    answers = Answers()
    dialogue = Dialogue(launch, child)

    async def job(connection: Connection) -> None:
        if era_of(revision) == "handshake":
            await _ask_fresh(launch, revision, answers, connection)
            await _ask_again(launch, HANDSHAKE_REVISIONS, answers, connection)
        elif is_expected:
            await _ask_fresh(launch, revision, answers, connection)
            answers.greets_after_discovery = await _greets(launch, connection)
        else:
            await _ask_despite_silence(launch, revision, answers, connection)

    with PassedOver(f"an answer about revision {revision}", launch.redactor.error):
        if launch.url is None:
            dialogue.run(job, launch.spec.timeout)
        else:
            _ask_over_http(dialogue, launch, revision, is_expected, answers)
    return answers


def _ask_over_http(dialogue: Dialogue, launch: Launch, revision: str, is_expected: bool, answers: Answers) -> None:
    # A greeting finds the transport first, or the refusal of the wrong one would pass for a no to the revision.
    greeting = partial(greet, pinned=launch.spec.protocol, capabilities=launch.spec.client_capabilities)
    dialogue.run(greeting, launch.spec.timeout)
    questions = Questions(revisions=[revision, *HANDSHAKE_REVISIONS])
    if is_expected:
        questions = replace(questions, expected=[revision])
    _ask_on_new_connections(dialogue, launch, questions, answers)


class _Probe:
    """Keeps what it has learned as it goes, since a call may end the conversation."""

    def __init__(self, launch: Launch, questions: Questions) -> None:
        self._launch = launch
        self._questions = questions
        self.listing: Contract | None = None
        self.caller = Caller(questions.calls, launch)
        self.answers = Answers()

    async def run(self, connection: Connection) -> None:
        launch, questions = self._launch, self._questions
        if questions.discovers_first:
            await _ask_fresh(launch, FIRST_STATELESS_REVISION, self.answers, connection)
        session, greeting = await greet(connection, launch.spec.protocol, launch.spec.client_capabilities)
        if questions.discovers_first and session.is_stateless:
            raise faults.protocol_error(say("The server refused the handshake after a stateless request."))
        if session.revision in REVISIONS and session.is_stateless == (era_of(session.revision) == "stateless"):
            self.answers.fresh[session.revision] = True

        contract = await list_contract(session, greeting, launch.spec)
        views = await read_views(session, contract.tools or (), launch.spec.timeout)
        self.listing = replace(contract, views=views, stdout=connection.stray.openings(launch.redactor))

        await self.caller.make_calls(session, contract.tools or ())
        # This comes last, as each handshake negotiates the connection anew.
        if launch.url is None:
            await _ask_again(launch, questions.revisions, self.answers, connection)


async def _ask_fresh(launch: Launch, revision: str, answers: Answers, connection: Connection) -> None:
    answers.fresh[revision] = await answers_revision(connection, revision, launch.spec.client_capabilities)


async def _greets(launch: Launch, connection: Connection) -> bool:
    try:
        session, _ = await greet(connection, None, launch.spec.client_capabilities)
    except faults.RefusalError:
        return False
    return not session.is_stateless


async def _ask_despite_silence(launch: Launch, revision: str, answers: Answers, connection: Connection) -> None:
    """Some servers never answer a stateless request, and no clock can tell them from one that is slow to start.

    A handshake sent after the request can: a server that answers the later message has read the earlier one.
    """
    is_answered = anyio.Event()

    async def ask_stateless() -> None:
        await _ask_fresh(launch, revision, answers, connection)
        is_answered.set()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(ask_stateless)
        with anyio.move_on_after(_HEAD_START_SECONDS):
            await is_answered.wait()
        if is_answered.is_set() and launch.url is not None:
            return  # over HTTP, nothing is gained by knowing whether a handshake may follow
        greets = await _greets(launch, connection)
        if greets:
            connection.allow(_PATIENCE_SECONDS)
        await is_answered.wait()
    answers.greets_after_discovery = greets


async def _ask_again(launch: Launch, revisions: Sequence[str], answers: Answers, connection: Connection) -> None:
    for revision in revisions:
        if era_of(revision) == "handshake" and revision not in answers.fresh:
            connection.allow(_PATIENCE_SECONDS)
            answers.repeated[revision] = await answers_revision(connection, revision, launch.spec.client_capabilities)


def _ask_on_new_connections(dialogue: Dialogue, launch: Launch, questions: Questions, answers: Answers) -> None:
    for revision in questions.revisions:
        if revision in answers.fresh:
            continue
        job = _ask_fresh
        if era_of(revision) == "stateless" and revision not in questions.expected:
            job = _ask_despite_silence
        with PassedOver(f"an answer about revision {revision}", launch.redactor.error):
            dialogue.run(partial(job, launch, revision, answers), launch.spec.timeout)
