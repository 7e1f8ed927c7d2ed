"""Edits that change what a schema accepts.

Each changes `node` in place and returns a value for it that only the wider of the two schemas accepts. One that
narrows only adds a constraint or drops an alternative, and one that widens does the reverse.
"""

from random import Random
from typing import Any

from benchmarks.seeding.sites import Schema, sample, sample_object, types_of

_NEW_FIELD = "workspace_hint"
# Generators write "no bound" as 2^53 - 1. Whether that is a bound is a policy, so no edit relaxes one.
_REAL_BOUND = 2**31
_NULL = {"type": "null"}


class NotApplicableError(Exception):
    """The edit has nothing to change at this site."""


def need(condition: object) -> None:
    if not condition:
        raise NotApplicableError


def _need_plain(node: Schema, *types: str) -> None:
    need(node.get("type") in types and not node.keys() & {"enum", "const", "format", "pattern"})


def _pick(random: Random, choices: list[Any]) -> Any:
    need(choices)
    return random.choice(choices)


def add_required_field(root: Schema, node: Schema, random: Random) -> Any:
    need(node.get("properties"))
    value = sample_object(root, node)
    node["properties"][_NEW_FIELD] = {"type": "string"}
    node["required"] = [*node.get("required", []), _NEW_FIELD]
    return value


def require_field(root: Schema, node: Schema, random: Random) -> Any:
    required = node.get("required", [])
    name = _pick(random, [name for name in node.get("properties", {}) if name not in required])
    value = sample_object(root, node)
    # As a generator would. Whether a default excuses a required field is a policy.
    node["properties"][name].pop("default", None)
    node["required"] = [*required, name]
    return value


def remove_field(root: Schema, node: Schema, random: Random) -> Any:
    """Only from a closed object: an open one still accepts the old call."""
    need(node.get("additionalProperties") is False)
    name = _pick(random, list(node.get("properties", {})))
    value = sample_object(root, node) | {name: sample(root, node["properties"].pop(name))}
    if name in node.get("required", []):
        node["required"].remove(name)
    return value


def replace_type(root: Schema, node: Schema, random: Random) -> Any:
    """Neither narrows nor widens. The value is one that only the old schema accepts."""
    _need_plain(node, "string")
    value = sample(root, node)
    for keyword in ("default", "minLength", "maxLength"):
        node.pop(keyword, None)
    node["type"] = "integer"
    return value


def narrow_to_integer(root: Schema, node: Schema, random: Random) -> Any:
    _need_plain(node, "number")
    node["type"] = "integer"
    return sample(root, node) + 0.5


def forbid_null(root: Schema, node: Schema, random: Random) -> Any:
    need(_NULL in node.get("anyOf", []) or ("null" in types_of(node) and len(types_of(node)) > 1))
    if node.get("default", ...) is None:
        del node["default"]
    if "anyOf" in node:
        node["anyOf"].remove(_NULL)
    else:
        node["type"].remove("null")
    return None


def remove_enum_value(root: Schema, node: Schema, random: Random) -> Any:
    need(len(node.get("enum", [])) > 1)
    value = _pick(random, [value for value in node["enum"] if value != node.get("default")])
    node["enum"].remove(value)
    return value


def tighten_bound(root: Schema, node: Schema, random: Random) -> Any:
    _need_plain(node, "integer", "number", "string", "array")
    value, size = sample(root, node), random.randint(20, 200)
    if node["type"] == "string":
        keyword, value = "maxLength", "a" * (size + 1)
    elif node["type"] == "array":
        keyword, value = "maxItems", [sample(root, node.get("items"))] * (size + 1)
    else:
        size += value
        keyword, value = "maximum", size + 1
    need(node.get(keyword, _REAL_BOUND) > size)
    node[keyword] = size
    return value


def add_pattern(root: Schema, node: Schema, random: Random) -> Any:
    _need_plain(node, "string")
    node["pattern"] = "^[^ ]*$"
    return sample(root, node) + " b"


def add_optional_field(root: Schema, node: Schema, random: Random) -> Any:
    """Only to a closed object: an open one accepted any value under that name, so it would narrow."""
    need(node.get("additionalProperties") is False and "properties" in node)
    node["properties"][_NEW_FIELD] = {"type": "string"}
    return sample_object(root, node) | {_NEW_FIELD: "a"}


def make_field_optional(root: Schema, node: Schema, random: Random) -> Any:
    name = _pick(random, node.get("required", []))
    node["required"].remove(name)
    return sample_object(root, node)


def widen_to_number(root: Schema, node: Schema, random: Random) -> Any:
    _need_plain(node, "integer")
    node["type"] = "number"
    return sample(root, node) + 0.5


def allow_null(root: Schema, node: Schema, random: Random) -> Any:
    _need_plain(node, "string", "integer", "number", "boolean")
    node["type"] = [node["type"], "null"]
    return None


def add_enum_value(root: Schema, node: Schema, random: Random) -> Any:
    need("enum" in node and node.get("type") == "string")
    node["enum"].append("other_choice")
    return "other_choice"


def drop_bound(root: Schema, node: Schema, random: Random) -> Any:
    bounds = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "minLength", "minItems")
    keyword = _pick(random, [name for name in bounds if name in node and abs(node[name]) < _REAL_BOUND])
    bound = node.pop(keyword)
    return {"minimum": bound - 1, "maximum": bound + 1, "minLength": "", "minItems": []}.get(keyword, bound)
