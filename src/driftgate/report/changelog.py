"""The report as release notes, for the people who call the server. It leaves no name out."""

from collections.abc import Iterator
from dataclasses import replace

from driftgate.compare.changes import SchemaChange
from driftgate.compare.rules import CHANGE_TYPES
from driftgate.policy.verdict import Verdict
from driftgate.report import entries, evidence
from driftgate.report.entries import ALL, Entry
from driftgate.report.escaping import code, prose
from driftgate.report.places import places_of_changes

_TITLES = {"breaking": "Breaking changes", "non-breaking": "Compatible changes", "patch": "Wording and spelling"}


def render_changelog(verdict: Verdict) -> str:
    lacks_a_baseline = any(result.missing_baseline and not result.changes for result in verdict.results)
    if verdict.errors or lacks_a_baseline:
        return "There are no release notes, because there was no full comparison.\n"
    if not verdict.changes:
        return "The contract is unchanged.\n"

    verdict = _without_wording(verdict)
    lines = [f"Suggested version bump: **{verdict.bump}**."]
    for change_type in CHANGE_TYPES:
        lines += _section(_TITLES[change_type], entries.change_entries(verdict, change_type))
    lines += _section("Earlier changes that the baseline lacked", entries.inherited_entries(verdict))
    return "\n".join(lines) + "\n"


def _without_wording(verdict: Verdict) -> Verdict:
    """Release notes do not quote a new description, so that is no reason to keep two rewordings apart."""
    results = []
    for result in verdict.results:
        results.append(replace(result, changes=[replace(change, wording=None) for change in result.changes]))
    return replace(verdict, results=results)


def _section(title: str, found: list[Entry[SchemaChange]]) -> list[str]:
    if not found:
        return []
    lines = ["", f"### {title}", ""]
    for entry in found:
        description = prose(entries.describe_changes(entry))
        if entry.subject:
            description = f"{prose(entry.subject)}: {description}"
        lines.append(f"- {description}")
        lines += [f"  - {detail}" for detail in _details(entry)]
    return lines


def _details(entry: Entry[SchemaChange]) -> Iterator[str]:
    change = entry.first
    if places := places_of_changes(entry):
        yield f"In: {prose(places)}"
    if entries.needs_deprecation_note(change):
        yield "Deprecated before."
    if change.reason:
        yield f"Why: {prose(change.reason, ALL)}"
    for call in evidence.calls_of(entry):
        yield prose(evidence.told(call))
    if example := evidence.example_of(entry):
        yield f"A call now reads {code(example)}."
    for mention in evidence.mentions_of(entry.findings, ALL):
        yield prose(mention)
