"""A conversation on a child's own pipes.

The SDK's transport sets no limits and does not notice an exit. Importing it also takes longer than most servers' start.
"""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count

import anyio

from driftgate import sizes
from driftgate.client import faults
from driftgate.client.answers import answer_to
from driftgate.client.connection import Connection
from driftgate.client.stdout import Framer
from driftgate.contract.items import object_at, without
from driftgate.contract.model import Item
from driftgate.errors import EvolutionError
from driftgate.launch.process import Child
from driftgate.text import say

_ERROR_CODE = re.compile(r"-?[0-9]+")
_GREETINGS = ("initialize", "server/discover")
# An exit and the end of stdout come in either order, and a grandchild can keep stdout open for ever.
_SETTLE_SECONDS = 0.5


class StdioConnection(Connection):
    def __init__(self, child: Child) -> None:
        super().__init__()
        self._child = child
        self._chunks: asyncio.Queue[bytes] = asyncio.Queue()
        self._received = 0
        self._ids = count(1)
        # Our requests by their ids, oldest first. The ids are text, since some servers send a number back as that.
        self._unanswered: dict[str, asyncio.Future[Item]] = {}

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._read)
            yield
            tasks.cancel_scope.cancel()

    async def request(self, method: str, params: Item, headers: dict[str, str]) -> Item:
        self.awaiting = method
        number = next(self._ids)
        answered = self._unanswered[str(number)] = asyncio.get_running_loop().create_future()
        self._send({"id": number, "method": method, "params": params})

        response = await answered
        if response.get("error") is not None:
            error = response["error"]
            raise self.refusal(int(error["code"]), error["message"], error.get("data"))
        self.beside_result = without(response, "result")
        return object_at(response, "result")

    async def notify(self, method: str, headers: dict[str, str]) -> None:
        self._send({"method": method})

    def _send(self, message: Item) -> None:
        self._child.send(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def _read(self) -> None:
        loop = asyncio.get_running_loop()
        self._child.read_output(lambda chunk: self._enqueue(loop, chunk))
        framer = Framer(self._on_stray)
        chunk = None
        consumed = 0
        while chunk != b"":
            chunk = await self._next_chunk()
            # Not what the pipe's thread has received, or which limit is met first would depend on timing.
            consumed += len(chunk)
            if consumed > sizes.MAX_BYTES:
                raise faults.too_many_bytes()
            for message in framer.feed(chunk):
                self.stray.hides_a_response = framer.has_mended_a_response
                self._receive(message)
                # Whoever waited for it goes on before more is read, so a later line counts for a later request.
                await anyio.sleep(0)
        with anyio.move_on_after(_SETTLE_SECONDS):
            while not self._child.exited.is_set():
                await anyio.sleep(0.005)
        # A last response may still be on its way to the task that asked for it.
        await anyio.sleep(0.02)
        raise self._gone()

    def _on_stray(self, line: bytes) -> None:
        self.stray.add(line)
        self._child.add_to_log(b"[stdout] " + line + b"\n")

    def _enqueue(self, loop: asyncio.AbstractEventLoop, chunk: bytes) -> bool:
        self._received += len(chunk)
        try:
            loop.call_soon_threadsafe(self._chunks.put_nowait, chunk)
        except RuntimeError:
            return False
        return self._received <= sizes.MAX_BYTES

    async def _next_chunk(self) -> bytes:
        while True:
            had_exited = self._child.exited.is_set()
            with anyio.move_on_after(_SETTLE_SECONDS):
                return await self._chunks.get()
            if had_exited and self._chunks.empty():
                return b""

    def _receive(self, message: Item) -> None:
        if "method" in message and "id" not in message:
            self.announcements += 1
            return
        if "method" in message:
            self._answer(message)
            return
        # Some servers send both a result and an error, one of them null.
        response = {key: value for key, value in message.items() if value is not None}
        if not _is_valid(response):
            problem = say("The server's answer to {} is not valid JSON-RPC: {}.", self.awaiting, json.dumps(response))
            raise faults.protocol_error(problem)
        answered = self._unanswered.pop(self._id_answered_by(response), None)
        if answered is not None and not answered.cancelled():
            answered.set_result(message)

    def _answer(self, request: Item) -> None:
        result = answer_to(str(request["method"]), request.get("params"), self.capabilities)
        if result is not None:
            self._send({"id": request["id"], "result": result})
        else:
            self._send({"id": request["id"], "error": {"code": faults.METHOD_NOT_FOUND, "message": "Method not found"}})

    def _id_answered_by(self, response: Item) -> str:
        if "id" in response:
            return str(response["id"])
        # After the greeting, an error with no id may be about our notification instead.
        if "error" in response and self.awaiting in _GREETINGS:
            return next(iter(self._unanswered), "")
        return ""

    def _gone(self) -> EvolutionError:
        has_exited = self._child.exited.is_set()
        ending = self._child.ending() if has_exited else say("closed its stdout")
        error = EvolutionError(
            "SERVER_EXITED",
            say("The server {} before it answered {}.", ending, self.awaiting),
            suggestion=say("Check that the command serves MCP on stdio, and that it has what it needs to start."),
        )
        error.server_lives_on = not has_exited
        return error


def _is_valid(response: Item) -> bool:
    if response.get("jsonrpc") != "2.0":
        return False
    if "error" in response:
        error = object_at(response, "error")
        return isinstance(error.get("message"), str) and _ERROR_CODE.fullmatch(str(error.get("code"))) is not None
    # With no id it answers nothing, and is only dropped.
    return "id" not in response or isinstance(response.get("result"), dict)
