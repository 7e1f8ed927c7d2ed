"""Messages that keep our own words apart from the untrusted values inside them."""

import json
import re
import unicodedata
from typing import Any

_PLAIN_ASCII = re.compile(r"[ -~]*")
_HIDDEN_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp"})
# Letters and marks by category, yet drawn as nothing: fillers, joiners and variation selectors.
_BLANK_GLYPHS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0e\uffa0\U000e0100-\U000e01ef]"
)


class Sentence(str):
    """A plain string that also knows which of its parts came from a server or a pull request.

    `parts` holds `(text, is_untrusted)` pairs. A renderer treats any other string as untrusted throughout.
    """

    parts: tuple[tuple[str, bool], ...]

    def __new__(cls, parts: tuple[tuple[str, bool], ...]) -> "Sentence":
        sentence = super().__new__(cls, "".join(text for text, _ in parts))
        sentence.parts = parts
        return sentence

    def __reduce__(self) -> tuple[Any, ...]:
        return Sentence, (self.parts,)


def say(template: str, *values: object) -> Sentence:
    """Fill each `{}` of our own template with an untrusted value, or with another sentence."""
    first, *rest = template.split("{}")
    parts = [(first, False)]
    for value, words in zip(values, rest, strict=True):
        parts.extend(value.parts if isinstance(value, Sentence) else [(visible(str(value)), True)])
        parts.append((words, False))
    return Sentence(tuple(part for part in parts if part[0] or part[1]))


# Text that is pasted from a web page often holds these, and they look like any other space.
NO_BREAK_SPACE = "\u00a0"
RETYPE_THE_SPACE = say("Replace each no-break space (U+00A0) with a plain space.")


def listing(values: list[Any], limit: int = 6) -> Sentence:
    """The values as "a, b and c", with a count in place of those past the limit."""
    shown = values[:limit]
    slots = ["{}"] * len(shown) + ([f"{len(values) - limit} more"] if len(values) > limit else [])
    return say(" and ".join([", ".join(slots[:-1]), slots[-1]]) if len(slots) > 1 else "".join(slots), *shown)


def visible(text: str, keep: str = "") -> str:
    """Spell out control, invisible and bidirectional characters as escapes, except those in `keep`."""
    text = inert(text)
    if _PLAIN_ASCII.fullmatch(text):
        return text
    return "".join(_escape(char) if char not in keep and _is_hidden(char) else char for char in text)


def inert(text: str) -> str:
    """The Actions runner obeys `##[command]` anywhere in a line of output. The escape is also valid in JSON."""
    return text.replace("##[", "#\\u0023[")


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def literal(value: object, limit: int = 80) -> str:
    """A JSON value as a person would type it, cut to the limit."""
    return shorten(json.dumps(value, ensure_ascii=False), limit)


def _is_hidden(char: str) -> bool:
    return unicodedata.category(char) in _HIDDEN_CATEGORIES or _BLANK_GLYPHS.match(char) is not None


def _escape(char: str) -> str:
    named = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
    return named.get(char) or (f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}")
