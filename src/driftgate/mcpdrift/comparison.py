"""Comparing a live server with mcpdrift's baseline, on what that recorded and by that tool's table.

The baseline has too little of each schema for a witness or a proof, so every change rests on a rule.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.location import Location
from driftgate.compare.wording import note_changes
from driftgate.contract.items import object_at
from driftgate.contract.model import Tool
from driftgate.text import Sentence, say

LOSSY_NOTE = say(
    "The baseline is mcpdrift's, so only what that records was compared. {} writes a full one.", "driftgate snapshot"
)


class _Parameter(NamedTuple):
    type: str
    is_required: bool

    @property
    def need(self) -> str:
        return "required" if self.is_required else "optional"


def compare_lossy(old: list[Tool], new: list[Tool]) -> Iterator[SchemaChange]:
    before = {tool["name"]: tool for tool in old}
    after = {tool["name"]: tool for tool in new}
    for name in before | after:
        location = Location("tools", name)
        if name not in after:
            yield change("tool-removed", location, say("The tool was removed."))
        elif name not in before:
            yield change("tool-added", location, say("The tool was added."))
        else:
            yield from _tool_changes(before[name], after[name], location)


def _tool_changes(old: Tool, new: Tool, location: Location) -> Iterator[SchemaChange]:
    yield from note_changes(_wording(old), _wording(new), location, say("the tool"))
    before, after = _parameters(old), _parameters(new)
    for name in before | after:
        field = Location("tools", location.item, "inputSchema", ("properties", name))
        was, now = before.get(name), after.get(name)
        for rule, description in _field_changes(name, was, now):
            yield change(rule, field, description, values=[was, now])


def _field_changes(name: str, old: _Parameter | None, new: _Parameter | None) -> Iterator[tuple[str, Sentence]]:
    """Each rule that applies, with its description."""
    if new is None:
        yield "field-removed", say("The field {} was removed.", name)
        return
    if old is None:
        yield f"{new.need}-field-added", say(f"The {new.need} field {{}} was added.", name)
        return
    if old.type != new.type:
        yield "type-narrowed", say("The type of {} changed from {} to {}.", name, old.type, new.type)
    if old.is_required != new.is_required:
        yield f"field-became-{new.need}", say(f"The field {{}} became {new.need}.", name)


def _wording(tool: Tool) -> dict[str, Any]:
    return {"description": tool.get("description") or ""}


def _parameters(tool: Tool) -> dict[str, _Parameter]:
    """The top-level fields."""
    required = object_at(tool, "inputSchema").get("required")
    parameters = {}
    for name, field in object_at(tool, "inputSchema", "properties").items():
        is_required = isinstance(required, list) and name in required
        parameters[name] = _Parameter(_type(object_at(field).get("type")), is_required)
    return parameters


def _type(declared: Any) -> str:
    if isinstance(declared, list):
        return " | ".join(sorted(map(str, declared)))
    return str(declared or "any")
