"""Reading a server's `calls`."""

import json
import re
from typing import Any

from driftgate.config.values import Value, nearest
from driftgate.contract.call_format import MAX_CALLS
from driftgate.contract.calls import ListedCall
from driftgate.files import strict_json
from driftgate.text import say

_KEYS = ("id", "tool", "arguments", "expect")
_ID = re.compile(r"[A-Za-z0-9_-]+")
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
# JSON's spelling only. YAML would also read 007, 12:30 and 0x1F as numbers, which nobody expects of an argument.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_EARLIER_RESULT = re.compile(r"(?<!\$)\$\{calls\.([^.}]*)")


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
        arguments = _as_json_object(members["arguments"])
    call_id = None
    if "id" in members:
        call_id = members["id"].text()
        if not _ID.fullmatch(call_id):
            raise members["id"].unexpected("letters, digits, hyphens and underscores")
    expected = _expectation(members["expect"]) if "expect" in members else None
    return ListedCall(members["tool"].text(), arguments, call_id, expected)


def _expectation(value: Value) -> Any:
    if isinstance(value.raw, dict | list):
        return _as_json(value)
    if not value.text().strip():
        raise value.unexpected("text that the result contains, or a part of its JSON")
    return value.text()


def _check_references(entry: Value, call: ListedCall, earlier_ids: list[str]) -> None:
    for call_id in _EARLIER_RESULT.findall(json.dumps([call.arguments, call.expect])):
        if call_id in earlier_ids:
            continue
        problem = say("uses the result of {}, and no earlier call has that id", call_id)
        if earlier_ids:
            raise entry.error(problem, nearest(call_id, earlier_ids))
        raise entry.error(problem, say("Give an earlier call that {}.", "id"))


def _as_json_object(value: Value) -> dict[str, Any]:
    return {name: _as_json(member) for name, member in value.members().items()}


def _as_json(value: Value) -> Any:
    """The config's scalars are all text. An argument needs its JSON type."""
    if isinstance(value.raw, dict):
        return _as_json_object(value)
    if isinstance(value.raw, list):
        return [_as_json(item) for item in value.items()]
    if value.raw is None:
        return None

    text = value.text()
    if value.is_unquoted and text in _BOOLEANS:
        return _BOOLEANS[text]
    if value.is_unquoted and _NUMBER.fullmatch(text):
        try:
            return strict_json.loads(text)
        except strict_json.UnsafeJson:
            raise value.unexpected("a smaller number, or text in quotes") from None
    return text
