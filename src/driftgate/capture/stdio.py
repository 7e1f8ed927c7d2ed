"""The stdio transport, on pipes of our own: the SDK's sets no limits and does not notice an exit."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from driftgate import sizes
from driftgate.capture import faults
from driftgate.capture.connection import Transport
from driftgate.capture.framing import Framer
from driftgate.capture.process import Child
from driftgate.contract.model import Item
from driftgate.errors import EvolutionError
from driftgate.text import say

_GREETINGS = ("initialize", "server/discover")
# An id that no request has, so that the response is dropped.
_UNREQUESTED = "unrequested"
# An exit and the end of stdout come in either order, and a grandchild can keep stdout open for ever.
_SETTLE_SECONDS = 0.5


class StdioTransport(Transport):
    def __init__(self, child: Child) -> None:
        super().__init__()
        self._child = child
        self._chunks: asyncio.Queue[bytes] = asyncio.Queue()
        self._received = 0
        self._unanswered: list[Any] = []  # the ids of our requests, oldest first

    @asynccontextmanager
    async def open(self) -> AsyncIterator[tuple[Any, Any]]:
        deliver, incoming = anyio.create_memory_object_stream[SessionMessage]()
        outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
        with deliver, incoming, outgoing, to_send:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._write, to_send)
                tasks.start_soon(self._read, deliver)
                yield incoming, outgoing
                tasks.cancel_scope.cancel()

    async def _write(self, messages: ObjectReceiveStream[SessionMessage]) -> None:
        async for envelope in messages:
            message = envelope.message.model_dump(by_alias=True, exclude_unset=True)
            if "method" in message and "id" in message:
                self._unanswered.append(message["id"])
            self._child.send(json.dumps(message).encode() + b"\n")

    async def _read(self, deliver: ObjectSendStream[SessionMessage]) -> None:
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
                try:
                    await deliver.send(self._envelope(message))
                except anyio.BrokenResourceError:
                    return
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

    def _envelope(self, message: Item) -> SessionMessage:
        if "method" not in message:
            message = self._mended_response(message)
            self._unanswered = [number for number in self._unanswered if str(number) != str(message["id"])]
        try:
            return SessionMessage(jsonrpc_message_adapter.validate_python(message))
        except ValueError:
            problem = say("The server's answer to {} is not valid JSON-RPC: {}.", self.awaiting, json.dumps(message))
            raise faults.protocol_error(problem) from None

    def _mended_response(self, response: Item) -> Item:
        # Some servers send both a result and an error, one of them null.
        response = {key: value for key, value in response.items() if value is not None}
        if "error" in response:
            response.pop("result", None)
        if "id" in response:
            return response
        if "error" not in response:
            return response | {"id": _UNREQUESTED, "result": {}}
        # After the greeting, an error with no id may be about our notification instead.
        if self.awaiting in _GREETINGS and self._unanswered:
            return response | {"id": self._unanswered[0]}
        return response | {"id": _UNREQUESTED}

    def _gone(self) -> EvolutionError:
        ending = say("closed its stdout")
        if self._child.exited.is_set():
            ending = self._child.ending()
        return EvolutionError(
            "SERVER_EXITED",
            say("The server {} before it answered {}.", ending, self.awaiting),
            suggestion=say("Check that the command serves MCP on stdio, and that it has what it needs to start."),
        )
