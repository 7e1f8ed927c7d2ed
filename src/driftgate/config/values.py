"""Reading single values of a config, with errors that name the file, the key and what was expected."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from driftgate.errors import EvolutionError
from driftgate.files import strict_json
from driftgate.files.documents import Unquoted
from driftgate.text import NO_BREAK_SPACE, RETYPE_THE_SPACE, Sentence, listing, literal, say

MAX_SECONDS = 24 * 60 * 60
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
# JSON's spelling only. YAML would also read 007, 12:30 and 0x1F as numbers, and `no` as false, which nobody expects.
_JSON_SCALAR = re.compile(r"true|True|TRUE|false|False|FALSE|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")


class Value(NamedTuple):
    raw: Any
    key: str
    source: str

    def error(self, problem: Sentence, suggestion: Sentence) -> EvolutionError:
        message = say("In {}, {} {}.", self.source, self.key or say("the top level"), problem)
        return EvolutionError("INVALID_CONFIG", message, path=self.source, suggestion=suggestion)

    def unexpected(self, expected: str) -> EvolutionError:
        return self.error(say("cannot be {}", literal(self.raw, 60)), say(f"Make it {expected}."))

    def unknown(self, name: str, noun: str, known: Collection[str]) -> EvolutionError:
        return self.error(say(f"has the unknown {noun} {{}}", name), nearest(name, known))

    def text(self) -> str:
        if isinstance(self.raw, dict | list) or self.raw is None:
            raise self.unexpected("text")
        return str(self.raw) if isinstance(self.raw, str) else literal(self.raw)

    def as_json(self) -> Any:
        """The config's scalars are all text. What is sent to a server needs its JSON type."""
        if isinstance(self.raw, dict):
            return {name: member.as_json() for name, member in self.members().items()}
        if isinstance(self.raw, list):
            return [item.as_json() for item in self.items()]
        if not isinstance(self.raw, Unquoted) or not _JSON_SCALAR.fullmatch(self.raw):
            return None if self.raw is None else self.text()
        try:
            return strict_json.loads(self.raw.lower())
        except strict_json.UnsafeJson:
            raise self.unexpected("a smaller number, or text in quotes") from None

    def boolean(self) -> bool:
        if str(self.raw).lower() not in _BOOLEANS:
            raise self.unexpected("true or false")
        return _BOOLEANS[str(self.raw).lower()]

    def number(self, least: float, most: float) -> float:
        try:
            if least <= (number := float(self.text())) <= most:
                return number
        except ValueError:
            pass
        raise self.unexpected(f"a number from {least:g} to {most:g}")

    def seconds(self) -> float:
        return self.number(0.01, MAX_SECONDS)

    def choice(self, known: Collection[str]) -> str:
        if self.text() not in known:
            raise self.error(say("cannot be {}", self.text()), nearest(self.text(), known))
        return self.text()

    def texts(self) -> tuple[str, ...]:
        items = self.raw if isinstance(self.raw, list) else [self.raw]
        return tuple(self._replace(raw=item).text() for item in items)

    def items(self) -> list["Value"]:
        if not isinstance(self.raw, list):
            raise self.unexpected("a list")
        return [Value(raw, f"{self.key}[{index}]", self.source) for index, raw in enumerate(self.raw)]

    def members(self) -> dict[str, "Value"]:
        if not isinstance(self.raw, dict):
            raise self.unexpected("a mapping of names to values")
        prefix = f"{self.key}." if self.key else ""
        return {str(name): Value(raw, f"{prefix}{name}", self.source) for name, raw in self.raw.items()}


def nearest(name: str, known: Collection[str]) -> Sentence:
    from difflib import get_close_matches

    if NO_BREAK_SPACE in name:
        return RETYPE_THE_SPACE
    if close := get_close_matches(name.lower().replace("_", "-"), known, n=1, cutoff=0.6):
        return say("Did you mean {}?", close[0])
    closest = get_close_matches(name, known, n=len(known) or 1, cutoff=0)
    return say("The valid ones, nearest first, are {}.", listing(closest, 12))
