"""Questions about strings: does a pattern match, and is there a string that meets a set of constraints?

The regex machinery is imported on first use, because most schemas have no pattern and no format.
"""

from collections.abc import Sequence

from driftgate.schema.budget import Budget
from driftgate.schema.strings.query import (
    FORMATS,
    FRAMEWORK_FORMATS,
    STANDARD_FORMATS,
    FormatCheck,
    StringAnswer,
    StringQuery,
    answer_directly,
)

__all__ = [
    "FORMATS",
    "FRAMEWORK_FORMATS",
    "STANDARD_FORMATS",
    "StringAnswer",
    "StringQuery",
    "compiles_in_javascript",
    "find_string",
    "is_python_spelling",
    "is_valid_pattern",
    "matches",
]


def find_string(
    query: StringQuery, holds: FormatCheck, hints: Sequence[str] = (), budget: Budget | None = None
) -> StringAnswer:
    """Answer `query`, with the first of `hints` that meets it if there is one.

    `holds(format, text)` is the authority on formats. A search is paid for from `budget`, and may raise OutOfBudget.
    """
    answer = answer_directly(query, hints)
    if answer is not None:
        return answer
    from driftgate.schema.strings.solver import solve

    return solve(query, holds, hints, budget or Budget())


def matches(pattern: str, text: str) -> bool:
    """Whether `pattern` matches anywhere in `text`. Raises ValueError for a pattern that cannot be read."""
    from driftgate.schema.strings.matcher import matches_at_any_cost

    return matches_at_any_cost(pattern, text)


def is_valid_pattern(pattern: str) -> bool:
    """Whether we know what `pattern` means: it is ECMA-262, or one of the Python spellings."""
    from driftgate.schema.strings.pattern import compile_pattern

    return compile_pattern(pattern) is not None


def is_python_spelling(pattern: str) -> bool:
    """Whether `pattern` is valid only as Python spells patterns. Validators of JSON Schema may misread it."""
    from driftgate.schema.strings.pattern import compile_pattern

    compiled = compile_pattern(pattern)
    return compiled is not None and compiled.source != pattern


def compiles_in_javascript(pattern: str) -> bool:
    """Whether `new RegExp(pattern, "u")` succeeds. This only parses, so it is quick on any pattern."""
    from driftgate.schema.strings.pattern import compiles_with_unicode_flag

    return compiles_with_unicode_flag(pattern)
