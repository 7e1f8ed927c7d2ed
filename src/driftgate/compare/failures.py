"""Telling whether two failures are the same one."""

import re

_PATH = re.compile(r"[^\s'\"(]*[/\\]")
_SERVER_ERROR = re.compile(r"\b5\d\d\b")
# An id, a time, a port or a line number. A status such as 404 is kept.
_WORD_WITH_DIGITS = re.compile(r"(?<!\w)(?!4\d\d\b)[\w.:-]*\d[\w.:-]*")
_CALENDAR = re.compile(r"\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|AM|PM)\b")
_GIST_CHARACTERS = 200


def gist(message: str) -> str:
    """The message without what differs between runs and machines."""
    message = _SERVER_ERROR.sub("server error", _PATH.sub("", message[: 5 * _GIST_CHARACTERS]))
    return " ".join(_WORD_WITH_DIGITS.sub("#", _CALENDAR.sub("#", message)).lower().split())[:_GIST_CHARACTERS]
