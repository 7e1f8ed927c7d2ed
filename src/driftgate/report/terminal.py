"""The report for a terminal or a log. No line starts with untrusted text, which a CI runner might obey."""

from collections.abc import Iterator

from driftgate.compare.changes import SchemaChange
from driftgate.compare.rules import CHANGE_TYPES
from driftgate.errors import EvolutionError
from driftgate.policy.verdict import Verdict
from driftgate.report import summary
from driftgate.report.entries import (
    Entry,
    change_entries,
    describe_changes,
    describe_hazard,
    hazard_entries,
    witness_of,
)
from driftgate.report.word_diff import word_diff
from driftgate.text import shorten, visible

_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}
_TYPE_STYLES = {"breaking": "red", "non-breaking": "green", "patch": "dim"}
_MARKS = {"same": ("{}", "dim"), "removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "green")}
_IDS_SHOWN = 8


def render_text(verdict: Verdict, *, colour: bool) -> str:
    return "\n".join(_Terminal(colour).lines(verdict)) + "\n"


def error_lines(error: EvolutionError, server: str | None = None) -> Iterator[str]:
    yield f"error: {visible(f'{server}: {error.message}' if server else error.message)}"
    if error.suggestion:
        yield f"  fix: {visible(error.suggestion)}"
    yield from (f"  | {visible(line.expandtabs())}" for line in error.log.splitlines())


class _Terminal:
    def __init__(self, colour: bool) -> None:
        self._colour = colour

    def _paint(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._colour else text

    def lines(self, verdict: Verdict) -> Iterator[str]:
        yield self._paint(summary.headline(verdict), "green" if verdict.passed else "red")
        if verdict.changes:
            yield f"{summary.tally(verdict)} · next release: {verdict.bump}"
        for change_type in CHANGE_TYPES:
            if entries := change_entries(verdict, change_type):
                title = f"{change_type.capitalize()} ({verdict.count(change_type):,})"
                yield from ("", self._paint(title, _TYPE_STYLES[change_type]))
                for entry in entries:
                    yield from self._change(entry)
        if hazards := hazard_entries(verdict):
            yield from ("", self._paint(f"Client hazards ({len(verdict.hazards):,})", "yellow"))
            for hazard in hazards:
                yield self._bullet(hazard.where, describe_hazard(hazard.first))
                yield f"      Fix: {hazard.first.suggestion}"
        closing = [f"{'Required' if fails else 'Note'}: {advice}" for advice, fails in summary.baseline_advice(verdict)]
        closing += [f"Note: {visible(remark)}" for remark in summary.remarks(verdict)]
        closing += filter(None, [summary.growth(verdict)])
        if verdict.base and verdict.failing:
            closing.append(f"Intended? Run {visible(summary.accept_command(verdict))} and commit what it writes.")
        if verdict.base:
            closing.append(self._paint(f"Compared with {verdict.base}.", "dim"))
        if closing:
            yield from ("", *closing)

    def _bullet(self, where: str | None, description: str) -> str:
        return f"  - {self._paint(where, 'bold') + ': ' if where else ''}{visible(shorten(description, 2000))}"

    def _change(self, entry: Entry[SchemaChange]) -> Iterator[str]:
        change = entry.first
        yield self._bullet(entry.where, describe_changes(entry))
        if runs := word_diff(*change.wording or ("", "")):
            yield "      > " + " ".join(self._paint(_MARKS[k][0].format(text), _MARKS[k][1]) for k, text in runs)
        if witness := witness_of(entry):
            yield f"      {witness[0]} {visible(witness[1])}"
        if change.reason:
            yield f"      Accepted: {visible(change.reason)}"
        elif change.migration:
            yield f"      Fix: {visible(change.migration.suggestion)}"
            if change.migration.code_example:
                yield f"      Now: {visible(shorten(change.migration.code_example, 400))}"
        if change.type == "breaking":
            ids = [found.id for found in entry.findings]
            more = " …" if len(ids) > _IDS_SHOWN else ""
            yield self._paint(f"      {change.rule} {' '.join(ids[:_IDS_SHOWN])}{more}", "dim")
