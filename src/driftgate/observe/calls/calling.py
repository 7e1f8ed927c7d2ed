"""The probes that go beyond the lists: making the listed calls, and reading the views that tools name."""

import contextlib
import json
import math
from collections.abc import Sequence
from dataclasses import replace

import anyio

from driftgate import sizes
from driftgate.client import faults
from driftgate.client.negotiation import Session
from driftgate.compare.apps import view_uris
from driftgate.contract.calls import CallOutcome, ListedCall
from driftgate.contract.model import Item, Tool
from driftgate.errors import EvolutionError
from driftgate.launch.prepare import Launch
from driftgate.observe.calls.arguments import Arguments, MissingValue
from driftgate.observe.calls.outcomes import Reply
from driftgate.text import say

MAX_RESULT_BYTES = 10 * 1024 * 1024

# What it means for a call that one of these errors ended the conversation. Any other leaves it with no answer.
OUTCOME_OF_ERROR: dict[str, CallOutcome] = {
    "PROTOCOL_ERROR": "invalid",
    "LIMIT_EXCEEDED": "unchecked",
    "UNAUTHORIZED": "protocol-error",
    "HTTP_ERROR": "protocol-error",
}


class Caller:
    """Makes the calls in order. The replies are kept here, so that they outlast a conversation that breaks off."""

    def __init__(self, calls: Sequence[ListedCall], launch: Launch) -> None:
        self.replies: list[Reply] = []
        self._calls = calls
        self._timeout = launch.spec.timeout
        self._redactor = launch.redactor
        self._results: dict[str, Item] = {}
        self._arguments = Arguments(launch.scratch, self._results)

    async def make_calls(self, session: Session, tools: Sequence[Tool]) -> None:
        schemas = {tool["name"]: tool.get("inputSchema") for tool in tools}
        for call in self._calls:
            session.connection.allow(self._timeout)
            printed = session.connection.stray.count
            reply = await self._make(session, call, schemas.get(call.tool))
            self.replies.append(replace(reply, prints=session.connection.stray.count > printed))

    def broke_off(self, error: EvolutionError) -> None:
        """The error is the outcome of the call that was under way, and the calls after it are not made."""
        remaining = self._calls[len(self.replies) :]
        if not remaining:
            return
        current, *later = remaining
        detail = error.message
        if error.code == "TIMEOUT":
            detail = say(f"the server was still silent after {self._timeout:g} s")
        self.replies.append(Reply(current, {}, failure=OUTCOME_OF_ERROR.get(error.code, "no-answer"), detail=detail))
        for call in later:
            self.replies.append(Reply(call, {}, detail=say("it comes after {}, where the calls ended", current.tool)))

    async def _make(self, session: Session, call: ListedCall, input_schema: object) -> Reply:
        try:
            arguments = self._arguments.filled(call.arguments)
            expected = self._arguments.filled(call.expect)
        except MissingValue as missing:
            return Reply(call, {}, detail=say("no earlier result has the value {}", missing.reference))
        self._redactor.learn(self._arguments.secrets)

        try:
            result = await session.call_tool(call.tool, arguments, input_schema)
        except faults.RefusalError as refusal:
            return Reply(call, arguments, failure="protocol-error", detail=refusal.reason)

        as_sent = json.dumps(result, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
        if len(as_sent) > MAX_RESULT_BYTES:
            limit = sizes.megabytes(MAX_RESULT_BYTES)
            return Reply(call, arguments, detail=say(f"its result is larger than the limit of {limit}"))
        if call.id is not None and not result.get("isError"):
            self._results[call.id] = result
        return Reply(call, arguments, result, expected=expected)


async def read_views(session: Session, tools: Sequence[Tool], seconds: float) -> dict[str, bool]:
    """Whether each view can be read. One need not be in any list, so only a read can show that it is missing."""
    views = {}
    for uri in sorted(view_uris(tools)):
        views[uri] = False
        session.connection.allow(math.inf)
        with anyio.move_on_after(seconds), contextlib.suppress(faults.RefusalError):
            result = await session.read_resource(uri)
            views[uri] = bool(result.get("contents"))
    return views
