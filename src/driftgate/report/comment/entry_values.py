"""What a comment template gets for one item of a list: a change, a hazard or a line of removed things."""

import textwrap

from driftgate.compare.changes import CallEvidence, Hazard, RequestEvidence, SchemaChange
from driftgate.policy.verdict import Verdict
from driftgate.report import entries, evidence, places
from driftgate.report.causes import once_each
from driftgate.report.comment import Values
from driftgate.report.entries import Entry
from driftgate.report.escaping import code, fenced, prose
from driftgate.report.removals import Removal, is_removal, removals
from driftgate.report.word_diff import word_diff
from driftgate.report.words import beginning_of, counted, joined
from driftgate.text import say, shorten, visible

_DIFF_TAGS = {"same": "{}", "removed": "<del>{}</del>", "added": "<ins>{}</ins>"}
_DESCRIPTION_ON_TOP = 500  # characters
_CALLS_ON_TOP = 3
_BLOCK_WIDTH = 84  # a comment's code block scrolls sideways past about 95 columns
_OUTCOME_LINES = 3
_REQUEST_LINES = 5
_PLACES_IN_A_MENTION = 20
_MENTIONS_ON_TOP = 2
_LONG_LIST_CHARACTERS = 1000


def change_values(entry: Entry[SchemaChange]) -> Values:
    change = entry.first
    is_single = len(entry.members) == 1
    example = None if change.accepted else evidence.example_of(entry)
    description = entries.describe_changes(entry)
    return {
        "count": len(once_each(entry.findings)),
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


def hazard_values(entry: Entry[Hazard]) -> Values:
    return {
        "count": len(entry.members),
        "rule": entry.first.rule,
        "where": prose(entry.where),
        "subject": prose(entry.subject),
        "description": prose(places.describe_placed_hazard(entry)),
        "fix": prose(entry.first.suggestion),
        "fails": entry.first.fails and not entry.first.accepted,
        "id": " ".join(entries.distinct(hazard.id for hazard in entry.findings)) if entry.first.fails else "",
        "reason": prose(entry.first.reason),
        "places": [prose(place) for place in places.places_of_hazards(entry)],
    }


def removal_values(verdict: Verdict, limit: int) -> list[Values]:
    return [_removal(removal) for removal in removals(verdict, limit)]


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
        request = evidence.request_of(entry, call)
        lines += _request_lines(call, request) if request else _call_lines(call, sign)
    if len(calls) > limit:
        lines.append(f"  and {counted(len(calls) - limit, 'more call')}")
    return fenced(lines, "diff")


def _request_lines(call: CallEvidence, request: RequestEvidence) -> list[str]:
    lines = [f"  call: {evidence.spelled_call(call)}"]
    for sign, text in (("-", request.before), ("+", request.after)):
        wrapped = textwrap.wrap(visible(text), _BLOCK_WIDTH, max_lines=_REQUEST_LINES, placeholder=" …")
        lines += [f"{sign} {line}" for line in wrapped]
    return lines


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
