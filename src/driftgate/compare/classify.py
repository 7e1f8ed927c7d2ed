"""Classifying a change that the caller detected, by the same catalogue."""

from dataclasses import dataclass, replace
from typing import Any

from driftgate.compare.changes import SchemaChange, change, digest
from driftgate.compare.location import Location
from driftgate.compare.rules import RULES
from driftgate.compare.schemas.directions import INPUT, OUTPUT, Direction, RulePair, direction_of
from driftgate.compare.schemas.generators import MAX_SAFE_INTEGER
from driftgate.schema.keywords import BOUNDS
from driftgate.schema.reader import CONSTRAINTS

_UNDECIDED = "schema-undecided"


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
    location = _location(detected)
    rule = _rule(detected, direction_of(location.side), is_included)
    classified = change(rule, location, detected.description)
    if rule == _UNDECIDED:
        classified = replace(classified, evidence="undecided")
    # The caller's own spelling of the path is kept, and keys the id.
    path = str(detected.path)
    values = [repr(detected.old_value), repr(detected.new_value)]
    return replace(classified, id=digest(rule, path, values), path=path)


def as_schemas(detected: DetectedChange) -> tuple[Any, Any] | None:
    """What callers produce and what consumes it, as schemas, for the categories in which inclusion decides."""
    if detected.category == "type_changed":
        keyword = "type"
    elif detected.category == "constraint_changed":
        keyword = str(detected.constraint_name)
    else:
        return None
    old, new = detected.old_value, detected.new_value
    if keyword not in CONSTRAINTS or (old is None and new is None):
        return None
    if keyword.startswith("exclusive") and (isinstance(old, bool) or isinstance(new, bool)):
        return None  # draft 4's flag means nothing without its bound
    if _location(detected).side == OUTPUT.side:
        return _as_schema(keyword, new), _as_schema(keyword, old)
    return _as_schema(keyword, old), _as_schema(keyword, new)


def _as_schema(keyword: str, value: Any) -> Any:
    if keyword == "type" and isinstance(value, dict):
        return value
    if keyword == "type" and value == "any":
        return {}
    if keyword == "type" and isinstance(value, str):
        return {"type": value.split(" | ")}
    schema = {}
    if keyword.endswith("Contains"):
        schema["contains"] = True
    is_no_bound = keyword in BOUNDS and value in (MAX_SAFE_INTEGER, -MAX_SAFE_INTEGER)
    if value is not None and not is_no_bound:
        schema[keyword] = value
    return schema


def _location(detected: DetectedChange) -> Location:
    """Read the caller's dotted path. The side comes after the tool's name, which may itself hold dots."""
    tool = detected.tool_name
    if detected.path == tool:
        return Location("tools", tool)
    parts = str(detected.path).removeprefix(f"{tool}.").split(".")
    for index, part in enumerate(parts):
        if part == "properties":
            break  # what follows is the name of a field, whatever it looks like
        for direction in (INPUT, OUTPUT):
            if part == direction.side:
                return Location("tools", tool, direction.side, tuple(parts[index + 1 :]))
    return Location("tools", tool, None, tuple(parts))


def _rule(detected: DetectedChange, direction: Direction, is_included: bool | None) -> str:
    rules = direction.rules
    match detected.category:
        case "field_added":
            return _rule_for_addition(detected, direction)
        case "field_removed":
            return rules["removed"].breaking
        case "field_renamed":
            return rules["renamed"].breaking
        case "required_changed":
            is_required = detected.required
            if is_required is None:
                is_required = detected.new_value
            # An input is safe once it is optional, and an output once it is required.
            return _choose(rules["required"], is_safe=is_required is (not direction.is_input))
        case "type_changed":
            return _choose(rules["type"], is_safe=bool(is_included))
        case "constraint_changed":
            return _rule_for_constraint(detected, direction, is_included)
    for rule in RULES.values():
        if rule.category == detected.category:
            return rule.id
    return _UNDECIDED


def _rule_for_addition(detected: DetectedChange, direction: Direction) -> str:
    if not detected.required or not direction.is_input:
        return direction.rules["added"].safe
    if isinstance(detected.new_value, dict) and "default" in detected.new_value:
        return direction.rules["added with default"].breaking
    return direction.rules["added required"].breaking


def _rule_for_constraint(detected: DetectedChange, direction: Direction, is_included: bool | None) -> str:
    rules = direction.rules
    if detected.constraint_name == "additionalProperties":
        old, new = detected.old_value, detected.new_value
        was_inviting = old is not None and old is not False
        is_inviting = new is not None and new is not False
        if direction.is_input and was_inviting and not is_inviting:
            return rules["undeclared lost"].breaking
        if old is False and new is not False:
            return rules["opened"].safe
        if new is False and old is not False:
            return rules["closed"].safe
    if is_included is None:
        return _UNDECIDED
    return _choose(rules["constraint"], is_safe=is_included)


def _choose(rules: RulePair, *, is_safe: bool) -> str:
    if is_safe:
        return rules.safe
    return rules.breaking
