"""Streamable HTTP and the older SSE, on the SDK's transports, and finding which of them a server speaks."""

import json
import logging
import re
from abc import abstractmethod
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any, TypeVar

import anyio
import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp.types import JSONRPCError

from driftgate.client import faults
from driftgate.client.answers import answer_to
from driftgate.client.connection import Connection, Job, converse
from driftgate.client.http_client import WatchfulClient
from driftgate.client.stdout import parse_message
from driftgate.contract.http import Transport
from driftgate.contract.items import object_at, without
from driftgate.contract.model import Item
from driftgate.errors import EvolutionError
from driftgate.launch.prepare import shown_url
from driftgate.launch.process import Child
from driftgate.text import say

_SDK_PARSE_FAILURE = re.compile(r"validation errors? for union\[JSONRPCRequest")


# Without a handler, the SDK's tracebacks would go to our stderr.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class HttpConnection(Connection):
    has_headers = True
    _dispatcher: JSONRPCDispatcher[Any]  # once it is open

    def __init__(self, url: str, headers: dict[str, str]) -> None:
        super().__init__()
        self._url = url
        self._headers = headers
        self._last_answer: httpx2.Response | None = None
        # Whether anything has answered as an MCP server would.
        self.is_established = False

    @abstractmethod
    def _streams(self) -> AbstractAsyncContextManager[tuple[Any, Any]]: ...

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        async with self._streams() as (incoming, outgoing), anyio.create_task_group() as tasks:
            self._dispatcher = JSONRPCDispatcher(incoming, outgoing, on_stream_exception=self._on_unreadable)
            await tasks.start(self._dispatcher.run, self._answer, _ignore)
            yield
            tasks.cancel_scope.cancel()

    async def request(self, method: str, params: Item, headers: dict[str, str]) -> Item:
        self.awaiting = method
        options: CallOptions = {"headers": headers, "cancel_on_abandon": False}
        try:
            result = await self._dispatcher.send_raw_request(method, params, options)
        except MCPError as error:
            raise self.explain(error) from None
        self.is_established = True
        # The SDK's parser lets through numbers and depths that a baseline cannot hold.
        parse_message(json.dumps({"result": result}))
        return result

    async def notify(self, method: str, headers: dict[str, str]) -> None:
        await self._dispatcher.notify(method, None, {"headers": headers})

    async def _answer(self, _context: object, method: str, params: Mapping[str, Any] | None) -> Item:
        result = answer_to(method, params, self.capabilities)
        if result is None:
            raise MCPError(faults.METHOD_NOT_FOUND, "Method not found")
        return result

    async def _on_unreadable(self, error: Exception) -> None:
        self.fail(self.explain(error))

    def explain(self, error: Exception) -> EvolutionError:
        if _SDK_PARSE_FAILURE.search(str(error)):
            return self._unreadable(error)
        if isinstance(error, httpx2.HTTPStatusError):
            return self._http_refusal(error.response)
        if isinstance(error, httpx2.ProxyError):
            message = say("The proxy refused the connection to {}: {}.", shown_url(self._url), error)
            suggestion = say("Check {}, or name the server's host in {}.", "HTTPS_PROXY", "NO_PROXY")
            return EvolutionError("INVALID_ENVIRONMENT", message, suggestion=suggestion)
        if isinstance(error, httpx2.TransportError | ConnectionClosedError):
            message = say("The connection to {} failed: {}.", shown_url(self._url), str(error) or type(error).__name__)
            suggestion = say("Check the URL, and that the server is running.")
            return EvolutionError("CONNECTION_FAILED", message, suggestion=suggestion)
        if not isinstance(error, MCPError):
            return super().explain(error)
        if self._last_answer is None:
            return self.refusal(error.code, error.message, error.data)
        if _is_from_mcp(self._last_answer):
            return self.refusal(error.code, error.message, error.data, self._last_answer.status_code)
        return self._http_refusal(self._last_answer)

    def _unreadable(self, error: Exception) -> EvolutionError:
        """The SDK's text quotes a clipped piece of the message, and redaction cannot find half a secret."""
        fault = say("JSON-RPC")
        if syntax := re.search(r"Invalid JSON: (.*?) \[type=", str(error)):
            fault = say("JSON: {}", syntax[1])
        return faults.protocol_error(say("The server's answer to {} is not valid {}.", self.awaiting, fault))

    def _client(self, **_sdk_defaults: Any) -> WatchfulClient:
        return WatchfulClient(self._url, self._headers, self._observe, self.fail, self._note_envelope)

    def _note_envelope(self, data: bytes) -> None:
        """The SDK's parser drops the members that it does not know, and other clients refuse them."""
        with suppress(ValueError, RecursionError):
            message = object_at(json.loads(data))
            if "result" in message:
                self.beside_result = without(message, "result")

    def _observe(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            # The request that follows a redirect has its body only as a stream.
            if json.loads(response.request.read()).keys() >= {"id", "method"}:
                self._last_answer = response
            if response.status_code in (401, 403):
                self.fail(self._http_refusal(response))

    def _http_refusal(self, response: httpx2.Response) -> EvolutionError:
        status = response.status_code
        answer = f"HTTP {status} {response.reason_phrase}".strip()
        message = say(f"{{}} answered {{}} with {answer}", shown_url(self._url), self.awaiting)
        if status in (401, 403):
            suggestion = say("Give a valid credential in {}, such as {}.", "headers", "Authorization: Bearer ${TOKEN}")
            return EvolutionError("UNAUTHORIZED", say("{}.", message), suggestion=suggestion)
        suggestion = say("Check that the URL is the server's MCP endpoint, which often ends in {}.", "/mcp")
        if response.next_request is not None:
            suggestion = say(
                "It redirects to {}. Use that URL if it is right.", shown_url(str(response.next_request.url))
            )
        elif response.is_success:
            message = say("{} and the content type {}", message, response.headers.get("content-type", "none"))
        elif status == 429 or status >= 500:
            suggestion = say("Check the server's own log, or try again later.")
        return faults.RefusalError(say("{}.", message), suggestion, None, status)


class StreamableConnection(HttpConnection):
    @asynccontextmanager
    async def _streams(self) -> AsyncIterator[tuple[Any, Any]]:
        async with (
            self._client() as client,
            streamable_http_client(self._url, http_client=client, max_sse_event_size=None) as streams,
        ):
            yield streams


class SseConnection(HttpConnection):
    @asynccontextmanager
    async def _streams(self) -> AsyncIterator[tuple[Any, Any]]:
        factory: Any = self._client
        async with sse_client(self._url, httpx_client_factory=factory, max_sse_event_size=None) as streams:
            self.is_established = True
            yield streams

    def _observe(self, response: httpx2.Response) -> None:
        """The SDK only logs a refused POST, and would wait for its answer for ever."""
        if response.request.method == "POST" and response.is_error:
            self.fail(self._http_refusal(response))


async def _ignore(_context: object, _method: str, _params: Mapping[str, Any] | None) -> None:
    return None


def _is_from_mcp(response: httpx2.Response) -> bool:
    if response.is_error:
        return _is_rpc_error(response)
    return response.is_success and not _is_page(response)


def _is_rpc_error(response: httpx2.Response) -> bool:
    """Otherwise the SDK made the error up from the status, and a 404 would pass for an unknown method."""
    try:
        JSONRPCError.model_validate_json(response.content)
    except ValueError:
        return False
    return response.headers.get("content-type", "").lower().startswith("application/json")


def _is_page(response: httpx2.Response) -> bool:
    return not response.headers.get("content-type", "").lower().startswith(("application/json", "text/event-stream"))


T = TypeVar("T")


_MAYBE_SSE = (400, 404, 405)
_STILL_STARTING = (502, 503, 504)
_RETRY_SECONDS = 0.05


class HttpDialogue:
    def __init__(self, url: str, headers: dict[str, str], child: Child | None) -> None:
        self._url = url
        self._headers = headers
        self._child = child
        self._known_kind: type[StreamableConnection | SseConnection] | None = None

    @property
    def transport(self) -> Transport:
        return "sse" if self._known_kind is SseConnection else "streamable"

    async def talk(self, job: Job[T], deadline: float) -> T:
        if self._known_kind is None:
            return await self._first_talk(job, deadline)
        return await converse(self._known_kind(self._url, self._headers), job, deadline)

    async def _first_talk(self, job: Job[T], deadline: float) -> T:
        """Tries again for as long as a server that we started is not listening yet."""
        while True:
            self._known_kind = StreamableConnection
            connection = StreamableConnection(self._url, self._headers)
            try:
                return await converse(connection, job, deadline)
            except TimeoutError:
                if connection.is_established:
                    raise
                raise TimeoutError(shown_url(self._url)) from None
            except EvolutionError as error:
                if connection.is_established:
                    raise
                if isinstance(error, faults.RefusalError) and error.status in _MAYBE_SSE:
                    return await self._over_sse(job, deadline, error)
                if self._child is None or not _may_be_starting(error):
                    raise
                _refuse_if_failed(self._child, self._url)
            await anyio.sleep(_RETRY_SECONDS)

    async def _over_sse(self, job: Job[T], deadline: float, refusal: faults.RefusalError) -> T:
        """When this is no SSE server either, the first refusal is the one that explains the failure."""
        if refusal.rpc_code in faults.STATELESS_ERRORS:
            raise refusal
        self._known_kind = SseConnection
        connection = SseConnection(self._url, self._headers)
        try:
            return await converse(connection, job, deadline)
        except (EvolutionError, TimeoutError) as error:
            if connection.is_established or getattr(error, "code", None) == "UNAUTHORIZED":
                raise
            raise refusal from None


def _may_be_starting(error: EvolutionError) -> bool:
    if isinstance(error, faults.RefusalError):
        return error.status in _STILL_STARTING
    return error.code == "CONNECTION_FAILED"


def _refuse_if_failed(child: Child, url: str) -> None:
    # A command that exits cleanly may have left the server running in the background.
    if child.status:
        message = say("The server {} before it answered on {}.", child.ending(), shown_url(url))
        raise EvolutionError("SERVER_EXITED", message, suggestion=say("Check that it has what it needs to start."))
