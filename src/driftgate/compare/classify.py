"""Classifying a change that the caller detected, by the same catalogue."""

from dataclasses import dataclass
from typing import Any

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.rules import RULES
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


def classify(detected: DetectedChange, is_widening: bool | None) -> SchemaChange:
    """`is_widening` says whether the new side of `as_schemas` includes the old, where that is known."""
    rule = _rule(detected, is_widening)
    values = [repr(detected.old_value), repr(detected.new_value)]
    evidence = "undecided" if rule == "schema-undecided" else "rule"
    return change(rule, detected.path, detected.description, tool=detected.tool_name, values=values, evidence=evidence)


def as_schemas(detected: DetectedChange) -> tuple[Any, Any] | None:
    """The old and new value as schemas, for the categories in which inclusion decides."""
    keyword = {"type_changed": "type", "constraint_changed": detected.constraint_name}.get(detected.category)
    values = (detected.old_value, detected.new_value)
    if keyword not in CONSTRAINTS or values == (None, None):
        return None
    old, new = (
        value if keyword == "type" and isinstance(value, dict) else {} if value is None else {keyword: value}
        for value in values
    )
    needed = {"contains": True} if keyword.endswith("Contains") else {}
    return needed | old, needed | new


def _rule(detected: DetectedChange, is_widening: bool | None) -> str:
    match detected.category:
        case "field_added":
            schema = detected.new_value
            with_default = "-with-default" * (isinstance(schema, dict) and "default" in schema)
            return f"required-field-added{with_default}" if detected.required else "optional-field-added"
        case "required_changed":
            required = detected.new_value if detected.required is None else detected.required
            return "field-became-optional" if required is False else "field-became-required"
        case "type_changed":
            return "type-widened" if is_widening else "type-narrowed"
        case "constraint_changed" if detected.constraint_name == "additionalProperties" and (
            (detected.old_value is False) != (detected.new_value is False)
        ):
            return "object-closed" if detected.new_value is False else "object-opened"
        case "constraint_changed":
            return {True: "constraint-relaxed", False: "constraint-tightened", None: "schema-undecided"}[is_widening]
    return _BY_CATEGORY.get(detected.category, "schema-undecided")
