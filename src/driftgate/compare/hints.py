"""Changes to a tool's behaviour hints and task support, after the protocol's defaults are applied."""

from collections.abc import Iterator
from typing import Any

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.wording import note_changes
from driftgate.contract.items import object_at, without
from driftgate.contract.model import Tool
from driftgate.text import literal, say

_DEFAULTS = {"readOnlyHint": False, "destructiveHint": True, "idempotentHint": False, "openWorldHint": True}
_RISKS = ("read-only", "non-destructive", "destructive")


def hint_changes(old: Tool, new: Tool) -> Iterator[SchemaChange]:
    name = old["name"]
    path = f"{name}.annotations"
    spelled = [object_at(tool, "annotations") for tool in (old, new)]
    before, after = map(_effective, spelled)
    changes = []
    if (was := _risk(before)) != (now := _risk(after)):
        rule = "hint-risk-raised" if _RISKS.index(now) > _RISKS.index(was) else "hint-changed"
        hint = "readOnlyHint" if "read-only" in (was, now) else "destructiveHint"
        description = say(f"The tool was {was} and is now {now}.")
        changes.append(change(rule, f"{path}.{hint}", description, tool=name, values=[was, now]))
    for hint in ("idempotentHint", "openWorldHint"):
        if hint in before and hint in after and before[hint] != after[hint]:
            description = say("{} is now {}.", hint, literal(after[hint]))
            changes.append(change("hint-changed", f"{path}.{hint}", description, tool=name, values=after[hint]))
    hints = [literal([side.get(hint) for hint in _DEFAULTS]) for side in spelled]
    if not changes and hints[0] != hints[1]:
        changes.append(change("metadata-changed", path, say("Hints were respelled, to the same effect."), tool=name))
    yield from changes
    rest = [without(side, *_DEFAULTS) for side in spelled]
    yield from note_changes(rest[0], rest[1], path, say("the tool's annotations"), name)


def task_changes(old: Tool, new: Tool, has_tasks: bool) -> Iterator[SchemaChange]:
    name = old["name"]
    path = f"{name}.execution"
    spelled = [object_at(tool, "execution") for tool in (old, new)]
    before, after = (side.get("taskSupport") or "forbidden" for side in spelled)
    if before != after:
        breaks = after == "required" or (has_tasks and after == "forbidden" and before == "optional")
        description = say("Task support changed from {} to {}.", literal(before), literal(after))
        rule = "task-support-restricted" if breaks else "task-support-changed"
        yield change(rule, f"{path}.taskSupport", description, tool=name, values=[before, after])
    elif spelled[0].get("taskSupport") != spelled[1].get("taskSupport"):
        yield change("metadata-changed", path, say("Task support was respelled, to the same effect."), tool=name)
    rest = [without(side, "taskSupport") for side in spelled]
    yield from note_changes(rest[0], rest[1], path, say("the tool's execution settings"), name)


def _effective(annotations: dict[str, Any]) -> dict[str, bool]:
    hints = {
        hint: value if isinstance(value := annotations.get(hint), bool) else default
        for hint, default in _DEFAULTS.items()
    }
    if hints["readOnlyHint"]:
        del hints["destructiveHint"], hints["idempotentHint"]
    return hints


def _risk(hints: dict[str, bool]) -> str:
    return _RISKS[0 if hints["readOnlyHint"] else 1 + hints["destructiveHint"]]
