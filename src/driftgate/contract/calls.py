"""The calls that a maintainer lists, and what came of each."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from driftgate.contract.shapes import ResultShape
from driftgate.text import Sentence, say

CallOutcome = Literal[
    "worked",
    "tool-error",
    "content-error",
    "protocol-error",
    "unexpected",
    "invalid",
    "no-answer",
    "unstable",
    "unchecked",
]
# The ways in which a server says no to a call. Which one it uses depends on its SDK and its habits.
REFUSALS: tuple[CallOutcome, ...] = ("tool-error", "content-error", "protocol-error")

OUTCOME_WORDS: dict[CallOutcome, str] = {
    "worked": "worked",
    "tool-error": "tool error",
    "content-error": "an error as content",  # it reads as an error, and has no `isError`
    "protocol-error": "protocol error",
    "unexpected": "not the expected result",
    "invalid": "invalid result",  # an official client would throw
    "no-answer": "no answer",
    "unstable": "a different outcome in each of two runs",
    "unchecked": "not checked",  # it was not made, or its result was past a limit
}

# The keys that lead to a value inside a call's arguments. "*" stands for any index of an array.
ArgumentPath = tuple[str, ...]


@dataclass(frozen=True)
class ListedCall:
    """A call as it is written in the config, with nothing expanded."""

    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str | None = None  # lets a later call use a value of this one's result
    expect: Any = None  # text that its result must contain, or a part of its JSON


# How a place in a result is filled: in every item that has the place, or else how it falls short in some.
Filling = Literal["filled", "null", "empty", "missing"]


@dataclass(frozen=True)
class Place:
    steps: tuple[str, ...]  # as in a finding's path: a part of the result, and then the keys below it
    filling: Filling


@dataclass(frozen=True)
class LiveResult:
    """What one run showed of a result beyond its shape. It depends on the day's data, so no baseline holds it."""

    places: tuple[Place, ...] = ()
    error_shape: ResultShape | None = None  # of a result that reads as an error


@dataclass(frozen=True)
class CallRecord:
    call: ListedCall
    outcome: CallOutcome
    shape: ResultShape | None = None  # of a call that worked
    # Of a call that the server refused: the arguments that the tool's own `inputSchema` rejects or misses.
    rejected: frozenset[ArgumentPath] = frozenset()
    prints: bool = False  # it wrote text to a stdio server's stdout
    # What went wrong, in words. It may quote the server, so no baseline holds it.
    detail: str = field(default="", compare=False)
    # An older driftgate recorded an error that came as content as "worked". Such a record may be of one.
    may_be_an_error: bool = False
    live: LiveResult | None = field(default=None, compare=False)  # where this run got a valid result

    @property
    def has_failed(self) -> bool:
        return self.outcome not in ("worked", "unstable", "unchecked")

    def in_words(self) -> Sentence:
        words = say(OUTCOME_WORDS[self.outcome])
        if self.detail:
            return say("{}: {}", words, self.detail)
        return words


class CallKey(NamedTuple):
    """Tells a call from the others of its list, and finds the same call in another list."""

    tool: str
    arguments: str  # as JSON
    repeat: int  # how many equal calls come before it


def call_keys(calls: Iterable[ListedCall]) -> list[CallKey]:
    keys = []
    seen: Counter[tuple[str, str]] = Counter()
    for call in calls:
        arguments = json.dumps(call.arguments, sort_keys=True)
        keys.append(CallKey(call.tool, arguments, seen[call.tool, arguments]))
        seen[call.tool, arguments] += 1
    return keys


def by_key(records: Iterable[CallRecord] | None) -> dict[CallKey, CallRecord]:
    records = list(records or ())
    return dict(zip(call_keys(record.call for record in records), records, strict=True))


def numbers_by_tool(records: Iterable[CallRecord]) -> list[int]:
    """Each call's number among those to its tool, from 0. A finding's path names a call by it."""
    numbers = []
    seen: Counter[str] = Counter()
    for record in records:
        numbers.append(seen[record.call.tool])
        seen[record.call.tool] += 1
    return numbers


def calls_of(records: Iterable[CallRecord] | None) -> list[ListedCall]:
    return [record.call for record in records or ()]


def is_same_list(left: Iterable[ListedCall], right: Iterable[ListedCall]) -> bool:
    """Compared as JSON, since Python takes `true` for 1."""
    return _as_text(left) == _as_text(right)


def _as_text(calls: Iterable[ListedCall]) -> str:
    return json.dumps([vars(call) for call in calls], sort_keys=True)
