"""Grouping findings for people: one cause is one entry, however many fields, tools and servers it reaches."""

import sys
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from driftgate.compare.changes import Hazard, SchemaChange
from driftgate.compare.hazards import CLIENTS
from driftgate.compare.rules import RULES, ChangeType
from driftgate.policy.apply import DEPRECATED_REASON
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.report.causes import WHOLE_ITEM_VERBS, cause_of, field_of, said_of_fields
from driftgate.report.words import counted, names, names_or_count
from driftgate.text import Sentence, listing, say

Finding = TypeVar("Finding", SchemaChange, Hazard)

ALL = sys.maxsize  # as a limit on a list of names
NOUNS = {"tools": "tool", "prompts": "prompt", "resources": "resource", "resourceTemplates": "resource template"}
_NAMES_IN_WHERE = 8
_CATALOGUE_ORDER = {rule: position for position, rule in enumerate(RULES)}
_REFUSAL_RULES = ("listing-refused", "schema-invalid", "header-invalid")
_WHOLE_SERVER_RULES = ("listing-refused", "message-refused", "listing-fails", "http-changed", "protocol-era-dropped")


class Member(NamedTuple, Generic[Finding]):
    server: str | None  # only where the report covers several
    finding: Finding


@dataclass
class Entry(Generic[Finding]):
    members: list[Member[Finding]] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        return [member.finding for member in self.members]

    @property
    def first(self) -> Finding:
        return self.members[0].finding

    @property
    def servers(self) -> list[str]:
        return distinct(member.server for member in self.members)

    @property
    def tools(self) -> list[str]:
        """The tools that the description leaves unnamed."""
        tools = distinct(finding.tool_name for finding in self.findings)
        if len(tools) > 1 and self.first.rule in WHOLE_ITEM_VERBS:
            return []
        return tools

    @property
    def fields(self: "Entry[SchemaChange]") -> list[str]:
        return distinct(map(field_of, self.findings))

    @property
    def where(self) -> Sentence | None:
        """The servers and tools, by name."""
        return _servers_and_tools(names(self.servers, _NAMES_IN_WHERE), names(self.tools, _NAMES_IN_WHERE))

    @property
    def subject(self) -> Sentence | None:
        """The servers and tools, as a count where they are many."""
        return _servers_and_tools(names_or_count(self.servers, "server"), names_or_count(self.tools, "tool"))


def distinct(values: Iterable[str | None]) -> list[str]:
    return [value for value in dict.fromkeys(values) if value is not None]


def own_changes(verdict: Verdict) -> list[Member[SchemaChange]]:
    """Every change but those that are set apart as the base's."""
    return [member for member in _changes(verdict) if not _is_set_apart(verdict, member.finding)]


def change_entries(verdict: Verdict, change_type: ChangeType) -> list[Entry[SchemaChange]]:
    """The changes of one type, with the most pressing first."""
    return _change_entries(member for member in own_changes(verdict) if member.finding.type == change_type)


def inherited_entries(verdict: Verdict) -> list[Entry[SchemaChange]]:
    """What the base's server had already, and only its stale baseline lacked."""
    return _change_entries(member for member in _changes(verdict) if _is_set_apart(verdict, member.finding))


def hazard_entries(verdict: Verdict) -> list[Entry[Hazard]]:
    entries: dict[Hashable, Entry[Hazard]] = {}
    for result in verdict.results:
        refused = _refused_tools(result)
        for hazard in result.hazards:
            if (
                hazard.tool_name in refused
                and all(client.endswith("-sdk") for client in hazard.clients)
                and not hazard.fails
            ):
                continue  # It is told as a break already.
            cause = (hazard.rule, hazard.description, hazard.clients, hazard.fails, hazard.accepted)
            entries.setdefault(cause, Entry()).members.append(Member(_label(verdict, result.server), hazard))
    return sorted(entries.values(), key=lambda one: (one.first.accepted, not one.first.fails, -len(one.members)))


def comes_first(entry: Entry[SchemaChange]) -> bool:
    """A call that really failed, or a fault that takes the whole server down, is told even before a removal."""
    change = entry.first
    if change.accepted:
        return False
    was_seen = any(finding.evidence == "run" for finding in entry.findings)
    return was_seen or change.location.surface == "package" or change.rule in _WHOLE_SERVER_RULES


def describe_changes(entry: Entry[SchemaChange]) -> str:
    """One sentence for all of the entry's changes. It names every whole item, and fields if they are few."""
    if entry.first.rule in WHOLE_ITEM_VERBS:
        return _describe_whole_items(entry)

    # A shared rename claims no more confidence than its weakest case has.
    change = min(entry.findings, key=lambda finding: finding.confidence or 0)
    if len(entry.fields) > 1:
        how_many = len({finding.location for finding in entry.findings})
        return said_of_fields(change, entry.fields, how_many)
    return change.description


def advice_for(entry: Entry[SchemaChange]) -> str | None:
    """The fix. Where each change has one of its own, the rule's general advice stands for them all."""
    if entry.first.accepted:
        return None
    suggestions = distinct(change.migration.suggestion for change in entry.findings if change.migration)
    if len(suggestions) > 1:
        return RULES[entry.first.rule].advice() or suggestions[0]
    return next(iter(suggestions), None)


def needs_deprecation_note(change: SchemaChange) -> bool:
    """Whether to say that a removal was announced. The reason for which the config allows one says that already."""
    return change.was_deprecated and change.reason != DEPRECATED_REASON


def describe_hazard(hazard: Hazard) -> Sentence:
    clients = listing([say(CLIENTS[client]) for client in hazard.clients])
    if hazard.rule == "stdout-text":
        return say("{} Reported to cause errors in {}.", hazard.description, clients)
    return say("{} Reported to be refused by {}.", hazard.description, clients)


def _refused_tools(result: ServerResult) -> set[str | None]:
    """The tools that an official client cannot load, where that is still to be answered."""
    return {change.tool_name for change in result.changes if change.rule in _REFUSAL_RULES and not change.accepted}


def _describe_whole_items(entry: Entry[SchemaChange]) -> str:
    change = entry.first
    items = distinct(finding.location.item for finding in entry.findings)
    if len(items) <= 1:
        return change.description
    how_many = counted(len(items), NOUNS[change.location.surface])
    return say(f"{how_many} were {WHOLE_ITEM_VERBS[change.rule]}: {{}}.", names(items, ALL))


def _servers_and_tools(servers: Sentence, tools: Sentence) -> Sentence | None:
    if servers and tools:
        return say("{} in {}", tools, servers)
    return servers or tools or None


def _changes(verdict: Verdict) -> list[Member[SchemaChange]]:
    members = []
    for result in verdict.results:
        members += [Member(_label(verdict, result.server), change) for change in result.changes]
    return members


def _label(verdict: Verdict, server: str) -> str | None:
    if len(verdict.results) > 1:
        return server
    return None


def _is_set_apart(verdict: Verdict, change: SchemaChange) -> bool:
    """An inherited change that fails the check stays with the others, since it needs an answer here."""
    fails = change.type in verdict.policy.failing_types and not change.accepted
    return change.inherited is not None and not fails


def _change_entries(members: Iterable[Member[SchemaChange]]) -> list[Entry[SchemaChange]]:
    entries: dict[Hashable, Entry[SchemaChange]] = {}
    for member in members:
        entries.setdefault(cause_of(member.finding), Entry()).members.append(member)
    return sorted(entries.values(), key=_reading_order)


def _reading_order(entry: Entry[SchemaChange]) -> tuple[int, ...]:
    """False sorts first, so each line names what goes to the back."""
    change = entry.first
    position = _CATALOGUE_ORDER[change.rule]
    if change.type != "breaking":
        # New wording is a new prompt for a model, so it matters more than a new title or icon.
        return (change.accepted, change.wording is None, position, -len(entry.members))

    return (
        change.accepted,
        not any(finding.call and finding.call.tool for finding in entry.findings),
        not comes_first(entry),
        change.rule not in WHOLE_ITEM_VERBS,
        change.evidence == "undecided",
        -len(entry.members),
        position,
    )
