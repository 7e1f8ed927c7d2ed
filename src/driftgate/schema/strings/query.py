"""The question, its answer, and the cases that need no automaton."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

FORMATS = frozenset(
    {
        *("date", "date-time", "duration", "time"),
        *("email", "idn-email", "hostname", "idn-hostname", "ipv4", "ipv6"),
        *("uri", "uri-reference", "iri", "iri-reference", "uri-template", "uuid"),
        *("json-pointer", "relative-json-pointer", "regex"),
    }
)
LONGEST_VALUE = 2_100_000
ALPHANUMERICS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ1234567890"


@dataclass(frozen=True)
class StringQuery:
    """Constraints that one string must meet together. Lengths count code points; patterns are unanchored."""

    min_length: int = 0
    max_length: int | None = None
    patterns: tuple[str, ...] = ()
    not_patterns: tuple[str, ...] = ()
    formats: tuple[str, ...] = ()
    not_formats: tuple[str, ...] = ()
    excluded: frozenset[str] = frozenset()


class StringAnswer(NamedTuple):
    """A string that meets the query. Without one, `exhausted` tells a proof that none exists from giving up."""

    value: str | None
    exhausted: bool


NONE_EXISTS = StringAnswer(None, True)
GAVE_UP = StringAnswer(None, False)


def has_surrogate(text: str) -> bool:
    """Whether `text` holds a lone surrogate, which UTF-8 cannot carry."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


def is_candidate(query: StringQuery, text: str) -> bool:
    """Whether `text` can be sent, and meets everything in `query` but its patterns and formats."""
    too_long = query.max_length is not None and len(text) > query.max_length
    return len(text) >= query.min_length and not too_long and text not in query.excluded and not has_surrogate(text)


def answer_directly(query: StringQuery, hints: Sequence[str]) -> StringAnswer | None:
    """The answer when lengths alone decide it, or None when it takes a search."""
    if query.max_length is not None and query.max_length < max(query.min_length, 0):
        return NONE_EXISTS
    if query.patterns or query.not_patterns or query.formats or query.not_formats:
        return None
    for hint in hints:
        if is_candidate(query, hint):
            return StringAnswer(hint, False)
    if query.max_length == 0:
        return NONE_EXISTS if "" in query.excluded else StringAnswer("", False)
    if query.min_length > LONGEST_VALUE:
        return GAVE_UP
    stem = "a" * (query.min_length - 1)
    for last in ALPHANUMERICS:
        if stem + last not in query.excluded:
            return StringAnswer(stem + last, False)
    return None
