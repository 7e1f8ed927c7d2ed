"""Reading a server's `calls`."""

import json
import re
from typing import Any

from driftgate.config.values import Value, nearest
from driftgate.contract.call_format import MAX_CALLS
from driftgate.contract.calls import ListedCall
from driftgate.launch.references import references_in
from driftgate.text import say

_KEYS = ("id", "tool", "arguments", "expect")
_ID = re.compile(r"[A-Za-z0-9_-]+")


def read_calls(value: Value) -> tuple[ListedCall, ...]:
    entries = value.items()
    if len(entries) > MAX_CALLS:
        raise value.error(say(f"has more than the limit of {MAX_CALLS:,} entries"), say("List fewer."))
    calls = []
    ids: list[str] = []
    for entry in entries:
        call = _read_call(entry)
        _check_references(entry, call, ids)
        if call.id in ids:
            raise entry.error(say("repeats the id {}", call.id), say("Give each call an id of its own."))
        if call.id is not None:
            ids.append(call.id)
        calls.append(call)
    return tuple(calls)


def _read_call(entry: Value) -> ListedCall:
    members = {}
    for key, member in entry.members().items():
        if key not in _KEYS:
            raise entry.unknown(key, "key", _KEYS)
        if member.raw is not None:
            members[key] = member

    if "tool" not in members:
        raise entry.error(say("names no {}", "tool"), say("Write it like {}.", "{tool: search, arguments: {q: a}}"))
    arguments = {}
    if "arguments" in members:
        arguments = {name: member.as_json() for name, member in members["arguments"].members().items()}
    call_id = None
    if "id" in members:
        call_id = members["id"].text()
        if not _ID.fullmatch(call_id):
            raise members["id"].unexpected("letters, digits, hyphens and underscores")
    expected = _expectation(members["expect"]) if "expect" in members else None
    return ListedCall(members["tool"].text(), arguments, call_id, expected)


def _expectation(value: Value) -> Any:
    if isinstance(value.raw, dict | list):
        return value.as_json()
    if not value.text().strip():
        raise value.unexpected("text that the result contains, or a part of its JSON")
    return value.text()


def _check_references(entry: Value, call: ListedCall, earlier_ids: list[str]) -> None:
    for reference in references_in(json.dumps([call.arguments, call.expect], ensure_ascii=False)):
        if reference.call is None or (call_id := reference.call.split(".")[1]) in earlier_ids:
            continue
        problem = say("uses the result of {}, and no earlier call has that id", call_id)
        if earlier_ids:
            raise entry.error(problem, nearest(call_id, earlier_ids))
        raise entry.error(problem, say("Give an earlier call that {}.", "id"))
