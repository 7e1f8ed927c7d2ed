"""Raw JSON-RPC over any transport, through the SDK's dispatcher. Its typed client would drop and reject fields."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any, TypeVar

import anyio
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import MCPError
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher

from driftgate.capture import faults
from driftgate.capture.stray import StrayText
from driftgate.contract.model import Item
from driftgate.errors import EvolutionError
from driftgate.text import say

T = TypeVar("T")

# Without a handler, the SDK's tracebacks would go to our stderr.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class Transport:
    """One way to reach a server. It reports a fault from any task with `fail`, which ends the conversation."""

    def __init__(self) -> None:
        self.scope = anyio.CancelScope()
        self.fault: EvolutionError | None = None
        # The method that was last requested.
        self.awaiting = "the connection"
        self.stray = StrayText()

    def open(self) -> AbstractAsyncContextManager[tuple[Any, Any]]:
        raise NotImplementedError

    def fail(self, error: EvolutionError) -> None:
        self.fault = self.fault or error
        self.scope.cancel()

    def checked(self, result: Item) -> Item:
        return result

    def explain(self, error: Exception) -> EvolutionError:
        if isinstance(error, EvolutionError):
            return error
        if isinstance(error, MCPError):
            return self.refusal(error, None)
        cause = f"{type(error).__name__}: {error}"
        return faults.protocol_error(say("The exchange failed at {}: {}.", self.awaiting, cause))

    def refusal(self, error: MCPError, status: int | None) -> faults.RefusalError:
        message = say("The server answered {} with error {}: {}.", self.awaiting, error.code, error.message)
        suggestion = say("Check that it has the settings and services that it needs.")
        return faults.RefusalError(
            message, suggestion, error.code, status, error.data, f"{error.message} ({error.code})"
        )


class Connection:
    def __init__(self, transport: Transport, dispatcher: JSONRPCDispatcher[Any]) -> None:
        self._transport = transport
        self._dispatcher = dispatcher
        self.stray = transport.stray

    def allow(self, seconds: float) -> None:
        """Move the conversation's deadline to this long from now."""
        self._transport.scope.deadline = anyio.current_time() + seconds

    async def request(self, method: str, params: Item, headers: dict[str, str]) -> Item:
        self._transport.awaiting = method
        options: CallOptions = {"headers": headers, "cancel_on_abandon": False}
        try:
            return self._transport.checked(await self._dispatcher.send_raw_request(method, params, options))
        except MCPError as error:
            raise self._transport.explain(error) from None

    async def notify(self, method: str, headers: dict[str, str]) -> None:
        await self._dispatcher.notify(method, None, {"headers": headers})


async def converse(transport: Transport, job: Callable[[Connection], Awaitable[T]], deadline: float) -> T:
    """Run the job on a fresh connection. Every failure is an `EvolutionError`, or `TimeoutError` at the deadline."""
    results: list[T] = []

    async def on_unreadable(error: Exception) -> None:
        transport.fail(transport.explain(error))

    transport.scope.deadline = deadline
    try:
        with transport.scope:
            async with transport.open() as (incoming, outgoing), anyio.create_task_group() as tasks:
                dispatcher: JSONRPCDispatcher[Any] = JSONRPCDispatcher(
                    incoming, outgoing, on_stream_exception=on_unreadable
                )
                await tasks.start(dispatcher.run, _answer, _ignore)
                results.append(await job(Connection(transport, dispatcher)))
                tasks.cancel_scope.cancel()
    except Exception as error:
        transport.fault = transport.fault or transport.explain(_first_cause(error))
    if results:
        return results[0]
    raise transport.fault or TimeoutError(transport.awaiting)


def _first_cause(error: Exception) -> Exception:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return error


async def _answer(_context: object, method: str, _params: Mapping[str, Any] | None) -> Item:
    """A server may wait for these before it lists anything."""
    if method == "ping":
        return {}
    if method == "roots/list":
        return {"roots": []}
    raise MCPError(faults.METHOD_NOT_FOUND, "Method not found")


async def _ignore(_context: object, _method: str, _params: Mapping[str, Any] | None) -> None:
    return None
