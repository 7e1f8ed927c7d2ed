"""The members that clients check in each item of a list and in the rest of a response, and their types.

The TypeScript clients take exactly the protocol's types. The Python clients also take null for an optional member,
and convert what looks like a boolean or a number.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from driftgate.compare.as_written import ABSENT, Steps
from driftgate.compare.clients.model import Clients, Refusal
from driftgate.text import literal, say

_NUMERAL = re.compile(r"[01]?\.\d+|[01]")
_TRUE_WORDS = ("true", "t", "yes", "y", "on", "1")
_FALSE_WORDS = ("false", "f", "no", "n", "off", "0")


@dataclass(frozen=True)
class Member:
    types: tuple[type, ...]
    expected: str  # the same in words
    is_required: bool = False
    choices: tuple[str, ...] = ()
    members: Mapping[str, "Member"] = field(default_factory=dict)  # of an object
    each: "Member | None" = None  # of a list
    values: "Member | None" = None  # of an object whose keys are free
    checked_by: Clients = Clients.ALL


def _object(**members: Member) -> Member:
    return Member((dict,), "an object", members=members)


def _list_of(each: Member) -> Member:
    return Member((list,), "a list", each=_required(each))


def _choice(*choices: str) -> Member:
    return Member((str,), " or ".join(map(literal, choices)), choices=choices)


def _required(member: Member) -> Member:
    return replace(member, is_required=True)


def _only_for(clients: Clients, member: Member) -> Member:
    return replace(member, checked_by=clients)


def _schema_root(type_checkers: Clients) -> Member:
    field_checkers = Clients.HANDSHAKE & ~Clients.PYTHON_1
    members = {
        "type": _only_for(type_checkers, _required(_choice("object"))),
        "properties": _only_for(field_checkers, _object()),
        "required": _only_for(field_checkers, _list_of(_STRING)),
        "$schema": _only_for(Clients.PYTHON_2 | Clients.STATELESS, _STRING),
    }
    return _object(**members)


_STRING = Member((str,), "a string")
_BOOLEAN = Member((bool,), "true or false")
_PRIORITY = Member((int, float), "a number from 0 to 1")
_ICON = _object(
    src=_required(_STRING),
    mimeType=_STRING,
    sizes=_list_of(_STRING),
    theme=_only_for(~Clients.PYTHON_1, _choice("light", "dark")),
)
_COMMON = {"title": _STRING, "description": _STRING, "icons": _list_of(_ICON), "_meta": _object()}
_HINTS = _object(
    title=_STRING, readOnlyHint=_BOOLEAN, destructiveHint=_BOOLEAN, idempotentHint=_BOOLEAN, openWorldHint=_BOOLEAN
)
_EXECUTION = _object(taskSupport=_choice("forbidden", "optional", "required"))
_ARGUMENT = _object(
    name=_required(_STRING),
    title=_only_for(Clients.PYTHON_2 | Clients.PYTHON_2_STATELESS, _STRING),
    description=_STRING,
    required=_BOOLEAN,
)

TOOL = _object(
    **_COMMON,
    inputSchema=_required(_schema_root(~Clients.PYTHON_1)),
    outputSchema=_schema_root(Clients.HANDSHAKE & ~Clients.PYTHON_1),
    annotations=_HINTS,
    execution=_only_for(~Clients.TYPESCRIPT_2_STATELESS, _EXECUTION),
)
PROMPT = _object(**_COMMON, arguments=_list_of(_ARGUMENT))
RESOURCE = _object(
    **_COMMON,
    name=_required(_STRING),
    mimeType=_STRING,
    annotations=_object(audience=_list_of(_choice("user", "assistant")), priority=_PRIORITY),
)

_LIFETIME = Member((int,), "a whole number from 0")
_CACHE_HINTS = {"resultType": _STRING, "ttlMs": _LIFETIME, "cacheScope": _choice("public", "private")}
_NAMED_OBJECTS = Member((dict,), "an object", values=_required(_object()))
_IDENTITY = _object(
    name=_required(_STRING),
    version=_required(_STRING),
    title=_STRING,
    description=_only_for(~Clients.PYTHON_1, _STRING),
    websiteUrl=_STRING,
    icons=_list_of(_ICON),
)
_CAPABILITIES = _object(
    tools=_object(listChanged=_BOOLEAN),
    prompts=_object(listChanged=_BOOLEAN),
    resources=_object(listChanged=_BOOLEAN, subscribe=_BOOLEAN),
    logging=_object(),
    completions=_object(),
    tasks=_only_for(~Clients.TYPESCRIPT_2_STATELESS, _object()),
    experimental=_NAMED_OBJECTS,
    extensions=_only_for(~Clients.PYTHON_1, _NAMED_OBJECTS),
)
_GREETING = {"capabilities": _required(_CAPABILITIES), "instructions": _STRING, "_meta": _object()}

HANDSHAKE_GREETING = _object(**_GREETING, serverInfo=_required(_IDENTITY))
STATELESS_RESULT = _object(resultType=_required(_STRING))
COMPLETE_PAGE = _object(resultType=_only_for(Clients.TYPESCRIPT, _choice("complete")))


def stateless_greeting(result: Mapping[str, Any]) -> Member:
    """It may leave out its cache hints, and only Python checks those that it has."""
    hints = {key: _only_for(Clients.PYTHON, _required(hint)) for key, hint in _CACHE_HINTS.items() if key in result}
    return _object(**_GREETING, **hints)


def page(key: str, *, is_stateless: bool) -> Member:
    """One page of the list that has this key, apart from its items."""
    hints = {name: _required(hint) for name, hint in _CACHE_HINTS.items() if is_stateless}
    return _object(**{key: _required(Member((list,), "a list"))}, nextCursor=_STRING, _meta=_object(), **hints)


def member_refusals(value: Any, member: Member, steps: Steps = ()) -> Iterator[Refusal]:
    """The faults in a value, and in what it holds."""
    if value is ABSENT and not member.is_required:
        return
    if not _fits(value, member):
        yield _refusal(value, member, steps)
        return

    inner: list[Refusal] = []
    for key, child in member.members.items():
        inner += member_refusals(value.get(key, ABSENT), child, (*steps, key))
    if member.each is not None:
        for index, entry in enumerate(value):
            inner += member_refusals(entry, member.each, (*steps, str(index)))
    if member.values is not None:
        for key, entry in value.items():
            inner += member_refusals(entry, member.values, (*steps, key))
    for refusal in inner:
        yield refusal._replace(lose_list=refusal.lose_list & member.checked_by)


def as_boolean(value: Any) -> bool | None:
    """The boolean that the Python clients read in a value such as "true" or 0."""
    if isinstance(value, str):
        if value.lower() in _TRUE_WORDS + _FALSE_WORDS:
            return value.lower() in _TRUE_WORDS
        return None
    if value in (0, 1):
        return bool(value)
    return None


def _fits(value: Any, member: Member) -> bool:
    if type(value) not in member.types:
        return False
    if member is _PRIORITY:
        return bool(0 <= value <= 1)
    if member.expected == _LIFETIME.expected:
        return bool(value >= 0)
    return not member.choices or value in member.choices


def _refusal(value: Any, member: Member, steps: Steps) -> Refusal:
    name = ".".join(steps)
    clients = member.checked_by
    if value is ABSENT:
        return Refusal(steps, say("{} is missing", name), f"Add it, as {member.expected}.", clients)
    if value is None and not member.is_required:
        fix = "Leave out a member that has no value, instead of sending null."
        return Refusal(steps, say("{} is null", name), fix, clients & Clients.TYPESCRIPT)
    if _python_converts(value, member):
        clients &= Clients.TYPESCRIPT
    problem = say(f"{{}} is {{}}, not {member.expected}", name, literal(value, 40))
    return Refusal(steps, problem, f"Make it {member.expected}.", clients)


def _python_converts(value: Any, member: Member) -> bool:
    if member is _BOOLEAN:
        return as_boolean(value) is not None
    if member.expected == _LIFETIME.expected:
        return isinstance(value, int) or (isinstance(value, str) and value.isdigit()) or value == 0
    if member is _PRIORITY and isinstance(value, str):
        return _NUMERAL.fullmatch(value) is not None and float(value) <= 1
    return member is _PRIORITY and isinstance(value, bool)
