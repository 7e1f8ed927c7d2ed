"""Tying a finding to the one edited line that caused it. Where two lines could have, none is named."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from driftgate.compare.changes import SchemaChange, SourceLine

_SIGNATURE = re.compile(r"\b(def|function|func|fn|if|for|while)\b|=>")
_WORD = re.compile(r"[\w-]+")
# A name as a definition would give it: in quotes, or as a function.
_DEFINED_NAME = re.compile(r"""(?:["'`]|\b(?:def|function|func|fn) )(?=([^"'`(]{1,128})["'`(])""")


class _Hunk(NamedTuple):
    removed: list[str]
    added: list[str]
    start: int  # the index of its first line in the new file


@dataclass(frozen=True)
class Edit:
    path: str
    old: list[str]
    new: list[str]

    @cached_property
    def hunks(self) -> list[_Hunk]:
        """difflib is quadratic on a repetitive file, so it compares only the stretches between unique lines."""
        hunks = []
        anchors = [(-1, -1), *_unique_pairs(self.old, self.new), (len(self.old), len(self.new))]
        for (old_from, new_from), (old_to, new_to) in pairwise(anchors):
            old, new = self.old[old_from + 1 : old_to], self.new[new_from + 1 : new_to]
            if old == new:
                continue
            for kind, old_start, old_end, start, end in SequenceMatcher(None, old, new).get_opcodes():
                if kind != "equal":
                    hunks.append(_Hunk(old[old_start:old_end], new[start:end], new_from + 1 + start))
        return hunks

    def old_line(self, line: int) -> int | None:
        """The number that a line of the new file has in the old one, unless it is edited."""
        shift = 0
        for hunk in self.hunks:
            if hunk.start + len(hunk.added) < line:
                shift += len(hunk.removed) - len(hunk.added)
            elif hunk.start < line:
                return None
        return line + shift


class _Place(NamedTuple):
    """A hunk, with what stands above it."""

    edit: Edit
    hunk: _Hunk
    opener: str
    tools_above: list[str | None]  # for each row of the file


class EditedLines:
    """A change's edits, indexed by their words, so that many findings cost little more than one."""

    def __init__(self, edits: list[Edit], tools: set[str]) -> None:
        """`tools` are the names of all the server's tools."""
        self._naming = cache(self._find_naming)
        self._places: dict[str, list[_Place]] = defaultdict(list)
        for edit in edits:
            tools_above, openers = _tools_above(edit.new, tools), _openers(edit.new)
            for hunk in edit.hunks:
                place = _Place(edit, hunk, openers[hunk.start] if hunk.added else "", tools_above)
                for word in {"", *_WORD.findall(" ".join([*hunk.removed, *hunk.added, place.opener]))}:
                    self._places[word].append(place)

    def line_at_fault(self, change: SchemaChange) -> SourceLine | None:
        tool = change.tool_name or ""
        field = change.location.innermost_field
        if field is None and not change.loses_a_tool:
            return None

        by_tool = self._naming(field or tool, change.renamed_to)
        if field is None:
            lines = [line for lines in by_tool.values() for line in lines]
        else:
            # Inside the tool's definition or, failing that, inside no tool's, as in a shared model.
            lines = by_tool.get(tool) or by_tool.get(None, [])
        return lines[0] if len(lines) == 1 else None

    def _find_naming(self, name: str, new_name: str | None) -> dict[str | None, list[SourceLine]]:
        """By the tool in whose definition they stand."""
        by_tool = defaultdict(list)
        for place in min((self._places[word] for word in ["", *_WORD.findall(name)]), key=len):
            if (row := _row_naming(name, new_name, place)) is not None:
                by_tool[place.tools_above[row]].append(SourceLine(place.edit.path, row + 1))
        return by_tool


def _row_naming(name: str, new_name: str | None, place: _Place) -> int | None:
    """The hunk's first new line with the name, or where the old one stood."""
    hunk = place.hunk
    offsets = [offset for offset, line in enumerate(hunk.added) if _has_word(line, new_name or name)]
    was_there = any(_has_word(line, name) for line in hunk.removed)
    if offsets and (was_there or new_name is None):
        return hunk.start + offsets[0]
    if was_there:
        last_line = max(0, len(place.edit.new) - 2)  # the text after the last line end is no line
        return min(hunk.start, last_line)
    return hunk.start if _has_word(place.opener, name) else None


def _openers(lines: list[str]) -> list[str]:
    """For each line, the nearest one above that is indented less: the field, where its definition is long."""
    openers = []
    enclosing: list[str] = []
    for line in lines:
        while line.strip() and enclosing and _indent(enclosing[-1]) >= _indent(line):
            enclosing.pop()
        # A function's signature names all its parameters, and its body defines none of them.
        openers.append(enclosing[-1] if line.strip() and enclosing and not _SIGNATURE.search(enclosing[-1]) else "")
        if line.strip():
            enclosing.append(line)
    return openers


def _tools_above(lines: list[str], tools: set[str]) -> list[str | None]:
    """For each line, the tool that was last named as a definition would name it."""
    above, last = [], None
    for line in lines:
        last = next((name for name in _DEFINED_NAME.findall(line) if name in tools), last)
        above.append(last)
    return above


def _unique_pairs(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    """The rows of the lines that stand once in each file, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    old_rows, new_rows = (
        {line: row for row, line in enumerate(lines) if in_old[line] == in_new[line] == 1} for lines in (old, new)
    )
    shared = list(old_rows)
    for start, _, size in SequenceMatcher(None, shared, list(new_rows)).get_matching_blocks():
        yield from ((old_rows[line], new_rows[line]) for line in shared[start : start + size])


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _has_word(line: str, word: str) -> bool:
    return word in line and re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", line) is not None
