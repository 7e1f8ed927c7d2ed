"""Classifying a change that the caller detected, by the same catalogue."""

from dataclasses import dataclass, replace
from typing import Any

from driftgate.compare.changes import SchemaChange, change, digest
from driftgate.compare.location import Location
from driftgate.compare.rules import RULES
from driftgate.compare.schemas.comparison import MAX_SAFE_INTEGER
from driftgate.compare.schemas.places import INPUT, OUTPUT
from driftgate.schema.keywords import BOUNDS
from driftgate.schema.reader import CONSTRAINTS

_BY_CATEGORY = {rule.category: rule.id for rule in reversed(RULES.values())}


@dataclass(frozen=True)
class DetectedChange:
    category: str
    tool_name: str
    path: str
    description: str
    old_value: Any = None
    new_value: Any = None
    required: bool | None = None
    constraint_name: str | None = None


def classify(detected: DetectedChange, is_included: bool | None) -> SchemaChange:
    """`is_included` says whether the second of `as_schemas` includes the first, where that is known."""
    rule = _rule(detected, is_included)
    values = [repr(detected.old_value), repr(detected.new_value)]
    evidence = "undecided" if rule == "schema-undecided" else "rule"
    path = str(detected.path)
    classified = change(rule, _location(detected), detected.description, values=values, evidence=evidence)
    # The caller's own spelling of the path is kept, and keys the id.
    return replace(classified, id=digest(rule, path, values), path=path)


def _location(detected: DetectedChange) -> Location:
    """Read the caller's dotted path. The side comes right after the tool's name, which may itself hold dots."""
    path = str(detected.path)
    parts = path.removeprefix(f"{detected.tool_name}.").split(".")
    if path == detected.tool_name:
        parts = []
    for index, part in enumerate(parts):
        if part == "properties":
            break  # what follows is the name of a field, whatever it looks like
        for direction in (INPUT, OUTPUT):
            if part == direction.keyword:
                return Location("tools", detected.tool_name, direction.keyword, tuple(parts[index + 1 :]))
    return Location("tools", detected.tool_name, None, tuple(parts))


def as_schemas(detected: DetectedChange) -> tuple[Any, Any] | None:
    """What callers produce and what consumes it, as schemas, for the categories in which inclusion decides."""
    keyword = {"type_changed": "type", "constraint_changed": str(detected.constraint_name)}.get(str(detected.category))
    values = (detected.old_value, detected.new_value)
    is_flag = str(keyword).startswith("exclusive") and any(isinstance(value, bool) for value in values)
    if keyword not in CONSTRAINTS or values == (None, None) or is_flag:
        return None
    old, new = (_as_schema(keyword, value) for value in values)
    return (new, old) if _is_output(detected) else (old, new)


def _as_schema(keyword: str, value: Any) -> Any:
    if keyword == "type" and isinstance(value, str | dict):
        return value if isinstance(value, dict) else {} if value == "any" else {"type": value.split(" | ")}
    is_absent = value is None or (keyword in BOUNDS and value in (MAX_SAFE_INTEGER, -MAX_SAFE_INTEGER))
    return ({"contains": True} if keyword.endswith("Contains") else {}) | ({} if is_absent else {keyword: value})


def _is_output(detected: DetectedChange) -> bool:
    return _location(detected).side == "outputSchema"


def _rule(detected: DetectedChange, is_included: bool | None) -> str:
    direction = OUTPUT if _is_output(detected) else INPUT
    was_closed, is_closed = (value is False for value in (detected.old_value, detected.new_value))
    match detected.category:
        case "field_added" if detected.required and direction.is_input:
            has_default = isinstance(detected.new_value, dict) and "default" in detected.new_value
            aspect, is_safe = "added with default" if has_default else "added required", False
        case "field_added":
            aspect, is_safe = "added", True
        case "field_removed" | "field_renamed":
            aspect, is_safe = detected.category.removeprefix("field_"), False
        case "required_changed":
            required = detected.new_value if detected.required is None else detected.required
            aspect, is_safe = "required", required is (not direction.is_input)
        case "type_changed":
            aspect, is_safe = "type", bool(is_included)
        case "constraint_changed" if detected.constraint_name == "additionalProperties" and was_closed != is_closed:
            aspect, is_safe = "openness", was_closed or not direction.is_input
        case "constraint_changed":
            if is_included is None:
                return "schema-undecided"
            aspect, is_safe = "constraint", is_included
        case _:
            return _BY_CATEGORY.get(str(detected.category), "schema-undecided")
    return direction.rules[aspect][is_safe]
