"""Compiling a pattern: a tree for our automata, and a regress regex for what automata cannot follow."""

from functools import lru_cache

from regress import Regex, RegressError

from driftgate.schema.strings.parser import TooDeepError, parse
from driftgate.schema.strings.python_spelling import as_ecma
from driftgate.schema.strings.query import has_surrogate
from driftgate.schema.strings.scanner import ForeignSyntaxError
from driftgate.schema.strings.syntax import ANYTHING, Inexact, Node, Repeat, approximate, walk

# Stands for a pattern that could not be read: it may match anything, and may backtrack badly.
_UNREAD = Inexact(Repeat(ANYTHING, 0, None), ANYTHING)
# regress overflows its stack, or fills memory, on patterns far beyond these.
_LONGEST_PATTERN = 50_000
_MOST_BRANCHES = 3_000


class Pattern:
    """A valid pattern. `outer` matches every text that it matches, and `inner` only such texts.

    The two differ only where the pattern has something that no automaton can follow, such as a backreference.
    """

    def __init__(self, source: str, regex: Regex, tree: Node) -> None:
        self.source = source  # in ECMA-262
        self.tree = tree
        self.outer = tree
        self.inner = tree
        self._regex = regex
        if any(isinstance(node, Inexact) for node in walk(tree)):
            self.outer = approximate(tree, outer=True)
            self.inner = approximate(tree, outer=False)

    @property
    def is_exact(self) -> bool:
        return self.outer is self.inner

    def backtrack(self, text: str) -> bool:
        """Whether it matches, by regress. That can take exponential time, and cannot be interrupted."""
        return self._regex.find(_without_surrogates(text)) is not None


@lru_cache(maxsize=1024)
def compile_pattern(source: str) -> Pattern | None:
    """The compiled pattern, or None if it is neither ECMA-262 nor a Python spelling that we know."""
    if has_surrogate(source) or _is_too_large(source):
        return None
    try:
        return _compile_ecma(source) or _compile_ecma(as_ecma(source))
    except ForeignSyntaxError:
        return None


def compiles_with_unicode_flag(source: str) -> bool:
    """A pattern that is too large to try is given the benefit of the doubt."""
    return _is_too_large(source) or _regex(_without_surrogates(source), unicode=True) is not None


def _is_too_large(source: str) -> bool:
    return len(source) > _LONGEST_PATTERN or source.count("|") > _MOST_BRANCHES


def _compile_ecma(source: str) -> Pattern | None:
    # JSON Schema asks for the `u` flag. Many real patterns are valid only without it.
    for unicode in (True, False):
        regex = _regex(source, unicode)
        if regex is None:
            continue
        try:
            return Pattern(source, regex, parse(source, unicode))
        except TooDeepError:
            # Without the flag, only our parser could have ruled out another dialect's syntax.
            return Pattern(source, regex, _UNREAD) if unicode else None
        except (ForeignSyntaxError, ValueError):  # ValueError: a count with more digits than int() takes
            return None
    return None


def _regex(source: str, unicode: bool) -> Regex | None:
    try:
        return Regex(source, "u" if unicode else None)
    except RegressError:
        return None


def _without_surrogates(text: str) -> str:
    """regress takes UTF-8 only."""
    if not has_surrogate(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
