"""Sorts what a stdio server writes to stdout into its messages and its stray text."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from driftgate import sizes
from driftgate.client import faults
from driftgate.contract.model import UNENDED_LINE, Item
from driftgate.errors import EvolutionError
from driftgate.files import strict_json
from driftgate.launch.redaction import Redactor
from driftgate.text import say

TOOLS_CHANGED = "notifications/tools/list_changed"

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
    """Yields requests, responses and the one notification that matters here. Lines of text go to `on_stray`."""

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
                if _is_response(message) or "id" in message or message["method"] == TOOLS_CHANGED:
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


_MAX_LINES = 100
_LINE_BYTES = 2_000
_MAX_WORDS = 4
# Anything joined to a digit, a path, a version or an address varies between starts or machines.
_TOKEN = re.compile(r"[\w./\\@<>+-]+")
_WORD = re.compile(r"[A-Z]?[a-z]{1,15}|[A-Z]{2,10}")
_CALENDAR = re.compile("Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|AM|PM")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class StrayText:
    def __init__(self) -> None:
        self.count = 0
        self.hides_a_response = False
        self._lines: list[bytes] = []

    def add(self, line: bytes) -> None:
        self.count += 1
        if len(self._lines) < _MAX_LINES:
            self._lines.append(line[:_LINE_BYTES])

    def openings(self, redactor: Redactor) -> tuple[str, ...]:
        """The first plain words of each line so far: enough to tell a new line, and the same at every start."""
        openings = {_opening(redactor.line(line.decode(errors="replace"))) for line in self._lines}
        if self.hides_a_response:
            openings.add(UNENDED_LINE)
        return tuple(sorted(openings))


def _opening(line: str) -> str:
    tokens = [token.rstrip(".") for token in _TOKEN.findall(_COLOUR.sub("", line))]
    words = [token for token in tokens if _WORD.fullmatch(token) and not _CALENDAR.fullmatch(token)]
    return " ".join([*words[:_MAX_WORDS], "…"])
