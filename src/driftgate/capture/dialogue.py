"""Conversations with one running server, over whichever transport reaches it."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio

from driftgate.capture import faults
from driftgate.capture.connection import Connection, converse
from driftgate.capture.http import SseTransport, StreamableTransport
from driftgate.capture.launch import Launch, shown_url
from driftgate.capture.process import Child
from driftgate.capture.stdio import StdioTransport
from driftgate.errors import EvolutionError
from driftgate.text import say

T = TypeVar("T")
Job = Callable[[Connection], Awaitable[T]]

_MAYBE_SSE = (400, 404, 405)
_STILL_STARTING = (502, 503, 504)
_RETRY_SECONDS = 0.05


class Dialogue:
    """Over HTTP, each job gets a connection of its own. A stdio process has only one, and so takes one job."""

    def __init__(self, launch: Launch, child: Child | None) -> None:
        self._launch = launch
        self._child = child
        self._known_transport: type[StreamableTransport | SseTransport] | None = None

    def run(self, job: Job[T], seconds: float) -> T:
        """Every failure is an `EvolutionError`."""
        try:
            return anyio.run(self._talk, job, seconds)
        except TimeoutError as awaited:
            words = f"The server timed out: after {seconds:g} s, driftgate was still waiting for {{}}."
            advice = "Check {} and {}. If the server is only slow, raise {} or move its installation to {}."
            suggestion = say(advice, "command", "url", "timeout", "setup")
            raise EvolutionError("TIMEOUT", say(words, awaited), suggestion=suggestion) from None

    async def _talk(self, job: Job[T], seconds: float) -> T:
        deadline = anyio.current_time() + seconds
        url = self._launch.url
        if url is None:
            assert self._child is not None
            return await converse(StdioTransport(self._child), job, deadline)
        if self._known_transport is not None:
            return await converse(self._known_transport(url, self._launch.headers), job, deadline)
        return await self._over_http(url, job, deadline)

    async def _over_http(self, url: str, job: Job[T], deadline: float) -> T:
        """Tries again for as long as a server that we started is not listening yet."""
        while True:
            self._known_transport = StreamableTransport
            transport = StreamableTransport(url, self._launch.headers)
            try:
                return await converse(transport, job, deadline)
            except TimeoutError:
                if transport.is_established:
                    raise
                raise TimeoutError(shown_url(url)) from None
            except EvolutionError as error:
                if transport.is_established:
                    raise
                if isinstance(error, faults.RefusalError) and error.status in _MAYBE_SSE:
                    return await self._over_sse(url, job, deadline, error)
                if self._child is None or not _may_be_starting(error):
                    raise
                _refuse_if_failed(self._child, url)
            await anyio.sleep(_RETRY_SECONDS)

    async def _over_sse(self, url: str, job: Job[T], deadline: float, refusal: faults.RefusalError) -> T:
        """When this is no SSE server either, the first refusal is the one that explains the failure."""
        if refusal.rpc_code in faults.STATELESS_ERRORS:
            raise refusal
        self._known_transport = SseTransport
        transport = SseTransport(url, self._launch.headers)
        try:
            return await converse(transport, job, deadline)
        except (EvolutionError, TimeoutError) as error:
            if transport.is_established or getattr(error, "code", None) == "UNAUTHORIZED":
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
