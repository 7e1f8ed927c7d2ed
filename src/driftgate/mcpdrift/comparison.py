"""Comparing a live server with mcpdrift's baseline, on what that recorded and by that tool's table.

The baseline has too little of each schema for a witness or a proof, so every change rests on a rule.
"""

from collections.abc import Iterator
from typing import Any

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.wording import note_changes
from driftgate.contract.items import object_at
from driftgate.contract.model import Tool
from driftgate.text import say


def compare_lossy(old: list[Tool], new: list[Tool]) -> Iterator[SchemaChange]:
    before, after = ({tool["name"]: tool for tool in side} for side in (old, new))
    for name in before | after:
        if name not in before or name not in after:
            verb = "added" if name in after else "removed"
            yield change(f"tool-{verb}", name, say(f"The tool was {verb}."), tool=name)
            continue
        notes = [{"description": side[name].get("description") or ""} for side in (before, after)]
        yield from note_changes(notes[0], notes[1], name, say("the tool"), name)
        was, now = _parameters(before[name]), _parameters(after[name])
        for field in was | now:
            for rule, description in _field_changes(field, was.get(field), now.get(field)):
                path = f"{name}.inputSchema.properties.{field}"
                yield change(rule, path, description, tool=name, values=[was.get(field), now.get(field)])


def _field_changes(name: str, old: tuple[str, bool] | None, new: tuple[str, bool] | None) -> Iterator[tuple[str, str]]:
    if new is None:
        yield "field-removed", say("The field {} was removed.", name)
    elif old is None:
        need = "required" if new[1] else "optional"
        yield f"{need}-field-added", say(f"The {need} field {{}} was added.", name)
    else:
        if old[0] != new[0]:
            yield "type-narrowed", say("The type of {} changed from {} to {}.", name, old[0], new[0])
        if old[1] != new[1]:
            need = "required" if new[1] else "optional"
            yield f"field-became-{need}", say(f"The field {{}} became {need}.", name)


def _parameters(tool: Tool) -> dict[str, tuple[str, bool]]:
    """Each top-level field's type, and whether it is required."""
    schema = object_at(tool.get("inputSchema"))
    required = schema.get("required")
    return {
        name: (_type(object_at(field).get("type")), isinstance(required, list) and name in required)
        for name, field in object_at(schema.get("properties")).items()
    }


def _type(declared: Any) -> str:
    return " | ".join(sorted(map(str, declared))) if isinstance(declared, list) else str(declared or "any")
