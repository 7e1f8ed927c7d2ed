"""Choosing what the comment shows before anything is unfolded.

A reviewer should know in five seconds whether to merge, what breaks and what to do. So the comment starts with almost
everything folded, and unfolds one thing at a time, the most useful first, for as long as it stays short.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from driftgate.report.comment import Values

MAX_LINES = 30
MAX_CHARACTERS = 3000
# The names of removed things are free. What stands between them is not, but it may not crowd out everything else.
_MOST_CHARGED_FOR_REMOVALS = 1800
_FEW_BREAKS = 3
_FOLDED_LISTS = ("breaking", "non_breaking", "patch", "inherited", "hazards", "notes")


@dataclass(frozen=True)
class Shown:
    """How many items of each list are unfolded, and with which details."""

    errors: int = 0
    required: int = 0
    breaks: int = 0
    hazards: int = 0
    notes: int = 0
    fixes: bool = False
    several_calls: bool = False
    mentions: bool = False
    witnesses: bool = False
    log: bool = False
    failing_types: bool = False  # the lists that fail the check under a stricter `fail-on`


_STEPS: list[dict[str, Any]] = [
    {"errors": 1},
    {"required": 1},
    {"breaks": 1},
    {"fixes": True},
    {"several_calls": True},
    {"notes": 1},
    {"log": True},
    {"mentions": True},
    {"errors": 2},
    {"required": 2},
    {"breaks": 2},
    {"breaks": 3},
    {"hazards": 1},
    {"failing_types": True},
    {"witnesses": True},
    {"breaks": 4},
    {"breaks": 5},
    {"errors": 3},
    {"hazards": 2},
    {"notes": 2},
    {"notes": 3},
]


def leading_breaks(values: Values) -> list[Values]:
    """The entries that may stand on top. A removal has a line of its own there, unless a call shows it."""
    return [entry for entry in values["breaking"] if entry["call"] or not entry["is_removal"]]


def choose_what_is_shown(values: Values, render: Callable[[Values], str]) -> Shown:
    # Folded entries take no room, so a few of each list measure the same as all of them.
    sample = values | {name: values[name][: MAX_LINES + 1] for name in _FOLDED_LISTS}
    allowance = MAX_CHARACTERS + _free_characters(values["removals"])
    has_many_breaks = len(values["leading_breaks"]) + len(values["removals"]) > _FEW_BREAKS

    shown = Shown()
    for step in _STEPS:
        if "witnesses" in step and has_many_breaks:
            continue  # Five causes are read at a glance, and five causes with their evidence are not.
        candidate = replace(shown, **step)
        lines = unfolded_lines(render(sample | {"shown": candidate}))
        if _height(lines) <= MAX_LINES and len("\n".join(lines)) <= allowance:
            shown = candidate
    return shown


def unfolded_lines(markdown: str) -> list[str]:
    """The lines outside the folds, and each fold's title. No untrusted text starts a line, so none can fake a fold."""
    lines = []
    is_folded = False
    for line in markdown.splitlines():
        if not is_folded:
            lines.append(line)
        if line.startswith("<details>"):
            is_folded = True
        elif line == "</details>":
            is_folded = False
    return lines


def _height(lines: list[str]) -> int:
    return sum(1 + line.count("<br>") for line in lines if line)


def _free_characters(removals: list[Values]) -> int:
    names = sum(removal["name_characters"] for removal in removals)
    whole_lines = sum(len(removal["names"]) for removal in removals)
    return max(names, whole_lines - _MOST_CHARGED_FOR_REMOVALS)
