"""Unions, conditions and negations as choices: lists of options, of which a value must meet one.

Options use a few keywords of their own, which only the builders read: `notEnum`, `notMultipleOf`, `notPattern`,
`notFormat`, `notOpaque`, `someMember` (a name schema and a value schema), `count` and `repeats`.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from driftgate.schema.evaluate import SIZE_KEYWORDS
from driftgate.schema.node import Node, all_of, any_of, anything, conjuncts, having, lacking, one_of_values
from driftgate.schema.values import NUMBERS, kind_of

CHOICE_KEYWORDS = ("anyOf", "unevaluated", "oneOf", "atMostOne", "not", "if")
_OPPOSITE_BOUNDS = {
    "minimum": "exclusiveMaximum",
    "maximum": "exclusiveMinimum",
    "exclusiveMinimum": "maximum",
    "exclusiveMaximum": "minimum",
    "multipleOf": "notMultipleOf",
}

Option = list[Node]


class Count(NamedTuple):
    """How many items of an array, from `start` on, must fit the schema."""

    schema: Node
    start: int
    least: int
    most: int | None


def options(node: Node, keyword: str, kind: str) -> list[Option]:
    value = node.rules[keyword]
    if keyword == "not":
        return [[]] if kind not in value.rules.get("type", (kind,)) else list(_ways_to_fail(value, kind))
    if keyword == "if":
        return [[value.negated()], [value, node.rules["then"]]]
    if keyword in ("anyOf", "unevaluated"):
        return [[branch] for branch in value]
    negated = [branch.negated() for branch in value]
    exactly_one = [[branch, *negated[:index], *negated[index + 1 :]] for index, branch in enumerate(value)]
    return exactly_one if keyword == "oneOf" else [negated, *exactly_one]


def _ways_to_fail(node: Node, kind: str) -> Iterator[Option]:
    rules = node.rules
    if "enum" in rules:
        listed = [value for value in rules["enum"].values() if kind_of(value) == kind]
        is_container = kind in ("array", "object")
        yield [_exactly(value).negated() for value in listed] if is_container else [Node({"notEnum": listed})]
    yield from ([Node(failure)] for failure in _plain_failures(rules, kind))
    if kind == "object":
        yield from ([failure] for failure in _object_failures(rules))
    yield from ([part.negated()] for part in conjuncts(rules.get("allOf", ())) if part.rules.keys() - {"allOf"})
    for keyword in ("anyOf", "unevaluated", "oneOf"):
        if keyword in rules:
            yield [branch.negated() for branch in rules[keyword]]
    for keyword in ("oneOf", "atMostOne"):
        branches = rules.get(keyword, ())
        yield from ([branch, any_of(branches[index + 1 :])] for index, branch in enumerate(branches[:-1]))
    if "not" in rules:
        yield [rules["not"]]
    if "if" in rules:
        yield [rules["if"], rules["then"].negated()]


def _plain_failures(rules: dict[str, Any], kind: str) -> Iterator[dict[str, Any]]:
    if kind in SIZE_KEYWORDS:
        least, most = SIZE_KEYWORDS[kind]
        if rules.get(least):
            yield {most: rules[least] - 1}
        if most in rules:
            yield {least: rules[most] + 1}
    if kind in NUMBERS:
        yield from ({opposite: rules[keyword]} for keyword, opposite in _OPPOSITE_BOUNDS.items() if keyword in rules)
    elif kind == "string":
        yield from ({f"not{keyword.title()}": rules[keyword]} for keyword in ("pattern", "format") if keyword in rules)
    elif kind == "array":
        yield from _array_failures(rules)
    if "opaque" in rules and kind in rules["opaque"][0]:
        yield {"notOpaque": rules["opaque"]}


def _array_failures(rules: dict[str, Any]) -> Iterator[dict[str, Any]]:
    prefix = rules.get("prefixItems", ())
    for index, item in enumerate(prefix):
        yield {"minItems": index + 1, "prefixItems": (anything(),) * index + (item.negated(),)}
    if "items" in rules:
        yield {"count": Count(rules["items"].negated(), len(prefix), 1, None)}
    if "contains" in rules:
        if least := rules.get("minContains", 1):
            yield {"count": Count(rules["contains"], 0, 0, least - 1)}
        if "maxContains" in rules:
            yield {"count": Count(rules["contains"], 0, rules["maxContains"] + 1, None)}
    if "uniqueItems" in rules:
        yield {"repeats": True}


def _object_failures(rules: dict[str, Any]) -> Iterator[Node]:
    declared = rules.get("properties", {})
    patterns = {Node({"pattern": pattern}): child for pattern, child in rules.get("patternProperties", {}).items()}
    yield from (lacking([name]) for name in rules.get("required", ()))
    yield from (having(name, child.negated()) for name, child in declared.items())
    yield from (Node({"someMember": (name, child.negated())}) for name, child in patterns.items())
    if "additionalProperties" in rules:
        other_name = all_of(name.negated() for name in (one_of_values(declared), *patterns))
        yield Node({"someMember": (other_name, rules["additionalProperties"].negated())})
    if "propertyNames" in rules:
        yield Node({"someMember": (rules["propertyNames"].negated(), anything())})


def _exactly(value: list[Any] | dict[str, Any]) -> Node:
    """A container as a schema of its parts, so that differing from it becomes a choice of where to differ."""
    if isinstance(value, list):
        items = tuple(one_of_values([item]) for item in value)
        return Node({"prefixItems": items, "minItems": len(value), "maxItems": len(value)})
    members = {name: one_of_values([member]) for name, member in value.items()}
    return Node({"properties": members, "required": tuple(value), "maxProperties": len(value)})
