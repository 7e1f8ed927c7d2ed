"""The values that a comment template gets. Each is already safe as Markdown.

docs/configuration.md lists those that users may rely on.
"""

from collections import Counter

from driftgate.compare.changes import SchemaChange
from driftgate.compare.rules import CHANGE_TYPES
from driftgate.policy.verdict import Verdict
from driftgate.report import entries, reach, summary
from driftgate.report.causes import once_each
from driftgate.report.comment import Values
from driftgate.report.comment.entry_values import change_values, hazard_values, removal_values
from driftgate.report.comment.error_values import error_values
from driftgate.report.entries import Entry
from driftgate.report.escaping import code, prose
from driftgate.report.words import counted
from driftgate.text import listing, say

# What the title of a fold calls the most common changes.
_GIST_NOUNS = {
    "tool-added": "new tool",
    "prompt-added": "new prompt",
    "resource-added": "new resource",
    "optional-field-added": "new optional field",
    "output-field-added": "new result field",
    "output-schema-added": "new output schema",
    "constraint-relaxed": "relaxed constraint",
    "field-became-optional": "newly optional field",
    "capability-added": "new capability",
    "protocol-changed": "protocol change",
    "object-opened": "opened object",
    "type-widened": "wider type",
    "object-closed": "closed object",
    "default-changed": "changed default",
    "request-changed": "changed request",
    "hint-changed": "changed hint",
    "deprecated": "deprecation",
    "description-changed": "rewording",
    "schema-rewritten": "respelled schema",
    "metadata-changed": "metadata change",
}
_GIST_LENGTH = 3
_COMMAND_CHARACTERS = 3_000
_UNREACHED_LINES = 15


def comment_values(verdict: Verdict, links: dict[str, str]) -> Values:
    return {
        **_heading(verdict),
        **_findings(verdict),
        **_closing(verdict),
        **error_values(verdict),
        "links": links,
    }


def _heading(verdict: Verdict) -> Values:
    return {
        "verdict": verdict.name,
        "passed": verdict.passed,
        "icon": _icon(verdict),
        "headline": prose(summary.headline(verdict)),
        "tally": summary.tally(verdict) if verdict.changes else "",
        "bump": verdict.bump,
    }


def _icon(verdict: Verdict) -> str:
    if verdict.errors:
        return "🚫"
    if not verdict.passed:
        return "❌"
    if summary.own_counts(verdict)["breaking"] or verdict.hazards:
        return "⚠️"
    return "✅"


def _findings(verdict: Verdict) -> Values:
    lists: dict[str, list[Values]] = {}
    gists = {}
    for change_type in CHANGE_TYPES:
        found = entries.change_entries(verdict, change_type)
        lists[_variable(change_type)] = [change_values(entry) for entry in found]
        gists[_variable(change_type)] = _gist(found)
    inherited = entries.inherited_entries(verdict)
    lists["inherited"] = [change_values(entry) | {"inherited": "", "fix": ""} for entry in inherited]
    lists["hazards"] = [hazard_values(entry) for entry in entries.hazard_entries(verdict)]

    counts = {}
    for name, listed in lists.items():
        counts[name] = sum(entry["count"] for entry in listed)
    return {
        **lists,
        "counts": counts,
        "gists": gists,
        "removals": removal_values(verdict, entries.ALL),
        "inherited_from": [prose(text) for text in entries.distinct(entry.first.inherited for entry in inherited)],
        "failing_types": sorted({_variable(change.type) for change in verdict.failing}),
    }


def _variable(change_type: str) -> str:
    return change_type.replace("-", "_")


def _closing(verdict: Verdict) -> Values:
    advice = list(summary.baseline_advice(verdict, for_comment=True))
    notes = [item.text for item in advice if not item.is_required]

    accept_command = accept_comment = ""
    if verdict.base and verdict.to_accept:
        accept_command = code(summary.accept_command(verdict), _COMMAND_CHARACTERS)
        if command := summary.slash_command(verdict, "accept"):
            accept_comment = code(f"{command} why")
    return {
        "accept_command": accept_command,
        "accept_comment": accept_comment,
        "required": [prose(item.text) for item in advice if item.is_required],
        "notes": [prose(note) for note in (*notes, *summary.remarks(verdict))],
        "growth": summary.growth(verdict) or "",
        "coverage": summary.coverage(verdict) or "",
        "reach": reach.reach_line(verdict) or "",
        "unreached": [prose(line) for line in reach.unreached_lines(verdict, _UNREACHED_LINES)],
        "base": prose(verdict.base),
        "base_ran": bool(verdict.results) and all(result.base_server.ran for result in verdict.results),
    }


def _gist(found: list[Entry[SchemaChange]]) -> str:
    """Such as "19 new tools, 3 deprecations and 4 others". It has only our own words, since it goes in a summary."""
    rules: Counter[str] = Counter()
    for entry in found:
        rules[entry.first.rule] += len(once_each(entry.findings))
    common = [rule for rule, _ in rules.most_common() if rule in _GIST_NOUNS][:_GIST_LENGTH]
    if not common:
        return ""

    parts = [say(counted(rules[rule], _GIST_NOUNS[rule])) for rule in common]
    if others := rules.total() - sum(rules[rule] for rule in common):
        parts.append(say(counted(others, "other")))
    return str(listing(parts))
