"""Pointing from findings into the project's files: stale names, and the line at fault.

None of this changes a verdict, so whatever cannot be read is passed over.
"""

import posixpath
import re
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice

from driftgate.check.request import Request
from driftgate.check.source_lines import Edit, EditedLines
from driftgate.compare.changes import SchemaChange, SourceLine
from driftgate.compare.mentions import name_pattern
from driftgate.contract.model import tool_names
from driftgate.errors import PassedOver
from driftgate.policy.verdict import ServerResult
from driftgate.repository.base import Base
from driftgate.repository.checkout import Checkout
from driftgate.repository.trees import Tree

_MAX_MENTIONS = 20  # of one name
_MAX_EDITS = 12  # each may cost a request
_MAX_CHANGED_PATHS = 200
_MAX_FILE_BYTES = 500_000

# Files that rightly keep an old name: our own, and the project's history.
_HISTORY = re.compile(
    r"(^|/)(\.driftgate|\.mcpdrift|\.changeset|changelogs?(\.d)?/|release-?notes/)"
    r"|(^|/)(change_?log|changes|history|news|releases?|release[-_]?notes|migrat\w*|upgrad\w*)"
    r"([-_.][\w.-]*)?\.(md|mdx|rst|txt|adoc)$|(^|/)(change_?log|changes|history|news)$",
    re.IGNORECASE,
)
_PROSE = re.compile(r"\.(md|mdx|rst|adoc|png|jpe?g|gif|svg)$|(^|/)(docs/|licen[cs]e)", re.IGNORECASE)
_TESTS = re.compile(r"(^|/)(tests?|__tests__|e2e)/|(^|/)test_|[._](test|spec)\.\w+$")


def with_pointers(results: list[ServerResult], request: Request, base: Base | None) -> list[ServerResult]:
    if request.checkout is None:
        return results
    sources = _Sources(request.checkout, request.files, base)
    return [sources.point(result) for result in results]


class _Sources:
    def __init__(self, checkout: Checkout, files: Tree, base: Base | None) -> None:
        self._checkout = checkout
        self._files = files
        self._base = base

    def point(self, result: ServerResult) -> ServerResult:
        changes = self._with_mentions(result.changes)
        with PassedOver("the lines that cause the changes"):
            if self._base is not None and result.live is not None:
                changes = self._with_sources(changes, tool_names(result.live.contract.tools))
        return replace(result, changes=changes)

    def _with_mentions(self, changes: list[SchemaChange]) -> list[SchemaChange]:
        patterns = {}
        for change in changes:
            if change.loses_a_tool and change.tool_name and (pattern := name_pattern(change.tool_name)):
                patterns[change.tool_name] = pattern
        if not patterns:
            return changes

        lines: dict[str | None, list[SourceLine]] = {}
        for match in self._checkout.lines_with(list(patterns)):
            if _HISTORY.search(match.path):
                continue
            for name, pattern in patterns.items():
                if name in match.text and pattern.search(match.text):
                    lines.setdefault(name, []).append(self._line(match.path, match.line))

        mentioned = []
        for change in changes:
            if change.loses_a_tool:
                in_files = lines.get(change.tool_name, [])[:_MAX_MENTIONS]
                change = replace(change, mentions=(*in_files, *change.mentions))
            mentioned.append(change)
        return mentioned

    def _with_sources(self, changes: list[SchemaChange], tools: set[str]) -> list[SchemaChange]:
        # Reading the edits may cost requests, so it waits for a break.
        edited = cache(lambda: EditedLines(self._edits, tools))
        located = []
        for change in changes:
            if change.type == "breaking" and change.tool_name and (found := edited().line_at_fault(change)):
                change = replace(change, source=self._line(found.file, found.line))
            located.append(change)
        return located

    @cached_property
    def _edits(self) -> list[Edit]:
        """The source files that the change edits. None if there are too many to be sure of one."""
        assert self._base is not None
        paths = []
        for path in dict.fromkeys(islice(self._checkout.changed_since(self._base.origin), _MAX_CHANGED_PATHS)):
            if not _PROSE.search(path) and not _TESTS.search(path) and not _HISTORY.search(path):
                paths.append(path)
        if len(paths) > _MAX_EDITS:
            return []

        edits = []
        for path in paths:
            new = _text(self._files, path).split("\n")
            if len(new) > 2:  # in a file of one line, there is nothing to point at
                edits.append(Edit(path, _text(self._base.origin, path).split("\n"), new))
        return edits

    def _line(self, path: str, line: int) -> SourceLine:
        return SourceLine(posixpath.join(self._checkout.prefix, path), line)


def _text(tree: Tree, path: str) -> str:
    data = tree.read(path) or b""
    if len(data) > _MAX_FILE_BYTES:
        return ""
    return data.decode(errors="replace").replace("\r\n", "\n")
