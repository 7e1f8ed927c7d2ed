"""Raw JSON-RPC with a server, over any transport. A typed client would drop and reject fields."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import Any, TypeVar

import anyio

from driftgate.client import faults
from driftgate.client.stdout import StrayText
from driftgate.contract.model import Item
from driftgate.errors import EvolutionError
from driftgate.text import say

T = TypeVar("T")


class Connection(ABC):
    """One conversation with a server. It reports a fault from any task with `fail`, which ends the conversation."""

    has_headers = False

    def __init__(self) -> None:
        self.scope = anyio.CancelScope()
        self.fault: EvolutionError | None = None
        # The method that was last requested.
        self.awaiting = "the connection"
        self.stray = StrayText()
        # What we have declared to the server, and so will answer.
        self.capabilities: Item = {}
        # What the last result had beside it, in its envelope.
        self.beside_result: Item = {}
        # How often the server has said that its tools changed.
        self.announcements = 0

    @abstractmethod
    def opened(self) -> AbstractAsyncContextManager[None]: ...

    @abstractmethod
    async def request(self, method: str, params: Item, headers: dict[str, str]) -> Item:
        """The result. An error in its place is raised as a `RefusalError`."""

    @abstractmethod
    async def notify(self, method: str, headers: dict[str, str]) -> None: ...

    def allow(self, seconds: float) -> None:
        """Move the conversation's deadline to this long from now."""
        self.scope.deadline = anyio.current_time() + seconds

    def fail(self, error: EvolutionError) -> None:
        self.fault = self.fault or error
        self.scope.cancel()

    def explain(self, error: Exception) -> EvolutionError:
        if isinstance(error, EvolutionError):
            return error
        cause = f"{type(error).__name__}: {error}"
        return faults.protocol_error(say("The exchange failed at {}: {}.", self.awaiting, cause))

    def refusal(self, code: int, words: str, data: Any, status: int | None = None) -> faults.RefusalError:
        message = say("The server answered {} with error {}: {}.", self.awaiting, code, words)
        suggestion = say("Check that it has the settings and services that it needs.")
        return faults.RefusalError(message, suggestion, code, status, data, f"{words} ({code})")


Job = Callable[[Connection], Awaitable[T]]


async def converse(connection: Connection, job: Job[T], deadline: float) -> T:
    """Open the connection and run the job. Every failure is an `EvolutionError`, or `TimeoutError` at the deadline."""
    results: list[T] = []
    connection.scope.deadline = deadline
    try:
        with connection.scope:
            async with connection.opened():
                results.append(await job(connection))
    except Exception as error:
        connection.fault = connection.fault or connection.explain(_first_cause(error))
    if results:
        return results[0]
    raise connection.fault or TimeoutError(connection.awaiting)


def _first_cause(error: Exception) -> Exception:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return error
