"""Grouping findings for people: the same one on many tools is one entry."""

import json
from collections.abc import Hashable, Iterable
from typing import Any, Generic, NamedTuple, TypeVar

from driftgate.compare.changes import Hazard, SchemaChange
from driftgate.compare.hazards import CLIENTS
from driftgate.compare.rules import ChangeType
from driftgate.policy.verdict import Verdict
from driftgate.text import Sentence, listing, say, shorten

Finding = TypeVar("Finding", SchemaChange, Hazard)

_WHOLE_ITEMS = ("prompt-added", "prompt-removed", "resource-added", "resource-removed")
_NOUNS = {"prompts": "prompts", "resources": "resources", "resourceTemplates": "resource templates"}
_TOOLS_SHOWN = 8
_WITNESS_CHARACTERS = 400
_STRING_CHARACTERS = 60
_ITEMS_SHOWN = 4


class Entry(NamedTuple, Generic[Finding]):
    server: str | None  # only where the report covers several
    findings: list[Finding]

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def where(self) -> Sentence | None:
        tools = list(dict.fromkeys(shorten(f.tool_name, 130) for f in self.findings if f.tool_name is not None))
        names = listing(tools, _TOOLS_SHOWN) if tools else None
        if self.server is None:
            return names
        return say("{}: {}", self.server, names) if names else say("{}", self.server)


def change_entries(verdict: Verdict, change_type: ChangeType) -> list[Entry[SchemaChange]]:
    """Those that still need a decision come first."""
    found = (
        (result.server, (c.rule, c.reason, _sameness(c)), c)
        for result in verdict.results
        for c in result.changes
        if c.type == change_type
    )
    return sorted(_grouped(verdict, found), key=lambda entry: entry.first.accepted)


def describe_changes(entry: Entry[SchemaChange]) -> str:
    change = entry.first
    if len(entry.findings) == 1 or change.rule not in _WHOLE_ITEMS:
        return change.description
    names = listing([shorten(found.path.partition(".")[2], 130) for found in entry.findings], _TOOLS_SHOWN)
    noun = _NOUNS[change.path.partition(".")[0]]
    return say(f"{len(entry.findings):,} {noun} were {change.rule.partition('-')[2]}: {{}}.", names)


def hazard_entries(verdict: Verdict) -> list[Entry[Hazard]]:
    found = ((r.server, (h.rule, h.description, _place(h), h.clients), h) for r in verdict.results for h in r.hazards)
    return _grouped(verdict, found)


def describe_hazard(hazard: Hazard) -> Sentence:
    clients = listing([say(CLIENTS[client]) for client in hazard.clients])
    place = _place(hazard).removeprefix(".")
    where = say(" It is at {}.", place) if place.count(".") > 1 else say("")
    return say("{}{} Reported to be refused by {}.", hazard.description, where, clients)


def witness_of(entry: Entry[SchemaChange]) -> tuple[Sentence, str] | None:
    """The words that introduce the entry's witness, and the witness, abridged if it is long."""
    change = next((change for change in entry.findings if change.evidence == "witness"), None)
    if change is None:
        return None
    of_tool = say(" to {}", change.tool_name) if len(entry.findings) > 1 else say("")
    if _place(change).startswith(".outputSchema"):
        words = say("A call{} may now return this, which was ruled out:", of_tool)
    else:
        words = say("This call{} worked and is now rejected:", of_tool)
    return words, abridged(change.witness)


def abridged(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _WITNESS_CHARACTERS // 2 else shorten(_abridge(value), _WITNESS_CHARACTERS)


def _abridge(value: Any) -> str:
    if isinstance(value, str) and len(value) > _STRING_CHARACTERS:
        return f"{json.dumps(value[:20] + '…', ensure_ascii=False)} ({len(value):,} characters)"
    if isinstance(value, list):
        more = [f"… ({len(value):,} items)"] if len(value) > _ITEMS_SHOWN else []
        return f"[{', '.join([*map(_abridge, value[:_ITEMS_SHOWN]), *more])}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_abridge(name)}: {_abridge(member)}" for name, member in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def _sameness(change: SchemaChange) -> Hashable:
    if change.rule in _WHOLE_ITEMS:
        return change.path.partition(".")[0]
    return change.description, _place(change), change.wording


def _place(finding: SchemaChange | Hazard) -> str:
    return finding.path.removeprefix(finding.tool_name or "")


def _grouped(verdict: Verdict, found: Iterable[tuple[str, Hashable, Finding]]) -> list[Entry[Finding]]:
    entries: dict[Hashable, Entry[Finding]] = {}
    for server, key, finding in found:
        entries.setdefault((server, key), Entry(server if len(verdict.results) > 1 else None, [])).findings.append(
            finding
        )
    return list(entries.values())
