"""The notes that GitHub shows on the run's page, and beside a changed line where a break has one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from driftgate.action.change_and_base import ChangeAndBase
from driftgate.action.runner import Level, Runner
from driftgate.check.source_lines import Edit
from driftgate.compare.changes import SchemaChange, SourceLine
from driftgate.compare.rules import CHANGE_TYPES
from driftgate.errors import PassedOver
from driftgate.policy.verdict import Verdict
from driftgate.report import summary
from driftgate.report.entries import change_entries, describe_changes, describe_hazard, hazard_entries

_PER_LEVEL = 8  # the runner shows ten, and a fault at GitHub must still get one


@dataclass(frozen=True)
class _Annotation:
    level: Level
    title: str
    message: str
    source: SourceLine | None = None


def with_heads_lines(verdict: Verdict, compared: ChangeAndBase, head: str) -> Verdict:
    """A break's line is found in the test merge, and GitHub shows an annotation on the head's line of that number."""

    commits = compared.commits.in_folder("")

    @cache
    def merged_into(file: str) -> Edit | None:
        with PassedOver(f"the lines of {file} in the test merge"):
            old, new = (commits.tree(commit).read(file) for commit in (head, commits.git.commit("HEAD") or head))
            if old and new:
                return Edit(file, old.decode(errors="replace").split("\n"), new.decode(errors="replace").split("\n"))
        return None

    def moved(change: SchemaChange) -> SchemaChange:
        if change.source is None or (edit := merged_into(change.source.file)) is None:
            return change
        line = edit.old_line(change.source.line)
        return replace(change, source=None if line is None else SourceLine(edit.path, line))

    results = [replace(result, changes=[moved(change) for change in result.changes]) for result in verdict.results]
    return replace(verdict, results=results)


def annotate(runner: Runner, verdict: Verdict) -> None:
    shown: Counter[Level] = Counter()
    for annotation in _annotations(verdict):
        if shown[annotation.level] < _PER_LEVEL:
            shown[annotation.level] += 1
            runner.annotate(annotation.level, annotation.message, annotation.title, annotation.source)


def _annotations(verdict: Verdict) -> Iterator[_Annotation]:
    """Most important first."""
    for error in verdict.errors:
        yield _Annotation("error", "Could not check", str(error))
    for advice, fails in summary.baseline_advice(verdict):
        yield _Annotation("error" if fails else "notice", "Baseline", advice)
    yield from _on_lines(verdict)
    yield from _on_other_changes(verdict)
    for hazard in hazard_entries(verdict):
        message = f"{hazard.where or 'Tools'}: {describe_hazard(hazard.first)}"
        level: Level = "notice" if hazard.first.accepted else "error" if hazard.first.fails else "warning"
        yield _Annotation(level, "Client hazard", message)
    for remark in (*verdict.notes, *verdict.warnings):
        yield _Annotation("warning", "driftgate", remark)


def _on_lines(verdict: Verdict) -> Iterator[_Annotation]:
    """One line can break many tools in the same way, and is then annotated once."""
    seen = set()
    for change in verdict.changes:
        cause = (change.source, change.rule)
        if not _has_line(change) or cause in seen:
            continue
        seen.add(cause)
        message = _placed(change.tool_name, change.description)
        yield _Annotation(_level(verdict, change), _title(change), message, change.source)


def _on_other_changes(verdict: Verdict) -> Iterator[_Annotation]:
    for change_type in CHANGE_TYPES:
        if change_type != "breaking" and change_type not in verdict.policy.failing_types:
            continue
        for entry in change_entries(verdict, change_type):
            change = entry.first
            if all(_has_line(finding) for finding in entry.findings):
                continue
            if change.type == "breaking" or not change.accepted:
                message = _placed(entry.where, describe_changes(entry))
                yield _Annotation(_level(verdict, change), _title(change), message)


def _has_line(change: SchemaChange) -> bool:
    return change.type == "breaking" and change.source is not None


def _level(verdict: Verdict, change: SchemaChange) -> Level:
    if change.accepted:
        return "notice"
    if change.type in verdict.policy.failing_types:
        return "error"
    return "warning"


def _title(change: SchemaChange) -> str:
    return f"{change.type.capitalize()} change ({change.rule})"


def _placed(where: str | None, description: str) -> str:
    if where:
        return f"{where}: {description}"
    return description
