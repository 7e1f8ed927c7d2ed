"""Reaching a server over HTTP: waiting until it listens, and finding which transport it speaks."""

from typing import TypeVar

import anyio

from driftgate.client import faults
from driftgate.client.connection import Job, converse
from driftgate.client.http import SseConnection, StreamableConnection
from driftgate.errors import EvolutionError
from driftgate.launch.prepare import shown_url
from driftgate.launch.process import Child
from driftgate.text import say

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
