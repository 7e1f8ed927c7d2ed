"""Putting untrusted text into Markdown.

Backslashes and entities do not stop GitHub from turning text into mentions and links. Only code does. Inside a
`<summary>` not even that works, so the template puts nothing there but our own words and numbers.
"""

import re
from itertools import groupby

from driftgate.text import Sentence, shorten, visible

_SPAN_CHARACTERS = 700
_ACTIVE_IN_OUR_WORDS = re.compile(r"([\\`*_\[\]<>|])")


def code(text: str, limit: int = _SPAN_CHARACTERS) -> str:
    """A code span that nothing inside can end, on one line."""
    text = visible(shorten(text, limit)) or " "
    fence = "`" * (_longest_backticks(text) + 1)
    if text[0] in "` " or text[-1] in "` ":
        text = f" {text} "
    return f"{fence}{text}{fence}"


def prose(text: str | None, limit: int = _SPAN_CHARACTERS) -> str:
    """Our words as text and the rest as code. A plain string is untrusted throughout."""
    if text is None:
        return ""
    if not isinstance(text, Sentence):
        return code(text, limit)

    pieces = []
    # Neighbouring values share a span, since two spans would run their backticks together.
    for is_untrusted, parts in groupby(text.parts, key=_is_untrusted):
        run = "".join(part for part, _ in parts)
        if is_untrusted:
            pieces.append(code(run, limit))
        else:
            pieces.append(_ACTIVE_IN_OUR_WORDS.sub(r"\\\1", run))
    return "".join(pieces)


def block(log: str) -> str:
    """A process's output. The bar keeps a line from starting like a workflow command when the report is printed."""
    return fenced([f"| {line.expandtabs()}" for line in log.splitlines()], "text")


def fenced(lines: list[str], language: str) -> str:
    """A fenced block that nothing inside can end. Each line must start with words of ours."""
    text = "\n".join(visible(line) for line in lines)
    fence = "`" * max(3, _longest_backticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _is_untrusted(part: tuple[str, bool]) -> bool:
    _, is_untrusted = part
    return is_untrusted


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)
