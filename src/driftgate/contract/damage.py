"""Checking the JSON of a baseline or a snapshot, which anybody may have edited."""

from collections.abc import Collection
from typing import Any, TypeVar

from driftgate.text import Sentence, literal, say, shorten

T = TypeVar("T")


class Damage(Exception):
    def __init__(self, problem: Sentence) -> None:
        super().__init__(problem)
        self.problem = problem


def expect(value: Any, kind: type[T], place: str) -> T:
    if not isinstance(value, kind):
        raise _unexpected(value, place)
    return value


def one_of(value: Any, choices: Collection[str], place: str) -> Any:
    if expect(value, str, place) not in choices:
        raise _unexpected(value, place)
    return value


def texts(value: Any, place: str) -> list[str]:
    return [expect(item, str, place) for item in expect(value, list, place)]


def members(value: Any, keys: Collection[str], place: str) -> dict[str, Any]:
    """An object that has no keys but these."""
    found = expect(value, dict, place)
    for key in found:
        if key not in keys:
            raise Damage(say("{} has the unknown key {}", shorten(place, 120), shorten(key, 80)))
    return found


def _unexpected(value: Any, place: str) -> Damage:
    return Damage(say("{} cannot be {}", shorten(place, 120), literal(value, 40)))
