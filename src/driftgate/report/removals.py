"""The names of what is gone, with one line for each kind of thing. A comment always shows these."""

from typing import NamedTuple

from driftgate.compare.changes import SchemaChange
from driftgate.policy.apply import DEPRECATED_REASON
from driftgate.policy.verdict import Verdict
from driftgate.report.causes import field_of
from driftgate.report.entries import NOUNS, Entry, Member, advice_for, distinct, own_changes
from driftgate.report.words import joined, name_of, names_or_count, plural
from driftgate.text import Sentence, listing, say, shorten


class _Kind(NamedTuple):
    adjective: str
    noun: str | None = None  # unset where the surface has the noun
    is_part_of_an_item: bool = False


# By rule, in the order of the lines.
_KINDS = {
    "server-removed": _Kind("Removed", "server"),
    "tool-removed": _Kind("Removed"),
    "tool-renamed": _Kind("Renamed"),
    "field-removed": _Kind("Removed", "field", is_part_of_an_item=True),
    "output-field-removed": _Kind("Removed", "result field", is_part_of_an_item=True),
    "prompt-removed": _Kind("Removed"),
    "prompt-argument-removed": _Kind("Removed", "prompt argument", is_part_of_an_item=True),
    "resource-removed": _Kind("Removed"),
    "capability-withdrawn": _Kind("Withdrawn", "capability"),
}
# Past this many remarks in a line, they would bury the names. The full entries still have them.
_MAX_REMARKS = 6
_REASON_CHARACTERS = 100


class Removal(NamedTuple):
    title: str  # such as "Removed tools"
    names: Sentence
    fix: str | None
    changes: list[SchemaChange]


def is_removal(change: SchemaChange) -> bool:
    return change.rule in _KINDS


def removals(verdict: Verdict, limit: int) -> list[Removal]:
    """`limit` is on the names in one run. It is only for a list so long that GitHub would refuse the comment."""
    lines: dict[tuple[str, str], list[Member[SchemaChange]]] = {}
    members = own_changes(verdict)
    for rule, kind in _KINDS.items():
        for member in members:
            if member.finding.rule == rule:
                noun = kind.noun or NOUNS[member.finding.location.surface]
                lines.setdefault((rule, noun), []).append(member)
    return [_removal(_KINDS[rule], noun, found, limit) for (rule, noun), found in lines.items()]


def _removal(kind: _Kind, noun: str, members: list[Member[SchemaChange]], limit: int) -> Removal:
    by_name: dict[Sentence, Entry[SchemaChange]] = {}
    for member in members:
        by_name.setdefault(_name(member.finding), Entry()).members.append(member)

    by_remark: dict[Sentence, list[Sentence]] = {}
    for name, entry in by_name.items():
        by_remark.setdefault(_remark(kind, entry), []).append(name)
    if len(by_remark) > _MAX_REMARKS:
        by_remark = {say(""): list(by_name)}
    runs = [_run(found, remark, limit) for remark, found in by_remark.items()]

    unanswered = [member for member in members if _needs_an_answer(member.finding)]
    fix = None
    if unanswered:
        fix = advice_for(Entry(unanswered))
    changes = [member.finding for member in members]
    adjective = "Renamed" if all(change.renamed_to for change in changes) else kind.adjective
    return Removal(f"{adjective} {plural(noun, len(by_name))}", joined(runs, "; "), fix, changes)


def _needs_an_answer(change: SchemaChange) -> bool:
    return change.type == "breaking" and not change.accepted


def _name(change: SchemaChange) -> Sentence:
    location = change.location
    if change.rule == "capability-withdrawn":
        return name_of(".".join(location.steps) or change.path)
    if _KINDS[change.rule].is_part_of_an_item and location.steps:
        return name_of(field_of(change) or location.steps[-1])

    name = name_of(location.item or change.path)
    if change.renamed_to:
        name = say("{} → {}", name, name_of(change.renamed_to))
    if change.confidence is not None:
        name = say(f"{{}} ({change.confidence:.0%} sure)", name)
    return name


def _remark(kind: _Kind, entry: Entry[SchemaChange]) -> Sentence:
    """Where a name is gone from, and what is known about its going."""
    changes = entry.findings
    remarks = []
    if kind.is_part_of_an_item:
        items = distinct(change.location.item for change in changes)
        remarks.append(say("from {}", names_or_count(items, NOUNS[entry.first.location.surface])))
    if entry.servers and kind.noun != "server":
        remarks.append(say("in {}", names_or_count(entry.servers, "server")))
    if all(change.was_deprecated for change in changes):
        remarks.append(say("deprecated before"))
    if all(change.type != "breaking" or change.reason == DEPRECATED_REASON for change in changes):
        remarks.append(say("allowed by the config"))
    elif all(change.reason for change in changes):
        remarks.append(say("accepted: {}", shorten(entry.first.reason or "", _REASON_CHARACTERS)))
    return joined(remarks, ", ")


def _run(found: list[Sentence], remark: Sentence, limit: int) -> Sentence:
    """Names that share a remark."""
    names = listing(found, limit)
    if not remark:
        return names
    how_many = {1: "", 2: "both "}.get(len(found), "all ")
    return say(f"{{}} ({how_many}{{}})", names, remark)
