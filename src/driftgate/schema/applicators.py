"""Reading the keywords that hold subschemas."""

import json
from collections.abc import Callable
from typing import Any

from driftgate.schema import strings
from driftgate.schema.keywords import Malformed, read_names
from driftgate.schema.node import Node, Opaque, having

ReadChild = Callable[[Any], Node]

_HOLD_ONE = ("not", "contains", "additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties")
_HOLD_A_LIST = ("allOf", "anyOf", "oneOf", "prefixItems")
_DEPENDENCIES = ("dependencies", "dependentRequired", "dependentSchemas")
APPLICATORS = frozenset({*_HOLD_ONE, *_HOLD_A_LIST, *_DEPENDENCIES, "items", "if", "properties", "patternProperties"})


def read_applicator(node: Node, keyword: str, schema: dict[str, Any], child: ReadChild) -> None:
    """Add one keyword of a raw schema to its node."""
    value = schema[keyword]
    if keyword in _HOLD_ONE:
        node.rules[keyword] = child(value)
    elif keyword in _HOLD_A_LIST:
        _read_list(node, keyword, value, child)
    elif keyword == "items":
        _read_items(node, schema, child)
    elif keyword == "if":
        _read_conditional(node, schema, child)
    elif not isinstance(value, dict):
        raise Malformed
    elif keyword in _DEPENDENCIES:
        _read_dependencies(node, value, child)
    elif keyword == "patternProperties" and not all(map(strings.is_valid_pattern, value)):
        _read_unreadable_patterns(node, schema)
    elif value:
        node.rules[keyword] = {name: child(raw) for name, raw in value.items()}


def _read_list(node: Node, keyword: str, value: Any, child: ReadChild) -> None:
    if not isinstance(value, list):
        raise Malformed
    if not value and keyword in ("anyOf", "oneOf"):
        raise Malformed
    node.rules[keyword] = node.rules.get(keyword, ()) + tuple(map(child, value))


def _read_items(node: Node, schema: dict[str, Any], child: ReadChild) -> None:
    if not isinstance(schema["items"], list):
        node.rules["items"] = child(schema["items"])
        return
    # This is how the older dialects spell a tuple.
    node.rules["prefixItems"] = tuple(map(child, schema["items"]))
    if "additionalItems" in schema:
        node.rules["items"] = child(schema["additionalItems"])


def _read_conditional(node: Node, schema: dict[str, Any], child: ReadChild) -> None:
    condition = child(schema["if"])
    node.add(Node({"if": condition, "then": child(schema.get("then", True))}))
    if "else" in schema:
        node.add(Node({"if": condition.negated(), "then": child(schema["else"])}))


def _read_dependencies(node: Node, dependencies: dict[str, Any], child: ReadChild) -> None:
    for name, needs in dependencies.items():
        body = Node({"required": read_names(needs)}) if isinstance(needs, list) else child(needs)
        node.add(Node({"if": having(name), "then": body}))


def _read_unreadable_patterns(node: Node, schema: dict[str, Any]) -> None:
    """Which members count as additional depends on the unreadable pattern, so the two are opaque together."""
    declared = schema.get("properties")
    names = sorted(declared) if isinstance(declared, dict) else []
    label = json.dumps([schema["patternProperties"], schema.get("additionalProperties"), names])
    node.add(Node({"opaque": Opaque(frozenset({"object"}), f"the patternProperties {label}")}))
    node.rules["patternProperties"] = {"": Node()}
