"""Unions, conditions and negations as choices: lists of options, of which a value must meet one.

Options use a few keywords of their own, which only the builders read: `notEnum`, `notMultipleOf`, `notPattern`,
`notFormat`, `notOpaque`, `someMember` (a Demand), `count` (a Count) and `repeats`.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from driftgate.schema.evaluate import SIZE_KEYWORDS, Rules
from driftgate.schema.formats import JSON_TEXT
from driftgate.schema.node import (
    Node,
    all_of,
    any_of,
    anything,
    conjuncts,
    has_own_rules,
    having,
    lacking,
    one_of_values,
)
from driftgate.schema.values import NUMBERS, kind_of

CHOICE_KEYWORDS = ("anyOf", "unevaluated", "oneOf", "atMostOne", "not", "if")
_OPPOSITES_FOR_NUMBERS = {
    "minimum": "exclusiveMaximum",
    "maximum": "exclusiveMinimum",
    "exclusiveMinimum": "maximum",
    "exclusiveMaximum": "minimum",
    "multipleOf": "notMultipleOf",
}

Option = list[Node]  # all of these must hold


class Choice(NamedTuple):
    """One of a node's CHOICE_KEYWORDS."""

    node: Node
    keyword: str


class Count(NamedTuple):
    """How many items of an array, from `start` on, must fit the schema."""

    schema: Node
    least: int = 0
    most: int | None = None
    start: int = 0


class Demand(NamedTuple):
    """An object must have a member whose name and value fit these schemas."""

    name: Node
    value: Node


def options(choice: Choice, kind: str) -> list[Option]:
    """The ways in which a value of the kind can meet the choice."""
    rules = choice.node.rules
    if choice.keyword == "not":
        return list(_ways_to_fail(rules["not"], kind))
    if choice.keyword == "if":
        return [[rules["if"].negated()], [rules["if"], rules["then"]]]
    branches = rules[choice.keyword]
    if choice.keyword in ("anyOf", "unevaluated"):
        return [[branch] for branch in branches]
    none = [branch.negated() for branch in branches]
    exactly_one = [[branch, *none[:index], *none[index + 1 :]] for index, branch in enumerate(branches)]
    if choice.keyword == "atMostOne":
        return [none, *exactly_one]
    return exactly_one


def _ways_to_fail(node: Node, kind: str) -> Iterator[Option]:
    rules = node.rules
    if "type" in rules and kind not in rules["type"]:
        yield []  # every value of the kind fails
        return
    if "enum" in rules:
        yield _unlisted(rules["enum"], kind)
    for failure in _plain_failures(rules, kind):
        yield [Node(failure)]
    if kind == "object":
        for failing_object in _object_failures(rules):
            yield [failing_object]
    yield from _logic_failures(rules)


def _unlisted(enum: dict[Any, Any], kind: str) -> Option:
    listed = [value for value in enum.values() if kind_of(value) == kind]
    if kind in ("array", "object"):
        return [_exactly(value).negated() for value in listed]
    return [Node({"notEnum": listed})]


def _logic_failures(rules: Rules) -> Iterator[Option]:
    for part in conjuncts(rules.get("allOf", ())):
        if has_own_rules(part):
            yield [part.negated()]
    # No branch holds.
    for keyword in ("anyOf", "unevaluated", "oneOf"):
        if keyword in rules:
            yield [branch.negated() for branch in rules[keyword]]
    # Two branches hold.
    for keyword in ("oneOf", "atMostOne"):
        branches = rules.get(keyword, ())
        for index, branch in enumerate(branches[:-1]):
            yield [branch, any_of(branches[index + 1 :])]
    if "not" in rules:
        yield [rules["not"]]
    if "if" in rules:
        yield [rules["if"], rules["then"].negated()]


def _plain_failures(rules: Rules, kind: str) -> Iterator[Rules]:
    if kind in SIZE_KEYWORDS:
        least, most = SIZE_KEYWORDS[kind]
        if rules.get(least):
            yield {most: rules[least] - 1}
        if most in rules:
            yield {least: rules[most] + 1}
    if kind in NUMBERS:
        for keyword, opposite in _OPPOSITES_FOR_NUMBERS.items():
            if keyword in rules:
                yield {opposite: rules[keyword]}
    elif kind == "string":
        yield from _string_failures(rules)
    elif kind == "array":
        yield from _array_failures(rules)
    if "opaque" in rules and kind in rules["opaque"].kinds:
        yield {"notOpaque": rules["opaque"]}


def _string_failures(rules: Rules) -> Iterator[Rules]:
    if "pattern" in rules:
        yield {"notPattern": rules["pattern"]}
    if "format" in rules:
        yield {"notFormat": rules["format"]}
    if "contentSchema" in rules:
        if rules.get("format") != JSON_TEXT:
            yield {"notFormat": JSON_TEXT}
        yield {"contentSchema": rules["contentSchema"].negated()}


def _array_failures(rules: Rules) -> Iterator[Rules]:
    prefix = rules.get("prefixItems", ())
    for index, item in enumerate(prefix):
        earlier_items = (anything(),) * index
        yield {"minItems": index + 1, "prefixItems": (*earlier_items, item.negated())}
    if "items" in rules:
        yield {"count": Count(rules["items"].negated(), least=1, start=len(prefix))}
    if "contains" in rules:
        if least := rules.get("minContains", 1):
            yield {"count": Count(rules["contains"], most=least - 1)}
        if "maxContains" in rules:
            yield {"count": Count(rules["contains"], least=rules["maxContains"] + 1)}
    if "uniqueItems" in rules:
        yield {"repeats": True}


def _object_failures(rules: Rules) -> Iterator[Node]:
    for name in rules.get("required", ()):
        yield lacking([name])
    declared = rules.get("properties", {})
    for name, child in declared.items():
        yield having(name, child.negated())
    known_names = [one_of_values(declared)]
    for pattern, child in rules.get("patternProperties", {}).items():
        matching_name = Node({"pattern": pattern})
        known_names.append(matching_name)
        yield _with_member(matching_name, child.negated())
    if "additionalProperties" in rules:
        other_name = all_of(name.negated() for name in known_names)
        yield _with_member(other_name, rules["additionalProperties"].negated())
    if "propertyNames" in rules:
        yield _with_member(rules["propertyNames"].negated(), anything())


def _with_member(name: Node, value: Node) -> Node:
    return Node({"someMember": Demand(name, value)})


def _exactly(value: list[Any] | dict[str, Any]) -> Node:
    """A container as a schema of its parts, so that differing from it becomes a choice of where to differ."""
    if isinstance(value, list):
        items = tuple(one_of_values([item]) for item in value)
        return Node({"prefixItems": items, "minItems": len(value), "maxItems": len(value)})
    members = {name: one_of_values([member]) for name, member in value.items()}
    return Node({"properties": members, "required": tuple(value), "maxProperties": len(value)})
