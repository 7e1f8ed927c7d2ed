"""Changes to `x-mcp-header`, the keyword that has a stateless client copy an argument into an HTTP header."""

import re
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

from driftgate.compare.as_written import Steps, used_parts
from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.location import Location
from driftgate.compare.subjects import named_field
from driftgate.contract.items import object_at
from driftgate.contract.model import Tool
from driftgate.schema.dialects import Part, every_part
from driftgate.text import Sentence, literal, say

_KEYWORD = "x-mcp-header"
_HTTP_TOKEN = re.compile(r"[!#$%&'*+\-.^_`|~0-9A-Za-z]+")


class InvalidHeader(NamedTuple):
    steps: Steps
    reason: Sentence


def invalid_headers(schema: Any) -> Iterator[InvalidHeader]:
    """Clients drop a tool for any of these. They look in unused definitions too."""
    parts = _annotated_parts(schema)
    uses = Counter(str(part.schema[_KEYWORD]).lower() for part in parts)
    for part in parts:
        header = part.schema[_KEYWORD]
        if not _is_plain_field(part.steps):
            yield InvalidHeader(part.steps, say("it is not on a field that {} alone leads to", "properties"))
        elif not isinstance(header, str) or not _HTTP_TOKEN.fullmatch(header):
            yield InvalidHeader(part.steps, say("{} cannot be part of a header's name", literal(header)))
        elif part.schema.get("type") not in ("string", "integer", "boolean"):
            yield InvalidHeader(part.steps, say("its field's type is not exactly string, integer or boolean"))
        elif uses[header.lower()] > 1:
            yield InvalidHeader(part.steps, say("another field has the header {} too", header))


def header_changes(old: Tool, new: Tool) -> list[SchemaChange]:
    before = old.get("inputSchema")
    after = new.get("inputSchema")
    old_headers = _headers(before)
    new_headers = _headers(after)
    if not old_headers and not new_headers:
        return []

    root = Location("tools", old["name"], "inputSchema")
    was_invalid = list(invalid_headers(before))
    is_invalid = list(invalid_headers(after))
    if was_invalid and is_invalid:
        return []  # clients never had the tool
    if was_invalid:
        description = say("An invalid {} was repaired, so clients list the tool again.", _KEYWORD)
        return [change("schema-repaired", root.below(*was_invalid[0].steps), description, values=_KEYWORD)]
    if is_invalid:
        # Of two fields with one header, the one that had it first is not at fault.
        edited = [fault for fault in is_invalid if old_headers.get(fault.steps) != new_headers[fault.steps]]
        return [_became_invalid(root, fault) for fault in edited or is_invalid]

    changes: list[SchemaChange] = []
    old_fields = _Fields(before)
    new_fields = _Fields(after)
    for steps in old_headers | new_headers:
        if old_fields.has(steps) and new_fields.has(steps):
            changes += _field_changes(old_headers.get(steps), new_headers.get(steps), root.below(*steps))
    return changes


def without_headers(tool: Tool, reported: list[SchemaChange]) -> Tool:
    """So that the keyword is not reported once more, as metadata."""
    if not reported:
        return tool
    places = {found.location.steps for found in reported}
    tool = deepcopy(tool)
    for part in _annotated_parts(tool.get("inputSchema")):
        if part.steps in places:
            del part.schema[_KEYWORD]
    return tool


def _became_invalid(root: Location, fault: InvalidHeader) -> SchemaChange:
    description = say("Clients now drop the tool, because an {} is invalid: {}.", _KEYWORD, fault.reason)
    return change("header-invalid", root.below(*fault.steps), description, values=str(fault.reason))


def _field_changes(old: str | None, new: str | None, location: Location) -> Iterator[SchemaChange]:
    field = location.steps[-1]
    if new is None:
        description = say("{} is no longer copied into the header {}.", named_field(field, "field"), f"Mcp-Param-{old}")
        yield change("header-removed", location, description, values=old)
    elif old is None or old.lower() != new.lower():
        description = say(
            "Over HTTP, a call with the field {} now needs the header {}.", named_field(field), f"Mcp-Param-{new}"
        )
        yield change("header-required", location, description, values=[old, new])


def _annotated_parts(schema: Any) -> list[Part]:
    if _KEYWORD not in repr(schema):  # few schemas have one, and this is far quicker than walking them
        return []
    return [part for part in every_part(schema) if _KEYWORD in part.schema]


def _headers(schema: Any) -> dict[Steps, Any]:
    return {part.steps: part.schema[_KEYWORD] for part in _annotated_parts(schema)}


def _is_plain_field(steps: Steps) -> bool:
    return set(steps[::2]) == {"properties"}


class _Fields:
    def __init__(self, schema: Any) -> None:
        self._schema = schema
        self._names_anywhere: set[str] = set()
        for part in used_parts(schema):
            self._names_anywhere.update(object_at(part.schema, "properties"))

    def has(self, steps: Steps) -> bool:
        """Whether the schema has the field, even if it reaches the field's object through a `$ref` or a union."""
        owner = object_at(self._schema)
        for name in steps[1::2]:
            if name not in object_at(owner, "properties"):
                leads_elsewhere = any(keyword in owner for keyword in ("$ref", "allOf", "anyOf", "oneOf"))
                return leads_elsewhere and steps[-1] in self._names_anywhere
            owner = object_at(owner, "properties", name)
        return True
