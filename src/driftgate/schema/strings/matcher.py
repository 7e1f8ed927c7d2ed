"""Matching patterns without backtracking, wherever an automaton can."""

import sys

from driftgate.schema.budget import Budget
from driftgate.schema.strings.automaton import Automaton
from driftgate.schema.strings.pattern import Pattern, compile_pattern
from driftgate.schema.strings.runs import as_run
from driftgate.schema.strings.syntax import Node, backtracking_bound
from driftgate.schema.strings.work import Meter, TooComplexError

_HARMLESS_BACKTRACKING = 20_000_000
_BACKTRACKS_PER_WORK = 200
_MOST_WORK_PER_MATCH = 400_000
_MOST_KEPT = 100_000


class Matcher:
    """Holds automata, which grow as they are used.

    A grown automaton does less work, so a matcher that draws on a budget must never be shared between schemas.
    """

    def __init__(self, budget: Budget, most_work: int = _MOST_WORK_PER_MATCH) -> None:
        self.meter = Meter(budget)
        self._most_work = most_work
        self._automata: dict[Node, Automaton] = {}

    def automaton(self, tree: Node) -> Automaton:
        if tree not in self._automata:
            self._automata[tree] = Automaton(tree)
            self.meter.spend(self._automata[tree].building_cost)
        return self._automata[tree]

    def decide(self, source: str, text: str) -> bool | None:
        """Whether the pattern matches, or None if it cannot be read or finding out might take too long."""
        pattern = compile_pattern(source)
        if pattern is None:
            return None
        if run := as_run(source):
            return run.allows(len(text)) and self.decide(run.uncounted, text)
        verdict = self._by_automata(pattern, text)
        if verdict is None:
            return self._by_backtracking(pattern, text)
        return verdict

    def _by_automata(self, pattern: Pattern, text: str) -> bool | None:
        try:
            if not self._accepts(pattern.outer, text):
                return False
            if pattern.is_exact or self._accepts(pattern.inner, text):
                return True
        except TooComplexError:
            return None
        return None

    def _accepts(self, tree: Node, text: str) -> bool:
        automaton = self.automaton(tree)
        size_before = automaton.size
        try:
            return automaton.run(text, self.meter, self._most_work)
        finally:
            if automaton.size != size_before:
                self._limit_memory()

    def _by_backtracking(self, pattern: Pattern, text: str) -> bool | None:
        starts = len(text) + 1
        attempts = starts * backtracking_bound(pattern.tree, len(text), _HARMLESS_BACKTRACKING)
        if attempts >= _HARMLESS_BACKTRACKING:
            return None
        self.meter.spend(attempts // _BACKTRACKS_PER_WORK)
        return pattern.backtrack(text)

    def _limit_memory(self) -> None:
        if sum(automaton.size for automaton in self._automata.values()) > _MOST_KEPT:
            self._automata.clear()


# This one has no budget, and what it has seen before changes no answer.
_SHARED = Matcher(Budget(steps=sys.maxsize), most_work=5_000_000)


def matches_at_any_cost(source: str, text: str) -> bool:
    pattern = compile_pattern(source)
    if pattern is None:
        raise ValueError(f"not an ECMA-262 pattern: {source!r}")
    verdict = _SHARED.decide(source, text)
    if verdict is None:
        return pattern.backtrack(text)
    return verdict
