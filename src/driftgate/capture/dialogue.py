"""One conversation with one server, over whichever transport reaches it."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio

from driftgate.capture import faults
from driftgate.capture.connection import Connection, converse
from driftgate.capture.http import SseTransport, StreamableTransport
from driftgate.capture.launch import Launch, shown_url
from driftgate.capture.listing import list_contract
from driftgate.capture.negotiation import greet
from driftgate.capture.process import Child
from driftgate.capture.stdio import StdioTransport
from driftgate.contract.model import Contract, era_of
from driftgate.errors import EvolutionError
from driftgate.text import say

T = TypeVar("T")
Job = Callable[[Connection], Awaitable[T]]

_MAYBE_SSE = (400, 404, 405)
_STILL_STARTING = (502, 503, 504)
_RETRY_SECONDS = 0.05


def list_server(launch: Launch, child: Child | None) -> Contract:
    return anyio.run(_talk, launch, child, lambda connection: list_contract(connection, launch.spec))


def revision_answered(launch: Launch, child: Child | None, revision: str) -> str | None:
    """The revision of the same era that the server answers, if there is one."""

    async def probe(connection: Connection) -> str:
        session, _ = await greet(connection, revision, launch.spec.client_capabilities)
        return session.revision

    with contextlib.suppress(EvolutionError):
        answered = anyio.run(_talk, launch, child, probe)
        return answered if era_of(answered) == era_of(revision) else None
    return None


async def _talk(launch: Launch, child: Child | None, job: Job[T]) -> T:
    deadline = anyio.current_time() + launch.spec.timeout
    try:
        if launch.url is not None:
            return await _over_http(launch, launch.url, child, job, deadline)
        assert child is not None
        return await converse(StdioTransport(child), job, deadline)
    except TimeoutError as error:
        raise EvolutionError(
            "TIMEOUT",
            say(f"The server timed out: after {launch.spec.timeout:g} s, driftgate was still waiting for {{}}.", error),
            suggestion=say(
                "Check {} and {}. If the server is only slow, raise {} or move its installation to {}.",
                *("command", "url", "timeout", "setup"),
            ),
        ) from None


async def _over_http(launch: Launch, url: str, child: Child | None, job: Job[T], deadline: float) -> T:
    while True:
        transport = StreamableTransport(url, launch.headers)
        try:
            return await converse(transport, job, deadline)
        except TimeoutError:
            if transport.is_established:
                raise
            raise TimeoutError(shown_url(url)) from None
        except EvolutionError as error:
            if transport.is_established:
                raise
            status = error.status if isinstance(error, faults.RefusalError) else None
            if isinstance(error, faults.RefusalError) and status in _MAYBE_SSE:
                return await _over_sse(SseTransport(url, launch.headers), job, deadline, error)
            if child is None or not (error.code == "CONNECTION_FAILED" or status in _STILL_STARTING):
                raise
        # A command that exits cleanly may have left the server running in the background.
        if child.status:
            message = say("The server {} before it answered on {}.", child.ending(), shown_url(url))
            raise EvolutionError("SERVER_EXITED", message, suggestion=say("Check that it has what it needs to start."))
        await anyio.sleep(_RETRY_SECONDS)


async def _over_sse(transport: SseTransport, job: Job[T], deadline: float, refusal: faults.RefusalError) -> T:
    """When this is no SSE server either, the first refusal is the one that explains the failure."""
    if refusal.rpc_code in faults.STATELESS_ERRORS:
        raise refusal
    try:
        return await converse(transport, job, deadline)
    except (EvolutionError, TimeoutError) as error:
        if transport.is_established or getattr(error, "code", None) == "UNAUTHORIZED":
            raise
        raise refusal from None
