"""The report for a terminal or a log. No line starts with untrusted text, which a CI runner might obey."""

from collections.abc import Iterator

from driftgate.compare.changes import Hazard, SchemaChange
from driftgate.compare.rules import CHANGE_TYPES
from driftgate.errors import EvolutionError
from driftgate.policy.verdict import Verdict
from driftgate.report import entries, evidence, reach, summary
from driftgate.report.causes import once_each
from driftgate.report.entries import ALL, Entry, Finding
from driftgate.report.places import describe_placed_hazard, places_by_id, places_of_changes, places_of_hazards
from driftgate.report.word_diff import word_diff
from driftgate.text import shorten, visible

_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}
_TYPE_STYLES = {"breaking": "red", "non-breaking": "green", "patch": "dim"}
_RUN_MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
_RUN_STYLES = {"same": "dim", "removed": "red", "added": "green"}
_INDENT = " " * 6
_VALUE_CHARACTERS = 400
_HAZARD_PLACES = 8
_UNREACHED_LINES = 10


def render_text(verdict: Verdict, *, colour: bool) -> str:
    return "\n".join(_Terminal(colour).lines(verdict)) + "\n"


def error_lines(error: EvolutionError, server: str | None = None) -> Iterator[str]:
    message = f"{server}: {error.message}" if server else error.message
    yield f"error: {visible(message)}"
    if error.suggestion:
        yield f"  fix: {visible(error.suggestion)}"
    for line in error.log.splitlines():
        yield f"  | {visible(line.expandtabs())}"


class _Terminal:
    def __init__(self, colour: bool) -> None:
        self._colour = colour

    def lines(self, verdict: Verdict) -> Iterator[str]:
        yield self._paint(summary.headline(verdict), "green" if verdict.passed else "red")
        if verdict.changes:
            yield f"{summary.tally(verdict)} · next release: {verdict.bump}"

        for change_type in CHANGE_TYPES:
            found = entries.change_entries(verdict, change_type)
            yield from self._section(change_type.capitalize(), _TYPE_STYLES[change_type], found)
        yield from self._section("Inherited from the base", "dim", entries.inherited_entries(verdict))

        if hazards := entries.hazard_entries(verdict):
            yield ""
            yield self._paint(f"Client hazards ({_count(hazards):,})", "yellow")
            for hazard in hazards:
                yield from self._hazard(hazard)

        if closing := list(self._closing(verdict)):
            yield ""
            yield from closing

    def _section(self, title: str, style: str, found: list[Entry[SchemaChange]]) -> Iterator[str]:
        if not found:
            return
        yield ""
        yield self._paint(f"{title} ({sum(len(once_each(entry.findings)) for entry in found):,})", style)
        for entry in found:
            yield self._bullet(entry.subject, entries.describe_changes(entry))
            for line in (*self._evidence(entry), *_remarks(entry), *self._places(entry)):
                yield _INDENT + line

    def _evidence(self, entry: Entry[SchemaChange]) -> Iterator[str]:
        change = entry.first
        if change.wording and (runs := word_diff(*change.wording)):
            marked = [self._paint(_RUN_MARKS[run.kind].format(run.text), _RUN_STYLES[run.kind]) for run in runs]
            yield "> " + " ".join(marked)

        if calls := evidence.calls_of(entry):
            for call in calls:
                yield f"Call:   {visible(evidence.spelled_call(call))}"
                outcome = evidence.request_of(entry, call) or call
                yield f"Before: {_value(outcome.before)}"
                yield self._paint(f"Now:    {_value(outcome.after)}", _TYPE_STYLES[change.type])
        elif witness := evidence.witness_of(entry):
            yield f"{witness.introduction} {visible(witness.value)}"

    def _places(self, entry: Entry[SchemaChange]) -> Iterator[str]:
        """Each break is listed with its id. For other changes, one run of places will do."""
        change = entry.first
        if change.type != "breaking":
            if places := places_of_changes(entry):
                yield self._paint(f"In: {places}", "dim")
        elif len(entry.members) == 1:
            yield self._paint(f"{change.rule} {change.id}", "dim")
        else:
            for change_id, place in places_by_id(entry):
                yield self._paint(f"{change.rule} {change_id}  {place}", "dim")

    def _hazard(self, entry: Entry[Hazard]) -> Iterator[str]:
        yield self._bullet(entry.subject, describe_placed_hazard(entry))
        if entry.first.accepted:
            yield f"{_INDENT}Accepted: {visible(entry.first.reason or '')}"
        else:
            yield f"{_INDENT}Fix: {entry.first.suggestion}"
        if entry.first.fails:
            ids = entries.distinct(hazard.id for hazard in entry.findings)
            yield _INDENT + self._paint(" ".join([entry.first.rule, *ids]), "dim")
        places = places_of_hazards(entry)
        for place in places[:_HAZARD_PLACES]:
            yield _INDENT + self._paint(f"At: {place}", "dim")
        if len(places) > _HAZARD_PLACES:
            yield _INDENT + self._paint(f"The JSON report has {len(places) - _HAZARD_PLACES:,} more places.", "dim")

    def _closing(self, verdict: Verdict) -> Iterator[str]:
        for advice in summary.baseline_advice(verdict):
            label = "Required" if advice.is_required else "Note"
            yield f"{label}: {advice.text}"
        inherited = entries.distinct(change.inherited for change in verdict.changes)
        for remark in (*inherited, *summary.remarks(verdict)):
            yield f"Note: {visible(remark)}"
        for line in reach.unreached_lines(verdict, _UNREACHED_LINES):
            yield self._paint(f"Not reached: {visible(line)}", "dim")
        if verdict.base and verdict.to_accept:
            yield f"Intended? Run {visible(summary.accept_command(verdict))} and commit what it writes."

        compared = verdict.base and f"Compared with {verdict.base}."
        if facts := entries.distinct(
            [compared, summary.coverage(verdict), reach.reach_line(verdict), summary.growth(verdict)]
        ):
            yield self._paint(" ".join(facts), "dim")

    def _bullet(self, subject: str | None, description: str) -> str:
        if subject:
            return f"  - {self._paint(subject, 'bold')}: {visible(description)}"
        return f"  - {visible(description)}"

    def _paint(self, text: str, style: str) -> str:
        if not self._colour:
            return text
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m"


def _remarks(entry: Entry[SchemaChange]) -> Iterator[str]:
    change = entry.first
    if entries.needs_deprecation_note(change):
        yield "Deprecated before."
    for mention in evidence.mentions_of(entry.findings, ALL):
        yield f"Stale: {mention}"
    if change.reason:
        yield f"Accepted: {visible(change.reason)}"
    elif advice := entries.advice_for(entry):
        yield f"Fix: {visible(advice)}"
        if example := evidence.example_of(entry):
            yield f"If the change stays, the call becomes {_value(example)}"


def _count(found: list[Entry[Finding]]) -> int:
    return sum(len(entry.members) for entry in found)


def _value(text: str) -> str:
    return visible(shorten(text, _VALUE_CHARACTERS))
