"""Patterns such as `^[a-z]{1,50000}$` are length bounds in disguise. Read as such, they need no counting states."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from driftgate.schema.strings.query import StringQuery

_RUN = re.compile(r"\^(\.|\\[dDwWsS]|\[(?:[^\]\\]|\\.)*\])\{([0-9]{1,18})(,?)([0-9]{0,18})\}\$")
_SHORTEST_WORTH_REWRITING = 100


class Run(NamedTuple):
    """The pattern matches the texts that `uncounted` matches, if their length is within the bounds."""

    uncounted: str
    least: int
    most: int | None

    def allows(self, length: int) -> bool:
        return self.least <= length and (self.most is None or length <= self.most)


def as_run(source: str) -> Run | None:
    match = _RUN.fullmatch(source)
    if not match or (match[4] and not match[3]):
        return None
    least = int(match[2])
    most = int(match[4]) if match[4] else None if match[3] else least
    longest = least if most is None else most
    return Run(f"^{match[1]}*$", least, most) if longest >= max(least, _SHORTEST_WORTH_REWRITING) else None


def split_by_length(query: StringQuery) -> Iterator[StringQuery]:
    """Queries without runs that together mean the same as `query`, the one with the shortest texts first."""
    runs = {source: run for source in (*query.patterns, *query.not_patterns) if (run := as_run(source))}
    cuts = {run.least for run in runs.values()} | {run.most + 1 for run in runs.values() if run.most is not None}
    starts = [query.min_length, *sorted(cut for cut in cuts if query.min_length < cut)]
    starts = [start for start in starts if query.max_length is None or start <= query.max_length]
    for start, end in zip(starts, [*(following - 1 for following in starts[1:]), query.max_length], strict=True):
        uncounted = {source: run.uncounted for source, run in runs.items() if run.allows(start)}
        failing = runs.keys() - uncounted.keys()
        if failing.isdisjoint(query.patterns):
            yield replace(
                query,
                min_length=start,
                max_length=end,
                patterns=tuple(uncounted.get(source, source) for source in query.patterns),
                not_patterns=tuple(uncounted.get(each, each) for each in query.not_patterns if each not in failing),
            )
