"""The values that a comment template gets. Each is already safe as Markdown.

docs/configuration.md lists those that users may rely on.
"""

import textwrap
from collections import Counter
from typing import Any, NamedTuple

from driftgate.compare.changes import CallEvidence, Hazard, SchemaChange
from driftgate.compare.rules import CHANGE_TYPES
from driftgate.errors import EvolutionError
from driftgate.policy.verdict import Verdict
from driftgate.report import entries, evidence, places, summary
from driftgate.report.entries import Entry
from driftgate.report.escaping import block, code, fenced, prose
from driftgate.report.removals import Removal, is_removal, removals
from driftgate.report.word_diff import word_diff
from driftgate.report.words import beginning_of, counted, joined, names_or_count
from driftgate.text import listing, say, shorten, visible

Values = dict[str, Any]

_DIFF_TAGS = {"same": "{}", "removed": "<del>{}</del>", "added": "<ins>{}</ins>"}
_MAX_ERRORS = 10
_LOG_CHARACTERS = 12_000  # shared by all the errors
_LOG_END_LINES = 6
_LOG_END_WIDTH = 200
_DESCRIPTION_ON_TOP = 500  # characters
_CALLS_ON_TOP = 3
_BLOCK_WIDTH = 84  # a comment's code block scrolls sideways past about 95 columns
_OUTCOME_LINES = 3
_PLACES_IN_A_MENTION = 20
_MENTIONS_ON_TOP = 2
_LONG_LIST_CHARACTERS = 1000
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
    "hint-changed": "changed hint",
    "deprecated": "deprecation",
    "description-changed": "rewording",
    "schema-rewritten": "respelled schema",
    "metadata-changed": "metadata change",
}
_GIST_LENGTH = 3


def comment_values(verdict: Verdict, links: dict[str, str]) -> Values:
    return {
        **_heading(verdict),
        **_findings(verdict),
        **_closing(verdict),
        **_errors(verdict),
        "links": links,
    }


def removal_values(verdict: Verdict, limit: int) -> list[Values]:
    return [_removal(removal) for removal in removals(verdict, limit)]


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
        lists[_variable(change_type)] = [_change(entry) for entry in found]
        gists[_variable(change_type)] = _gist(found)
    inherited = entries.inherited_entries(verdict)
    lists["inherited"] = [_change(entry) | {"inherited": "", "fix": ""} for entry in inherited]
    lists["hazards"] = [_hazard(entry) for entry in entries.hazard_entries(verdict)]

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
    if verdict.base and verdict.failing:
        accept_command = code(summary.accept_command(verdict))
        if command := summary.slash_command(verdict, "accept"):
            accept_comment = code(f"{command} why")
    return {
        "accept_command": accept_command,
        "accept_comment": accept_comment,
        "required": [prose(item.text) for item in advice if item.is_required],
        "notes": [prose(note) for note in (*notes, *summary.remarks(verdict))],
        "growth": summary.growth(verdict) or "",
        "coverage": summary.coverage(verdict) or "",
        "base": prose(verdict.base),
    }


def _change(entry: Entry[SchemaChange]) -> Values:
    change = entry.first
    is_single = len(entry.members) == 1
    example = None if change.accepted else evidence.example_of(entry)
    description = entries.describe_changes(entry)
    return {
        "count": len(entry.members),
        "id": change.id if is_single else "",
        "ids": [finding.id for finding in entry.findings],
        "rule": change.rule,
        "path": code(change.path),
        "where": prose(entry.where),
        "subject": prose(entry.subject),
        "description": prose(description),
        "beginning": prose(beginning_of(description, _DESCRIPTION_ON_TOP)),
        "diff": _word_diff(change),
        "witness": _witness(entry),
        "call": _call_block(entry, entries.ALL),
        "first_call": _call_block(entry, 1),
        "first_calls": _call_block(entry, _CALLS_ON_TOP),
        "fix": prose(entries.advice_for(entry)),
        "example": prose(example),
        "reason": prose(change.reason),
        "deprecated": entries.needs_deprecation_note(change),
        "inherited": prose(change.inherited),
        "mentions": prose(joined(evidence.mentions_of(entry.findings, _PLACES_IN_A_MENTION), " ")),
        "breaks": change.type == "breaking",
        "is_removal": is_removal(change),
        "has_more_to_tell": not is_single or is_removal(change) or len(description) > _DESCRIPTION_ON_TOP,
        "comes_first": entries.comes_first(entry),
        **_members(entry),
    }


def _members(entry: Entry[SchemaChange]) -> Values:
    """A break needs its id, so each one gets a line. For other changes, one run of places will do."""
    if entry.first.type != "breaking":
        return {"members": [], "places": prose(places.places_of_changes(entry))}
    members = []
    if len(entry.members) > 1:
        for change_id, place in places.places_by_id(entry):
            members.append({"place": prose(place), "id": change_id})
    return {"members": members, "places": ""}


def _word_diff(change: SchemaChange) -> str:
    if change.wording is None:
        return ""
    return " ".join(_DIFF_TAGS[run.kind].format(code(run.text)) for run in word_diff(*change.wording))


def _witness(entry: Entry[SchemaChange]) -> str:
    """The evidence, on one line."""
    if calls := evidence.calls_of(entry):
        return prose(evidence.told(calls[0]))
    if witness := evidence.witness_of(entry):
        return f"{prose(witness.introduction)} {code(witness.value)}"
    return ""


def _call_block(entry: Entry[SchemaChange], limit: int) -> str:
    """As a diff, the block shows what a call does now in red, or in green if that is good news."""
    calls = evidence.calls_of(entry)
    if not calls:
        return ""
    sign = "-" if entry.first.type == "breaking" else "+"
    lines = []
    for call in calls[:limit]:
        lines += _call_lines(call, sign)
    if len(calls) > limit:
        lines.append(f"  and {counted(len(calls) - limit, 'more call')}")
    return fenced(lines, "diff")


def _call_lines(call: CallEvidence, sign: str) -> list[str]:
    lines = [
        f"  call:   {evidence.spelled_call(call)}",
        f"  before: {shorten(call.before, _BLOCK_WIDTH * _OUTCOME_LINES)}",
    ]
    label = "now:"
    for line in textwrap.wrap(visible(call.after), _BLOCK_WIDTH, max_lines=_OUTCOME_LINES, placeholder=" …"):
        lines.append(f"{sign} {label:7} {line}")
        label = ""
    return lines


def _removal(removal: Removal) -> Values:
    mentions = evidence.mentions_of(removal.changes, _MENTIONS_ON_TOP)
    if len(mentions) > _MENTIONS_ON_TOP:
        others = len(mentions) - _MENTIONS_ON_TOP
        mentions[_MENTIONS_ON_TOP:] = [say(f"The full list has mentions of {counted(others, 'more tool')}.")]
    return {
        "title": removal.title,
        "names": prose(removal.names),
        "fix": prose(removal.fix),
        "mentions": prose(joined(mentions, " ")),
        "is_long": len(removal.names) > _LONG_LIST_CHARACTERS,
        "name_characters": _name_characters(removal.changes),
    }


def _name_characters(changes: list[SchemaChange]) -> int:
    """The length of the names of the tools, prompts and resources that are gone as a whole."""
    items = entries.distinct(change.location.item for change in changes if not change.location.steps)
    return sum(map(len, items))


def _hazard(entry: Entry[Hazard]) -> Values:
    return {
        "count": len(entry.members),
        "rule": entry.first.rule,
        "where": prose(entry.where),
        "subject": prose(entry.subject),
        "description": prose(places.describe_placed_hazard(entry)),
        "fix": prose(entry.first.suggestion),
        "places": [prose(place) for place in places.places_of_hazards(entry)],
    }


def _gist(found: list[Entry[SchemaChange]]) -> str:
    """Such as "19 new tools, 3 deprecations and 4 others". It has only our own words, since it goes in a summary."""
    rules: Counter[str] = Counter()
    for entry in found:
        rules[entry.first.rule] += len(entry.members)
    common = [rule for rule, _ in rules.most_common() if rule in _GIST_NOUNS][:_GIST_LENGTH]
    if not common:
        return ""

    parts = [say(counted(rules[rule], _GIST_NOUNS[rule])) for rule in common]
    if others := rules.total() - sum(rules[rule] for rule in common):
        parts.append(say(counted(others, "other")))
    return str(listing(parts))


class _Failure(NamedTuple):
    error: EvolutionError
    servers: list[str]  # only where the report covers several


def _errors(verdict: Verdict) -> Values:
    failures = _failures(verdict)
    listed = failures[:_MAX_ERRORS]
    return {
        "errors": [_error(failure, _LOG_CHARACTERS // len(listed)) for failure in listed],
        "errors_left_out": len(failures) - len(listed),
    }


def _failures(verdict: Verdict) -> list[_Failure]:
    """Servers that failed in the same way share one."""
    failures: dict[str, _Failure] = {}
    if verdict.error:
        failures[str(verdict.error)] = _Failure(verdict.error, [])
    for result in verdict.results:
        if result.error:
            failure = failures.setdefault(str(result.error) + result.error.log, _Failure(result.error, []))
            if len(verdict.results) > 1:
                failure.servers.append(result.server)
    return list(failures.values())


def _error(failure: _Failure, log_characters: int) -> Values:
    error = failure.error
    log = error.log[-log_characters:]
    last_lines = [shorten(line, _LOG_END_WIDTH) for line in log.splitlines()[-_LOG_END_LINES:]]
    return {
        "server": prose(names_or_count(failure.servers, "server")),
        "message": prose(error.message),
        "fix": prose(error.suggestion),
        "log": block(log) if log else "",
        "log_end": block("\n".join(last_lines)) if log else "",
    }
