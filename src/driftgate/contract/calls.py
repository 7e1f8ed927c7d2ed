"""The calls that a maintainer lists, and what came of each."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from driftgate.contract.shapes import ResultShape
from driftgate.text import Sentence, say

CallOutcome = Literal["worked", "tool-error", "protocol-error", "invalid", "no-answer", "unstable", "unchecked"]

OUTCOME_WORDS: dict[CallOutcome, str] = {
    "worked": "worked",
    "tool-error": "tool error",
    "protocol-error": "protocol error",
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

    @property
    def has_failed(self) -> bool:
        return self.outcome in ("tool-error", "protocol-error", "invalid", "no-answer")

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
    left, right = list(left), list(right)
    return call_keys(left) == call_keys(right) and [call.id for call in left] == [call.id for call in right]
