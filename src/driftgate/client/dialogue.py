"""Conversations with one running server, over whichever transport reaches it."""

from typing import TypeVar

import anyio

from driftgate.client.connection import Job, converse
from driftgate.client.stdio import StdioConnection
from driftgate.contract.http import Transport
from driftgate.errors import EvolutionError
from driftgate.launch.prepare import Launch
from driftgate.launch.process import Child
from driftgate.text import say

T = TypeVar("T")


class Dialogue:
    """Over HTTP, each job gets a connection of its own. A stdio process has only one, and so takes one job."""

    def __init__(self, launch: Launch, child: Child | None) -> None:
        self._child = child
        self._http = None
        if launch.url is not None:
            # Only HTTP needs the MCP SDK, which takes a second to import.
            from driftgate.client.http import HttpDialogue

            self._http = HttpDialogue(launch.url, launch.headers, child)

    @property
    def transport(self) -> Transport:
        """Of an HTTP server, once a job has found it."""
        assert self._http is not None
        return self._http.transport

    def run(self, job: Job[T], seconds: float) -> T:
        """Every failure is an `EvolutionError`."""
        try:
            return anyio.run(self.talk, job, seconds)
        except TimeoutError as awaited:
            words = f"The server timed out: after {seconds:g} s, driftgate was still waiting for {{}}."
            advice = "Check {} and {}. If the server is only slow, raise {} or move its installation to {}."
            suggestion = say(advice, "command", "url", "timeout", "setup")
            raise EvolutionError("TIMEOUT", say(words, awaited), suggestion=suggestion) from None

    async def talk(self, job: Job[T], seconds: float) -> T:
        deadline = anyio.current_time() + seconds
        if self._http is not None:
            return await self._http.talk(job, deadline)
        assert self._child is not None
        return await converse(StdioConnection(self._child), job, deadline)
