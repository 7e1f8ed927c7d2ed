"""Find a string that meets a set of constraints, or prove that none exists.

The regex machinery is imported on first use: most schemas have no pattern and no format.
"""

from collections.abc import Callable, Sequence

from driftgate.schema.strings.query import FORMATS, StringAnswer, StringQuery, answer_directly

__all__ = ["FORMATS", "StringAnswer", "StringQuery", "find_string", "is_valid_pattern", "matches"]


def _no_deadline() -> None:
    """The `tick` of a caller that has no time budget."""


def find_string(
    query: StringQuery,
    holds: Callable[[str, str], bool],
    hints: Sequence[str] = (),
    tick: Callable[[], None] = _no_deadline,
) -> StringAnswer:
    """Answer `query`, with the first of `hints` that meets it if there is one.

    `holds(format, text)` is the authority on formats. `tick` is called regularly, and may raise to end the search.
    """
    answer = answer_directly(query, hints)
    if answer is not None:
        return answer
    from driftgate.schema.strings.solver import Solver

    return Solver(query, holds, tick).solve(hints)


def matches(pattern: str, text: str, tick: Callable[[], None] = _no_deadline) -> bool:
    """Whether the ECMA-262 `pattern` matches anywhere in `text`. Raises ValueError for an invalid pattern."""
    from driftgate.schema.strings.pattern import compile_pattern

    compiled = compile_pattern(pattern)
    if compiled is None:
        raise ValueError(f"not an ECMA-262 pattern: {pattern!r}")
    return compiled.matches(text, tick)


def is_valid_pattern(pattern: str) -> bool:
    """Whether `pattern` is ECMA-262, and not another dialect's syntax that ECMA-262 would misread."""
    from driftgate.schema.strings.pattern import compile_pattern

    return compile_pattern(pattern) is not None
