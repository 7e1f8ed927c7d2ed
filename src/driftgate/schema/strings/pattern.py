"""Compile patterns, and match them without backtracking wherever an automaton can."""

from collections.abc import Callable
from functools import lru_cache

from regress import Regex, RegressError

from driftgate.schema.strings.automaton import Automaton
from driftgate.schema.strings.derivatives import TooComplexError
from driftgate.schema.strings.parser import ForeignSyntaxError, TooDeepError, parse
from driftgate.schema.strings.query import has_surrogate
from driftgate.schema.strings.runs import Run, as_run
from driftgate.schema.strings.syntax import ANYTHING, Inexact, Node, Repeat, approximate, backtracking_bound, walk

_HARMLESS_BACKTRACKING = 20_000_000
_MOST_WORK_TO_DECIDE = 400_000
_MOST_WORK_TO_MATCH = 5_000_000
_MOST_KEPT = 100_000
# Stands for a pattern that could not be read: it may match anything, and may backtrack badly.
_UNREAD = Inexact(Repeat(ANYTHING, 0, None), ANYTHING)

_automata: dict[Node, Automaton] = {}


class Pattern:
    """A valid pattern. Its outer automaton accepts every text that it matches, and its inner one only such texts."""

    def __init__(self, regex: Regex, tree: Node, run: Run | None = None) -> None:
        self._run = run
        self._regex = regex
        self._tree = tree
        self._exact = not any(isinstance(node, Inexact) for node in walk(tree))
        self._outer = tree if self._exact else approximate(tree, outer=True)
        self._inner = tree if self._exact else approximate(tree, outer=False)

    def automaton(self, outer: bool) -> Automaton:
        tree = self._outer if outer else self._inner
        if tree not in _automata:
            _automata[tree] = Automaton(tree)
        return _automata[tree]

    def matches(self, text: str, tick: Callable[[], None]) -> bool:
        verdict = self.decide(text, tick, _MOST_WORK_TO_MATCH)
        return self._backtrack(text) if verdict is None else verdict

    def decide(self, text: str, tick: Callable[[], None], most_work: int = _MOST_WORK_TO_DECIDE) -> bool | None:
        """Whether the pattern matches, or None where finding out might take too long."""
        if self._run and (uncounted := compile_pattern(self._run.uncounted)):
            return self._run.allows(len(text)) and uncounted.decide(text, tick, most_work)
        automaton = self.automaton(outer=True)
        size_before = automaton.size
        try:
            if not automaton.run(text, tick, most_work):
                return False
            if self._exact or self.automaton(outer=False).run(text, tick, most_work):
                return True
        except TooComplexError:
            pass
        finally:
            if automaton.size != size_before:
                trim_automata()
        attempts = backtracking_bound(self._tree, len(text), _HARMLESS_BACKTRACKING) * (len(text) + 1)
        return self._backtrack(text) if attempts < _HARMLESS_BACKTRACKING else None

    def _backtrack(self, text: str) -> bool:
        if has_surrogate(text):
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return self._regex.find(text) is not None


def trim_automata() -> None:
    """Drop the cached automata once they hold too much memory."""
    if sum(automaton.size + len(automaton.boundaries) for automaton in _automata.values()) > _MOST_KEPT:
        _automata.clear()


@lru_cache(maxsize=1024)
def compile_pattern(source: str) -> Pattern | None:
    """The compiled pattern, or None if it is invalid."""
    if has_surrogate(source):
        return None
    for flags in ("u", None):
        try:
            regex = Regex(source, flags)
        except RegressError:
            continue
        try:
            return Pattern(regex, parse(source, unicode=flags == "u"), as_run(source))
        except TooDeepError:
            return Pattern(regex, _UNREAD) if flags else None
        except (ForeignSyntaxError, ValueError):  # ValueError: a count with more digits than int() takes
            return None
    return None
