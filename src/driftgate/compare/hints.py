"""Changes to a tool's behaviour hints and task support, after the protocol's defaults are applied."""

from collections.abc import Iterator
from typing import Any

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.location import Location
from driftgate.compare.wording import note_changes
from driftgate.contract.items import object_at, without
from driftgate.contract.model import Item, Tool
from driftgate.text import Sentence, literal, say

_DEFAULTS = {"readOnlyHint": False, "destructiveHint": True, "idempotentHint": False, "openWorldHint": True}
_RISKS = ("read-only", "non-destructive", "destructive")  # from the least to the greatest


def hint_changes(old: Tool, new: Tool) -> Iterator[SchemaChange]:
    location = Location("tools", old["name"], steps=("annotations",))
    before = object_at(old, "annotations")
    after = object_at(new, "annotations")

    changes = [*_risk_changes(before, after, location), *_other_hint_changes(before, after, location)]
    yield from changes
    if not changes and _spelling(before) != _spelling(after):
        yield change("metadata-changed", location, say("Hints were respelled, to the same effect."))

    old_notes = without(before, *_DEFAULTS)
    new_notes = without(after, *_DEFAULTS)
    yield from note_changes(old_notes, new_notes, location, say("the tool's annotations"))


def _risk_changes(before: Item, after: Item, location: Location) -> Iterator[SchemaChange]:
    was = _risk(before)
    now = _risk(after)
    if was == now:
        return
    rule = "hint-changed"
    if _RISKS.index(now) > _RISKS.index(was):
        rule = "hint-risk-raised"
    hint = "destructiveHint"
    if "read-only" in (was, now):
        hint = "readOnlyHint"
    yield change(rule, location.below(hint), _describe_risk(before, after), values=[was, now])


def _describe_risk(before: Item, after: Item) -> Sentence:
    """A tool that gives no hint counts as destructive. That is the protocol's caution, and not the server's word."""
    was = _risk(before)
    now = _risk(after)
    if not _states_risk(before):
        return say(f"The tool is now marked {now}. It had no such hint before.")
    if not _states_risk(after):
        return say(f"The tool is no longer marked {was}, so clients must assume that it is destructive.")
    return say(f"The tool was {was} and is now {now}.")


def _other_hint_changes(before: Item, after: Item, location: Location) -> Iterator[SchemaChange]:
    hints = ["idempotentHint", "openWorldHint"]
    if _value(before, "readOnlyHint") or _value(after, "readOnlyHint"):
        hints.remove("idempotentHint")  # it means nothing on a read-only tool
    for hint in hints:
        now = _value(after, hint)
        if _value(before, hint) == now:
            continue
        if _is_stated(after, hint):
            description = say("{} is now {}.", hint, literal(now))
        else:
            description = say("{} is no longer given, so it defaults to {}.", hint, literal(now))
        yield change("hint-changed", location.below(hint), description, values=now)


def _risk(annotations: Item) -> str:
    if _value(annotations, "readOnlyHint"):
        return "read-only"
    if _value(annotations, "destructiveHint"):
        return "destructive"
    return "non-destructive"


def _states_risk(annotations: Item) -> bool:
    return _value(annotations, "readOnlyHint") or _is_stated(annotations, "destructiveHint")


def _is_stated(annotations: Item, hint: str) -> bool:
    return isinstance(annotations.get(hint), bool)


def _value(annotations: Item, hint: str) -> bool:
    if _is_stated(annotations, hint):
        return bool(annotations[hint])
    return _DEFAULTS[hint]


def _spelling(annotations: Item) -> str:
    return literal([annotations.get(hint) for hint in _DEFAULTS])


def task_changes(old: Tool, new: Tool, has_tasks: bool) -> Iterator[SchemaChange]:
    """`has_tasks` is false when the new protocol revision has no `execution` field."""
    location = Location("tools", old["name"], steps=("execution",))
    before = object_at(old, "execution")
    after = object_at(new, "execution")
    was = _task_support(before)
    now = _task_support(after)

    if was != now:
        is_withdrawn = has_tasks and was == "optional" and now == "forbidden"
        rule = "task-support-changed"
        if now == "required" or is_withdrawn:
            rule = "task-support-restricted"
        yield change(rule, location.below("taskSupport"), _describe_task_support(before, after), values=[was, now])
    elif before.get("taskSupport") != after.get("taskSupport"):
        yield change("metadata-changed", location, say("Task support was respelled, to the same effect."))

    old_notes = without(before, "taskSupport")
    new_notes = without(after, "taskSupport")
    yield from note_changes(old_notes, new_notes, location, say("the tool's execution settings"))


def _task_support(execution: Item) -> Any:
    return execution.get("taskSupport") or "forbidden"


def _describe_task_support(before: Item, after: Item) -> Sentence:
    was = literal(_task_support(before))
    now = literal(_task_support(after))
    if not before.get("taskSupport"):
        return say("Task support is now {}. It was not given before.", now)
    if not after.get("taskSupport"):
        return say("Task support was {} and is no longer given, so it defaults to {}.", was, now)
    return say("Task support changed from {} to {}.", was, now)
