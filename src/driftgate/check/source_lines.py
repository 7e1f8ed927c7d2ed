"""Tying a finding to the one edited line that caused it. Where two lines could have, none is named."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from driftgate.compare.changes import SchemaChange, SourceLine

_SIGNATURE = re.compile(r"\b(def|function|func|fn|if|for|while)\b|=>")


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
        hunks = []
        for kind, old_start, old_end, start, end in SequenceMatcher(None, self.old, self.new).get_opcodes():
            if kind != "equal":
                hunks.append(_Hunk(self.old[old_start:old_end], self.new[start:end], start))
        return hunks


class _Suspect(NamedTuple):
    edit: Edit
    row: int  # from 0


def line_at_fault(change: SchemaChange, edits: list[Edit], tools: list[str]) -> SourceLine | None:
    """`tools` are the names of all the server's tools."""
    tool = change.tool_name or ""
    field = change.location.innermost_field
    if field is None and not change.loses_a_tool:
        return None

    suspects = list(_lines_naming(field or tool, change.renamed_to, edits))
    if field is not None:
        suspects = _within_tool(suspects, tool, tools)
    if len(suspects) != 1:
        return None
    return SourceLine(suspects[0].edit.path, suspects[0].row + 1)


def _lines_naming(name: str, new_name: str | None, edits: list[Edit]) -> Iterator[_Suspect]:
    """At most one line for each hunk: the first new one with the name, or where the old one stood."""
    for edit in edits:
        for hunk in edit.hunks:
            offsets = [offset for offset, line in enumerate(hunk.added) if _has_word(line, new_name or name)]
            was_there = any(_has_word(line, name) for line in hunk.removed)
            if offsets and (was_there or new_name is None):
                yield _Suspect(edit, hunk.start + offsets[0])
            elif was_there:
                last_line = max(0, len(edit.new) - 2)  # the text after the last line end is no line
                yield _Suspect(edit, min(hunk.start, last_line))
            elif hunk.added and _has_word(_line_that_opens(edit.new, hunk.start), name):
                yield _Suspect(edit, hunk.start)


def _line_that_opens(lines: list[str], row: int) -> str:
    """The nearest line above that is indented less: the field, where its definition takes several lines."""
    for line in reversed(lines[:row]):
        if line.strip() and _indent(line) < _indent(lines[row]):
            # A function's signature names all its parameters, and its body defines none of them.
            return "" if _SIGNATURE.search(line) else line
    return ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _within_tool(suspects: list[_Suspect], tool: str, tools: list[str]) -> list[_Suspect]:
    """Those inside the tool's definition or, failing that, those inside no tool's, as in a shared model."""
    owners = [_tool_above(suspect, tools) for suspect in suspects]
    own = [suspect for suspect, owner in zip(suspects, owners, strict=True) if owner == tool]
    return own or [suspect for suspect, owner in zip(suspects, owners, strict=True) if owner is None]


def _tool_above(suspect: _Suspect, tools: list[str]) -> str | None:
    """The tool that was last named as a definition would name it: in quotes, or as a function."""
    for line in reversed(suspect.edit.new[: suspect.row + 1]):
        for tool in tools:
            if tool in line and re.search(rf"""(["'`]|\b(def|function|func|fn) ){re.escape(tool)}["'`(]""", line):
                return tool
    return None


def _has_word(line: str, word: str) -> bool:
    return word in line and re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", line) is not None
