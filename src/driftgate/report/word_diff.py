"""The words that changed in a description, with a little of what surrounds them."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from driftgate.text import shorten, visible

_CONTEXT_WORDS = 5
_RUN_CHARACTERS = 600
_MAX_RUNS = 40
_MAX_WORDS = 3000  # matching is quadratic
_LONG_TEXT_WORDS = 300
# Only ASCII white space separates words, so that an exotic space shows up as a change.
_WORD = re.compile(r"[^ \t\r\n]+")


class Passage(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


def word_diff(old: str, new: str) -> list[Passage]:
    before, after = _WORD.findall(old), _WORD.findall(new)
    if before == after:
        return []
    runs = [Passage(run.kind, visible(shorten(run.text, _RUN_CHARACTERS))) for run in _runs(before, after)]
    if len(runs) > _MAX_RUNS:
        runs[_MAX_RUNS:] = [Passage("same", "… (the JSON report has the rest)")]
    return runs


def _runs(before: list[str], after: list[str]) -> Iterator[Passage]:
    if max(len(before), len(after)) > _MAX_WORDS:
        yield from _replacement(before, after)
        return

    edits = SequenceMatcher(None, before, after, autojunk=len(after) > _LONG_TEXT_WORDS).get_opcodes()
    for index, (operation, old_start, old_end, new_start, new_end) in enumerate(edits):
        if operation == "equal":
            yield _context(after[new_start:new_end], is_first=index == 0, is_last=index == len(edits) - 1)
        else:
            yield from _replacement(before[old_start:old_end], after[new_start:new_end])


def _replacement(removed: list[str], added: list[str]) -> Iterator[Passage]:
    if removed:
        yield Passage("removed", " ".join(removed))
    if added:
        yield Passage("added", " ".join(added))


def _context(words: list[str], *, is_first: bool, is_last: bool) -> Passage:
    """Of unchanged words, only those next to an edit."""
    head = [] if is_first else words[:_CONTEXT_WORDS]
    tail = [] if is_last else words[-_CONTEXT_WORDS:]
    if len(words) > len(head) + len(tail) + 1:
        words = [*head, "…", *tail]
    return Passage("same", " ".join(words))
