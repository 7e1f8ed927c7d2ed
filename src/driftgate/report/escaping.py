"""Putting untrusted text into Markdown.

Backslashes and entities do not stop GitHub from turning text into mentions and links. Only code does.
"""

import re

from driftgate.text import Sentence, shorten, visible

_SPAN_CHARACTERS = 700
_ACTIVE_IN_OUR_WORDS = re.compile(r"([\\`*_\[\]<>|])")


def code(text: str) -> str:
    """A code span that nothing inside can end, on one line."""
    text = visible(shorten(text, _SPAN_CHARACTERS)) or " "
    fence = "`" * (_longest_backticks(text) + 1)
    padding = " " if text[0] in "` " or text[-1] in "` " else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def prose(text: str) -> str:
    """Our words as text and the rest as code. A plain string is untrusted throughout."""
    if not isinstance(text, Sentence):
        return code(text)
    pieces = []
    pending = None
    # Two spans with nothing between them would run their backticks together.
    for part, is_untrusted in (*text.parts, ("", False)):
        if is_untrusted:
            pending = (pending or "") + part
            continue
        pieces += [] if pending is None else [code(pending)]
        pieces.append(_ACTIVE_IN_OUR_WORDS.sub(r"\\\1", part))
        pending = None
    return "".join(pieces)


def block(log: str) -> str:
    """A fenced block. The bar keeps a line from starting like a workflow command when the report is printed."""
    lines = [f"| {visible(line.expandtabs())}" for line in log.splitlines()]
    fence = "`" * max(3, _longest_backticks(log) + 1)
    return "\n".join([f"{fence}text", *lines, fence])


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)
