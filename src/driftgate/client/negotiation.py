"""Greeting a server of either era, and addressing it as that era requires."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import anyio

from driftgate.client import faults
from driftgate.client.answers import answer_to, is_declared
from driftgate.client.connection import Connection
from driftgate.compare.clients.messages import refused_in
from driftgate.compare.clients.model import in_words
from driftgate.contract.items import object_at
from driftgate.contract.model import (
    FIRST_STATELESS_REVISION,
    HANDSHAKE_REVISIONS,
    REVISIONS,
    Item,
    RefusedMessage,
    era_of,
)
from driftgate.contract.noise import META_PREFIX
from driftgate.text import literal, say
from driftgate.version import __version__

_CLIENT_INFO = {"name": "driftgate", "version": __version__}
# As in the official clients: how often a request is sent again, and the pauses when the server asks for nothing.
_MAX_INPUT_ROUNDS = 10
_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 0.25


@dataclass(frozen=True)
class Session:
    connection: Connection
    revision: str
    # What each request of the stateless era carries in place of a handshake.
    meta: Item | None
    # What official clients would have refused so far, in the greeting and in the lists.
    refused: list[RefusedMessage] = field(default_factory=list)

    @property
    def is_stateless(self) -> bool:
        return self.meta is not None

    async def request(self, method: str, params: Item, extra_headers: Mapping[str, str] = {}) -> Item:
        headers = {"mcp-protocol-version": self.revision, **extra_headers}
        if self.meta is None:
            return await self.connection.request(method, params, headers)
        return await self.connection.request(method, params | {"_meta": self.meta}, headers | {"mcp-method": method})

    def note_refusals(self, method: str, result: Item) -> None:
        """For the result that has just come."""
        self.refused.extend(entry for entry in self._refused_in(method, result) if entry not in self.refused)

    async def call_tool(self, name: str, arguments: Item, input_schema: object = None) -> Item:
        params = {"name": name, "arguments": arguments}
        return await self._completed("tools/call", params, self._routing_headers(name, input_schema, arguments))

    async def get_prompt(self, name: str, arguments: Item) -> Item:
        return await self._completed("prompts/get", {"name": name, "arguments": arguments}, self._routing_headers(name))

    async def read_resource(self, uri: str) -> Item:
        return await self._completed("resources/read", {"uri": uri}, self._routing_headers(uri))

    async def _completed(self, method: str, params: Item, headers: dict[str, str]) -> Item:
        """A stateless server cannot send a request of its own. It returns `input_required`, and is asked again."""
        result = await self.request(method, params, headers)
        for round_ in range(_MAX_INPUT_ROUNDS):
            questions, state = object_at(result, "inputRequests"), result.get("requestState")
            is_asking = self.is_stateless and result.get("resultType") == "input_required"
            if not is_asking or (not questions and state is None):
                break
            retry = params if state is None else params | {"requestState": state}
            if questions:
                retry = retry | {"inputResponses": {key: self._answer(asked) for key, asked in questions.items()}}
            else:
                await anyio.sleep(min(_FIRST_PAUSE_SECONDS * 2**round_, _LONGEST_PAUSE_SECONDS))
            result = await self.request(method, retry, headers)
        self._refuse_as_clients_do(method, result)
        return result

    def _refused_in(self, method: str, result: Item) -> list[RefusedMessage]:
        response = self.connection.beside_result | {"result": result}
        return refused_in(method, response, "stateless" if self.is_stateless else "handshake")

    def _refuse_as_clients_do(self, method: str, result: Item) -> None:
        """A fault that the listing has too is reported there, and its clients never get this far."""
        known = {entry["at"] for entry in self.refused}
        for entry in self._refused_in(method, result):
            if entry["at"] not in known:
                words = f"the response is refused by {in_words(entry['clients'])}: {{}} is {entry['value']}"
                raise faults.RefusalError(say(words, entry["at"]), say("Fix the server."), faults.INVALID_PARAMS, None)

    def _answer(self, question: Any) -> Item | None:
        method = str(object_at(question).get("method"))
        declared = object_at(self.meta, META_PREFIX + "clientCapabilities")
        if not is_declared(method, declared):
            message = say("The server asks for {}, which the client has not declared.", method)
            advice = say("Ask only clients that declare it, or add it to {}.", "client-capabilities")
            raise faults.RefusalError(message, advice, faults.METHOD_NOT_FOUND, None)
        return answer_to(method, question.get("params"), declared)

    def _routing_headers(self, name: str, input_schema: object = None, arguments: Item | None = None) -> dict[str, str]:
        """A stateless request repeats its name in a header, and so each argument that is marked with `x-mcp-header`."""
        if not self.is_stateless or not self.connection.has_headers:
            return {}
        from mcp.shared import inbound

        try:
            headers = {"mcp-name": inbound.encode_header_value(name)}
            if arguments and inbound.find_invalid_x_mcp_header(input_schema) is None:
                headers |= inbound.mcp_param_headers(inbound.x_mcp_header_map(input_schema), arguments)
        except UnicodeEncodeError:  # a lone surrogate, which no header can carry
            return {}
        return headers


async def greet(connection: Connection, pinned: str | None, capabilities: Item) -> tuple[Session, Item]:
    """The handshake comes first, so that old servers are never probed and a server that drops it is noticed."""
    if pinned is not None and era_of(pinned) == "stateless":
        return await _discover(connection, pinned, capabilities)
    if pinned is not None:
        return await _initialize(connection, pinned, capabilities)
    try:
        return await _initialize(connection, HANDSHAKE_REVISIONS[-1], capabilities)
    except faults.RefusalError as error:
        refusal = error
    if refusal.rpc_code is None and refusal.status != 400:
        raise refusal
    offered = _revisions(refusal.data, "supported")
    if older := [revision for revision in HANDSHAKE_REVISIONS[:-1] if revision in offered]:
        return await _initialize(connection, older[-1], capabilities)
    try:
        return await _discover(connection, REVISIONS[-1], capabilities)
    except faults.RefusalError:
        if refusal.rpc_code in faults.STATELESS_ERRORS:
            raise
        raise refusal from None


async def answers_revision(connection: Connection, revision: str, capabilities: Item) -> bool:
    """Whether the server agrees to this very handshake revision. A failure that is no answer either way is raised."""
    try:
        greeting = await _offer(connection, revision, capabilities)
    except faults.RefusalError as refusal:
        if refusal.is_passing:
            raise
        return False
    return greeting.get("protocolVersion") == revision


def first_request(revision: str, capabilities: Item) -> tuple[Item, dict[str, str]]:
    """The message with which a client of this revision begins, and its HTTP headers."""
    message: Item = {"jsonrpc": "2.0", "id": 1}
    if revision != FIRST_STATELESS_REVISION:
        return message | {"method": "initialize", "params": _handshake_params(revision, capabilities)}, {}
    message |= {"method": "server/discover", "params": {"_meta": _stateless_meta(revision, capabilities)}}
    return message, {"mcp-protocol-version": revision, "mcp-method": "server/discover"}


def _handshake_params(revision: str, capabilities: Item) -> Item:
    return {"protocolVersion": revision, "capabilities": capabilities, "clientInfo": _CLIENT_INFO}


def _stateless_meta(revision: str, capabilities: Item) -> Item:
    identity = {"protocolVersion": revision, "clientInfo": _CLIENT_INFO, "clientCapabilities": capabilities}
    return {META_PREFIX + key: value for key, value in identity.items()}


async def _offer(connection: Connection, revision: str, capabilities: Item) -> Item:
    connection.capabilities = capabilities
    return await connection.request("initialize", _handshake_params(revision, capabilities), {})


async def _initialize(connection: Connection, revision: str, capabilities: Item) -> tuple[Session, Item]:
    greeting = await _offer(connection, revision, capabilities)
    answered = greeting.get("protocolVersion")
    if not (isinstance(answered, str) and answered and answered.isascii() and answered.isprintable()):
        raise faults.protocol_error(say("The server's answer to {} has no valid {}.", "initialize", "protocolVersion"))
    session = Session(connection, answered, None)
    session.note_refusals("initialize", greeting)
    await connection.notify("notifications/initialized", {"mcp-protocol-version": answered})
    return session, greeting


async def _discover(connection: Connection, revision: str, capabilities: Item) -> tuple[Session, Item]:
    session = Session(connection, revision, _stateless_meta(revision, capabilities))
    greeting = await session.request("server/discover", {})
    if revision not in (offered := _revisions(greeting, "supportedVersions")):
        message = say("The server does not offer the revision {}: it lists {}.", revision, literal(offered))
        raise faults.RefusalError(message, say("Correct {}, or upgrade driftgate.", "protocol"), -32022, None)
    session.note_refusals("server/discover", greeting)
    return session, greeting


def _revisions(parent: Any, key: str) -> list[Any]:
    offered = parent.get(key) if isinstance(parent, dict) else None
    return offered if isinstance(offered, list) else []
