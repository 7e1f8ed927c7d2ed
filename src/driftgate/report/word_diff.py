"""The words that changed in a description, with a little of what surrounds them."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal

from driftgate.text import shorten, visible

Run = tuple[Literal["same", "removed", "added"], str]

_CONTEXT_WORDS = 5
_RUN_CHARACTERS = 600
_MAX_RUNS = 40
_MAX_WORDS = 3000  # matching is quadratic


def word_diff(old: str, new: str) -> list[Run]:
    # Only ASCII white space separates words, so that an exotic space shows up as a change.
    before, after = (re.findall(r"[^ \t\r\n]+", text) for text in (old, new))
    if before == after:
        return []
    runs = [(kind, visible(shorten(text, _RUN_CHARACTERS))) for kind, text in _runs(before, after)]
    return runs if len(runs) <= _MAX_RUNS else [*runs[:_MAX_RUNS], ("same", "… (the JSON report has the rest)")]


def _runs(before: list[str], after: list[str]) -> Iterator[Run]:
    is_small = max(len(before), len(after)) <= _MAX_WORDS
    matcher = SequenceMatcher(None, before, after, autojunk=len(after) > 300)
    edits = matcher.get_opcodes() if is_small else [("replace", 0, len(before), 0, len(after))]
    for index, (operation, old_start, old_end, new_start, new_end) in enumerate(edits):
        gone, come = before[old_start:old_end], after[new_start:new_end]
        if operation == "equal":
            head = come[:_CONTEXT_WORDS] if index else []
            tail = come[-_CONTEXT_WORDS:] if index < len(edits) - 1 else []
            yield "same", " ".join(come if len(come) <= len(head) + len(tail) + 1 else [*head, "…", *tail])
            continue
        if gone:
            yield "removed", " ".join(gone)
        if come:
            yield "added", " ".join(come)
