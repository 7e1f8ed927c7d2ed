"""What shows a break: a call that was really made, or a value on which the schemas disagree.

Only a call that was made "worked" or "fails". A witness speaks of the schemas, since a server may coerce the value,
or may have refused it all along.
"""

import json
from typing import Any, NamedTuple

from driftgate.compare.changes import CallEvidence, RequestEvidence, SchemaChange, SourceLine
from driftgate.compare.location import Location
from driftgate.report.entries import Entry, distinct
from driftgate.report.words import name_of, names
from driftgate.text import Sentence, say, shorten

_VALUE_CHARACTERS = 400
_STRING_CHARACTERS = 60
_ITEMS_SHOWN = 4


class Witness(NamedTuple):
    introduction: Sentence
    value: str  # abridged, if it is long
    rewritten: str | None  # the same call as the new schema wants it


def calls_of(entry: Entry[SchemaChange]) -> list[CallEvidence]:
    """The calls that were made. One that several servers were sent counts once."""
    calls = {}
    for change in entry.findings:
        if change.call and change.call.tool is not None:
            calls[told(change.call)] = change.call
    return list(calls.values())


def request_of(entry: Entry[SchemaChange], call: CallEvidence) -> RequestEvidence | None:
    """What the two servers sent for this call, where that says more than its outcome does."""
    requests = (change.request for change in entry.findings if change.call is call and change.rule != "call-fails")
    return next(requests, None)


def spelled_call(call: CallEvidence) -> str:
    return f"{name_of(call.tool or '')} {abridged(call.arguments)}"


def told(call: CallEvidence) -> Sentence:
    """The call and its outcomes, on one line."""
    return say("Call: {} · before: {} · now: {}", spelled_call(call), call.before, call.after)


def witness_of(entry: Entry[SchemaChange]) -> Witness | None:
    """One witness stands for the whole entry."""
    change = next((change for change in entry.findings if change.evidence == "witness"), None)
    if change is None:
        return None

    is_output = change.location.side == "outputSchema"
    which_tool = say("")
    if len(entry.tools) > 1 and change.tool_name is not None:
        which_tool = say(" of {}" if is_output else " to {}", name_of(change.tool_name))
    if is_output:
        introduction = say("The old schema ruled out this result{}:", which_tool)
    else:
        introduction = say("The new schema rejects this call{}:", which_tool)
    return Witness(introduction, abridged(change.witness), _rewritten_call(change))


def example_of(entry: Entry[SchemaChange]) -> str | None:
    """A call as it must now be written. It belongs to the witness, where there is one."""
    if witness := witness_of(entry):
        return witness.rewritten
    return _rewritten_call(entry.first)


def mentions_of(changes: list[SchemaChange], limit: int) -> list[Sentence]:
    """For each removed or renamed tool whose name still stands somewhere, a sentence that says where."""
    places: dict[str, list[str]] = {}
    for change in changes:
        for mention in change.mentions:
            places.setdefault(change.location.item or change.path, []).append(_spelled_mention(mention))

    sentences = []
    for tool, found in places.items():
        sentences.append(say("{} is still named in {}.", name_of(tool), names(distinct(found), limit)))
    return sentences


def abridged(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    if len(text) <= _VALUE_CHARACTERS // 2:
        return text
    return shorten(_abridge(value), _VALUE_CHARACTERS)


def _rewritten_call(change: SchemaChange) -> str | None:
    if change.migration is None:
        return None
    return change.migration.code_example


def _spelled_mention(mention: SourceLine | Location) -> str:
    if isinstance(mention, SourceLine):
        return f"{mention.file}:{mention.line}"
    return str(mention)


def _abridge(value: Any) -> str:
    if isinstance(value, str) and len(value) > _STRING_CHARACTERS:
        start = json.dumps(value[:20] + "…", ensure_ascii=False)
        return f"{start} ({len(value):,} characters)"
    if isinstance(value, list):
        items = [_abridge(item) for item in value[:_ITEMS_SHOWN]]
        if len(value) > _ITEMS_SHOWN:
            items.append(f"… ({len(value):,} items)")
        return "[" + ", ".join(items) + "]"
    if isinstance(value, dict):
        members = [f"{_abridge(name)}: {_abridge(member)}" for name, member in value.items()]
        return "{" + ", ".join(members) + "}"
    return json.dumps(value, ensure_ascii=False)
