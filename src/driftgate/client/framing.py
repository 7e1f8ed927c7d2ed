"""Picks a server's messages out of everything that it writes to stdout."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from driftgate import sizes
from driftgate.client import faults
from driftgate.contract.model import Item
from driftgate.errors import EvolutionError
from driftgate.files import strict_json
from driftgate.text import say

_MESSAGE_START = re.compile(rb'\{\s*"(?:jsonrpc|id|result|error)"\s*:')


def parse_message(text: str) -> Any:
    """As in every client, the last of two equal keys wins."""
    try:
        return strict_json.loads(text, allow_duplicates=True)
    except strict_json.UnsafeJson as fault:
        message = say("The server sent a message with {}.", fault.problem)
        code = fault.code if fault.code == "LIMIT_EXCEEDED" else "PROTOCOL_ERROR"
        raise EvolutionError(code, message, suggestion=say("Fix the server: clients cannot read this.")) from None


class Framer:
    """Yields requests and responses. Notifications are dropped, and other lines go to `on_stray`."""

    def __init__(self, on_stray: Callable[[bytes], object]) -> None:
        self._on_stray = on_stray
        self._partial = bytearray()
        self._lines = 0
        self._has_responded = False
        self.has_mended_a_response = False

    def feed(self, chunk: bytes) -> Iterator[Item]:
        """An empty chunk ends the output, and with it the last line."""
        *line_ends, rest = (chunk or b"\n").split(b"\n")
        for end in line_ends:
            line = bytes(self._partial + end)
            self._partial.clear()
            self._lines += 1
            if self._lines > sizes.MAX_LINES:
                raise faults.over_limit(f"{sizes.MAX_LINES:,} lines")
            for message in self._messages(line.removeprefix(codecs.BOM_UTF8).strip()):
                self._has_responded = self._has_responded or _is_response(message)
                if _is_response(message) or "id" in message:
                    yield message
        self._partial += rest

    def _messages(self, line: bytes) -> list[Item]:
        messages: list[Item] = []
        stray = line
        if b'"jsonrpc"' in line:
            start = _MESSAGE_START.search(line)
            prefix = line[: start.start()] if start else line
            if line.startswith(b"{") or prefix.strip() == b"[":
                messages = _whole_line(line)
                prefix = b""
            elif start and not self._has_responded:
                messages = _after_a_banner(line[start.start() :])
                self.has_mended_a_response = bool(messages)
            if messages:
                stray = prefix
        if stray:
            self._on_stray(stray)
        return messages


def _after_a_banner(rest: bytes) -> list[Item]:
    """A banner with no line end runs into the first response."""
    try:
        return [message for message in _whole_line(rest) if _is_response(message)]
    except EvolutionError:
        return []


def _whole_line(line: bytes) -> list[Item]:
    try:
        value = parse_message(line.decode())
    except UnicodeDecodeError:
        raise faults.bad_utf8() from None
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')} at character {error.pos}"
        raise faults.protocol_error(say("The server sent a message that is not valid JSON: {}.", problem)) from None
    batch = value if isinstance(value, list) else [value]
    return [message for message in batch if isinstance(message, dict) and "jsonrpc" in message]


def _is_response(message: Item) -> bool:
    return "method" not in message
