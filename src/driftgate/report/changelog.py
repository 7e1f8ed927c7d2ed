"""The report as release notes, for the people who call the server."""

from driftgate.compare.rules import CHANGE_TYPES
from driftgate.policy.verdict import Verdict
from driftgate.report.entries import change_entries, describe_changes
from driftgate.report.escaping import code, prose

_TITLES = {"breaking": "Breaking changes", "non-breaking": "Compatible changes", "patch": "Wording and spelling"}


def render_changelog(verdict: Verdict) -> str:
    if verdict.errors or any(result.missing_baseline for result in verdict.results if not result.changes):
        return "There are no release notes, because there was no full comparison.\n"
    if not verdict.changes:
        return "The contract is unchanged.\n"
    lines = [f"Suggested version bump: **{verdict.bump}**."]
    for change_type in CHANGE_TYPES:
        if entries := change_entries(verdict, change_type):
            lines += ["", f"### {_TITLES[change_type]}", ""]
        for entry in entries:
            change, where = entry.first, entry.where
            lines.append(f"- {prose(where) + ': ' if where else ''}{prose(describe_changes(entry))}")
            if change.reason:
                lines.append(f"  - Why: {code(change.reason)}")
            if change.migration and change.migration.code_example:
                lines.append(f"  - Now: {code(change.migration.code_example)}")
    return "\n".join(lines) + "\n"
