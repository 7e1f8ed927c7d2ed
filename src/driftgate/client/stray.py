"""What a stdio server prints to stdout besides its messages."""

import re

from driftgate.contract.model import UNENDED_LINE
from driftgate.launch.redaction import Redactor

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
