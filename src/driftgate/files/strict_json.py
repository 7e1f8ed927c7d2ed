"""JSON that means one thing: no duplicate key, no number outside JSON, and bounded nesting."""

import json
import math
import re
from typing import Any

from driftgate.sizes import MAX_INTEGER_DIGITS, MAX_NESTING
from driftgate.text import Sentence, say, shorten

_TOKEN = r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|([\[\]{}])|(-?Infinity|NaN|-?\d[\d.eE+-]*+)'


class UnsafeJson(Exception):
    """Text that parses, but not to a value that can be stored and compared faithfully."""

    def __init__(self, problem: Sentence, offset: int = 0, code: str = "JSON_PARSE_ERROR") -> None:
        super().__init__(problem)
        self.problem = problem
        self.offset = offset
        self.code = code


def loads(text: str, *, allow_duplicates: bool = False) -> Any:
    """Raises `json.JSONDecodeError` for bad syntax, and `UnsafeJson` for the rest."""
    try:
        value = (_LAST_KEY_WINS if allow_duplicates else _UNIQUE_KEYS).decode(text)
    except (UnsafeJson, RecursionError):
        raise _locate_fault(text, allow_duplicates) from None
    if _is_too_deep(value):
        raise _locate_fault(text, allow_duplicates)
    return value


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, (dict, list)) else []
    for _ in range(MAX_NESTING):
        if not level:
            return False
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
    return bool(level)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise UnsafeJson(say("a duplicate key"))
    return members


def _float(token: str) -> float:
    number = float(token)
    if not math.isfinite(number):
        raise UnsafeJson(say("{}, which is not a finite number", shorten(token, 40)))
    return number


def _integer(token: str) -> int:
    if len(token) > MAX_INTEGER_DIGITS:
        raise UnsafeJson(say(f"an integer of more than {MAX_INTEGER_DIGITS:,} digits"), code="LIMIT_EXCEEDED")
    return int(token)


_NUMBERS: dict[str, Any] = {"parse_float": _float, "parse_int": _integer, "parse_constant": _float}
_UNIQUE_KEYS = json.JSONDecoder(object_pairs_hook=_object, **_NUMBERS)
_LAST_KEY_WINS = json.JSONDecoder(**_NUMBERS)


def _locate_fault(text: str, allow_duplicates: bool) -> UnsafeJson:
    """The decoder's hooks know no position, so a slower scan finds the first fault again."""
    open_keys: list[set[str]] = []
    too_deep = say(f"more than {MAX_NESTING} levels of nesting")
    for token in re.finditer(_TOKEN, text):
        string, colon, bracket, number = token.groups()
        if colon and open_keys and not allow_duplicates:
            key = json.loads(string)
            if key in open_keys[-1]:
                return UnsafeJson(say("the duplicate key {}", shorten(key, 80)), token.start())
            open_keys[-1].add(key)
        elif bracket in ("[", "{"):
            open_keys.append(set())
            if len(open_keys) > MAX_NESTING:
                return UnsafeJson(too_deep, token.start(), "LIMIT_EXCEEDED")
        elif bracket:
            del open_keys[-1:]
        elif number:
            try:
                (_integer if number.lstrip("-").isdigit() else _float)(number)
            except UnsafeJson as fault:
                return UnsafeJson(fault.problem, token.start(), fault.code)
            except ValueError:
                return UnsafeJson(say("the malformed number {}", shorten(number, 40)), token.start())
    return UnsafeJson(too_deep, code="LIMIT_EXCEEDED")
