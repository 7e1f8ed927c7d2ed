"""JSON that means one thing: no duplicate key, no number outside JSON, and bounded nesting."""

import json
import math
from collections import Counter
from typing import Any

from driftgate.errors import ErrorCode
from driftgate.sizes import MAX_INTEGER_DIGITS, MAX_NESTING
from driftgate.text import Sentence, say, shorten


class UnsafeJson(Exception):
    """Text that parses, but not to a value that can be stored and compared faithfully."""

    def __init__(self, problem: Sentence, code: ErrorCode = "JSON_PARSE_ERROR") -> None:
        super().__init__(problem)
        self.problem = problem
        self.code = code


def loads(text: str, *, allow_duplicates: bool = False) -> Any:
    """Raises `json.JSONDecodeError` for bad syntax, and `UnsafeJson` for the rest."""
    decoder = _LAST_KEY_WINS if allow_duplicates else _UNIQUE_KEYS
    too_deep = UnsafeJson(say(f"more than {MAX_NESTING} levels of nesting"), code="LIMIT_EXCEEDED")
    try:
        value = decoder.decode(text)
    except RecursionError:
        raise too_deep from None
    if _is_too_deep(value):
        raise too_deep
    return value


def _is_too_deep(value: Any) -> bool:
    level = _containers([value])
    for _ in range(MAX_NESTING):
        if not level:
            return False
        children: list[Any] = []
        for container in level:
            children += container.values() if isinstance(container, dict) else container
        level = _containers(children)
    return bool(level)


def _containers(values: list[Any]) -> list[Any]:
    return [value for value in values if isinstance(value, (dict, list))]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        repeated, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise UnsafeJson(say("the duplicate key {}", shorten(repeated, 80)))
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
