"""What is said to one started server: the lists, the views, the calls and the revisions, in that order."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from driftgate.capture import faults
from driftgate.capture.calling import Caller, read_views
from driftgate.capture.connection import Connection
from driftgate.capture.dialogue import Dialogue
from driftgate.capture.launch import Launch
from driftgate.capture.listing import list_contract
from driftgate.capture.negotiation import answers_revision, greet
from driftgate.capture.outcomes import records_of
from driftgate.capture.process import Child
from driftgate.capture.questions import Answers, Questions, Visit
from driftgate.contract.model import FIRST_STATELESS_REVISION, REVISIONS, Contract, era_of
from driftgate.errors import EvolutionError
from driftgate.text import say

# For a question that a running server may ignore. Silence only means that it is asked again in another way.
_PATIENCE_SECONDS = 2


def visit(launch: Launch, child: Child | None, questions: Questions, began: float) -> Visit:
    """Raises only if the server cannot be listed. What goes wrong after that is part of what was seen."""
    dialogue = Dialogue(launch, child)
    probe = _Probe(launch, questions)
    try:
        dialogue.run(probe.run, launch.spec.timeout)
    except EvolutionError as error:
        if probe.listing is None:
            raise
        probe.caller.broke_off(error)
    assert probe.listing is not None

    if launch.url is not None:
        _ask_on_new_connections(dialogue, launch, questions, probe.answers)
    records = records_of(probe.caller.replies, probe.listing, launch.redactor)
    contract = replace(launch.redactor.contract(probe.listing), calls=records)
    return Visit(contract, probe.answers, seconds_to_list=probe.listed_at - began)


def ask(launch: Launch, child: Child | None, revision: str, others: Sequence[str], seconds: float) -> Answers:
    """Open the conversation with this revision. If it is one of the handshake, go on to ask for the others."""
    answers = Answers()

    async def job(connection: Connection) -> None:
        await _ask_fresh(launch, revision, answers, connection)
        if era_of(revision) == "handshake":
            await _ask_again(launch, others, answers, connection)
        else:
            connection.allow(_PATIENCE_SECONDS)
            session, _ = await greet(connection, None, launch.spec.client_capabilities)
            answers.greets_after_discovery = not session.is_stateless

    with contextlib.suppress(EvolutionError):
        Dialogue(launch, child).run(job, seconds)
    return answers


class _Probe:
    """Keeps what it has learned as it goes, since a call may end the conversation."""

    def __init__(self, launch: Launch, questions: Questions) -> None:
        self._launch = launch
        self._questions = questions
        self.listing: Contract | None = None
        self.listed_at = 0.0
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
        self.listed_at = time.monotonic()
        views = await read_views(session, contract.tools or (), launch.spec.timeout)
        self.listing = replace(contract, views=views, stdout=connection.stray.openings(launch.redactor))

        await self.caller.make_calls(session, contract.tools or ())
        # This comes last, as each handshake negotiates the connection anew.
        if launch.url is None:
            await _ask_again(launch, questions.revisions, self.answers, connection)


async def _ask_fresh(launch: Launch, revision: str, answers: Answers, connection: Connection) -> None:
    answers.fresh[revision] = await answers_revision(connection, revision, launch.spec.client_capabilities)


async def _ask_again(launch: Launch, revisions: Sequence[str], answers: Answers, connection: Connection) -> None:
    for revision in revisions:
        if era_of(revision) == "handshake" and revision not in answers.fresh:
            connection.allow(_PATIENCE_SECONDS)
            answers.repeated[revision] = await answers_revision(connection, revision, launch.spec.client_capabilities)


def _ask_on_new_connections(dialogue: Dialogue, launch: Launch, questions: Questions, answers: Answers) -> None:
    for revision in questions.revisions:
        if revision in answers.fresh:
            continue
        seconds = launch.spec.timeout
        if era_of(revision) == "stateless" and revision not in questions.expected:
            seconds = min(seconds, _PATIENCE_SECONDS)
        with contextlib.suppress(EvolutionError):
            dialogue.run(partial(_ask_fresh, launch, revision, answers), seconds)
