"""Patterns such as `^[a-z]{1,50000}$` are length bounds in disguise. Read as such, they need no counting states."""

import re
from dataclasses import replace
from typing import NamedTuple

from driftgate.schema.strings.query import StringQuery

_RUN = re.compile(
    r"\^(?P<atom>\.|\\[dDwWsS]|\[(?:[^\]\\]|\\.)*\])"
    r"\{(?P<least>[0-9]{1,18})(?:(?P<comma>,)(?P<most>[0-9]{0,18}))?\}\$"
)
_SHORTEST_WORTH_REWRITING = 100


class Repetition(NamedTuple):
    """The pattern matches the texts that `uncounted` matches, if their length is within the bounds."""

    uncounted: str
    least: int
    most: int | None

    def allows(self, length: int) -> bool:
        return self.least <= length and (self.most is None or length <= self.most)


def as_run(source: str) -> Repetition | None:
    match = _RUN.fullmatch(source)
    if not match:
        return None
    least = int(match["least"])
    most: int | None = least
    if match["most"]:
        most = int(match["most"])
    elif match["comma"]:
        most = None
    highest_count = least if most is None else most
    if highest_count < max(least, _SHORTEST_WORTH_REWRITING):
        return None
    return Repetition(f"^{match['atom']}*$", least, most)


def split_by_length(query: StringQuery) -> list[StringQuery]:
    """Queries without runs that together mean the same as `query`, the one with the shortest texts first."""
    starts = _band_starts(query)
    ends: list[int | None] = [following - 1 for following in starts[1:]]
    ends.append(query.max_length)
    parts = []
    for start, end in zip(starts, ends, strict=True):
        patterns = _at_length(query.patterns, start)
        if len(patterns) < len(query.patterns):
            continue  # a required pattern matches no text of these lengths
        not_patterns = _at_length(query.not_patterns, start)
        parts.append(replace(query, min_length=start, max_length=end, patterns=patterns, not_patterns=not_patterns))
    return parts


def _band_starts(query: StringQuery) -> list[int]:
    """The query's least length, and each longer one at which some run begins or ceases to match."""
    starts = {query.min_length}
    for source in (*query.patterns, *query.not_patterns):
        if run := as_run(source):
            starts.add(run.least)
            if run.most is not None:
                starts.add(run.most + 1)
    return sorted(start for start in starts if start >= query.min_length and not query.is_too_long(start))


def _at_length(sources: tuple[str, ...], length: int) -> tuple[str, ...]:
    """The patterns without their counts. A run that cannot match a text of this length is left out."""
    kept = []
    for source in sources:
        run = as_run(source)
        if run is None:
            kept.append(source)
        elif run.allows(length):
            kept.append(run.uncounted)
    return tuple(kept)
