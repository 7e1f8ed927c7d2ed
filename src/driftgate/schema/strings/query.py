"""The question, its answer, and the cases that need no automaton."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

# The formats that JSON Schema defines.
STANDARD_FORMATS = frozenset(
    {
        *("date", "date-time", "duration", "time"),
        *("email", "idn-email", "hostname", "idn-hostname", "ipv4", "ipv6"),
        *("uri", "uri-reference", "iri", "iri-reference", "uri-template", "uuid"),
        *("json-pointer", "relative-json-pointer", "regex"),
    }
)
# Validators ignore these, but servers built on pydantic or zod refuse a value that does not fit.
FRAMEWORK_FORMATS = frozenset(
    {
        *("uuid1", "uuid2", "uuid3", "uuid4", "uuid5", "uuid6", "uuid7", "uuid8"),
        *("ipvanyaddress", "ipvanynetwork", "ipvanyinterface"),
        *("ipv4network", "ipv4interface", "ipv6network", "ipv6interface"),
        *("base64", "base64url", "json-string", "jwt", "name-email", "file-path", "directory-path"),
        *("multi-host-uri", "fraction"),
    }
)
FORMATS = STANDARD_FORMATS | FRAMEWORK_FORMATS

LONGEST_VALUE = 2_100_000
ALPHANUMERICS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ1234567890"

FormatCheck = Callable[[str, str], bool]  # given a format's name and a text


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

    def is_too_long(self, length: int) -> bool:
        return self.max_length is not None and length > self.max_length


class StringAnswer(NamedTuple):
    """A string that meets the query. Without one, `exhausted` tells a proof that none exists from giving up."""

    value: str | None
    exhausted: bool = False


NONE_EXISTS = StringAnswer(None, exhausted=True)
GAVE_UP = StringAnswer(None, exhausted=False)


def has_surrogate(text: str) -> bool:
    """Whether `text` holds a lone surrogate, which UTF-8 cannot carry."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


def is_candidate(query: StringQuery, text: str) -> bool:
    """Whether `text` can be sent, and meets everything in `query` but its patterns and formats."""
    if len(text) < query.min_length or query.is_too_long(len(text)):
        return False
    return text not in query.excluded and not has_surrogate(text)


def answer_directly(query: StringQuery, hints: Sequence[str]) -> StringAnswer | None:
    """The answer when lengths alone decide it, or None when it takes a search."""
    if query.is_too_long(max(query.min_length, 0)):
        return NONE_EXISTS
    if query.patterns or query.not_patterns or query.formats or query.not_formats:
        return None
    for hint in hints:
        if is_candidate(query, hint):
            return StringAnswer(hint)
    if query.max_length == 0:
        if "" in query.excluded:
            return NONE_EXISTS
        return StringAnswer("")
    if query.min_length > LONGEST_VALUE:
        return GAVE_UP
    stem = "a" * (query.min_length - 1)
    for last in ALPHANUMERICS:
        if stem + last not in query.excluded:
            return StringAnswer(stem + last)
    return None
