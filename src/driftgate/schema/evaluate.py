"""Validating a value against a node, in three-valued logic: `None` where an opaque constraint decides."""

import operator
from collections.abc import Iterable, Iterator
from typing import Any

from driftgate.schema import strings
from driftgate.schema.budget import Budget
from driftgate.schema.engine import has_format
from driftgate.schema.node import Node
from driftgate.schema.values import NUMBERS, exact, identity, kind_of

Truth = bool | None

BOUND_TESTS = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
}
SIZE_KEYWORDS = {
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    "object": ("minProperties", "maxProperties"),
}


def member_schemas(node: Node, name: str) -> list[Node]:
    """The subschemas that one node applies to a member of an object."""
    rules = node.rules
    patterns = rules.get("patternProperties")
    found = [child for pattern, child in patterns.items() if strings.matches(pattern, name)] if patterns else []
    if name in rules.get("properties", ()):
        return [rules["properties"][name], *found]
    return found or ([rules["additionalProperties"]] if "additionalProperties" in rules else [])


def item_schemas(node: Node, index: int) -> list[Node]:
    prefix = node.rules.get("prefixItems", ())
    if index < len(prefix):
        return [prefix[index]]
    return [node.rules["items"]] if "items" in node.rules else []


class Evaluator:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        # The value is kept so that its id cannot be reused.
        self._known: dict[tuple[Node, int], tuple[Truth, Any]] = {}

    def accepts(self, node: Node, value: Any) -> Truth:
        key = (node, id(value))
        if key not in self._known:
            self._budget.tick()
            self._known[key] = (_every(self._tests(node, value)), value)
        return self._known[key][0]

    def accept_all(self, nodes: Iterable[Node], value: Any) -> Truth:
        return _every(self.accepts(node, value) for node in nodes)

    def _tests(self, node: Node, value: Any) -> Iterator[Truth]:
        rules, kind = node.rules, kind_of(value)
        yield "type" not in rules or kind in rules["type"]
        yield "enum" not in rules or identity(value) in rules["enum"]
        if kind in SIZE_KEYWORDS:
            least, most = SIZE_KEYWORDS[kind]
            yield rules.get(least, 0) <= len(value) <= rules.get(most, len(value))
        if kind in NUMBERS:
            yield all(test(value, rules[keyword]) for keyword, test in BOUND_TESTS.items() if keyword in rules)
            yield "multipleOf" not in rules or exact(value) % exact(rules["multipleOf"]) == 0
        elif kind == "string":
            yield "pattern" not in rules or strings.matches(rules["pattern"], value)
            yield "format" not in rules or has_format(rules["format"], value)
        elif kind == "array":
            yield from self._array_tests(node, value)
        elif kind == "object":
            yield all(name in value for name in rules.get("required", ()))
            for name, member in value.items():
                yield "propertyNames" not in rules or self.accepts(rules["propertyNames"], name)
                yield from (self.accepts(child, member) for child in member_schemas(node, name))
        yield from self._logic_tests(rules, value)
        if "opaque" in rules and kind in rules["opaque"][0]:
            yield None

    def _array_tests(self, node: Node, items: list[Any]) -> Iterator[Truth]:
        rules = node.rules
        if "items" in rules or "prefixItems" in rules:
            for index, item in enumerate(items):
                yield from (self.accepts(child, item) for child in item_schemas(node, index))
        if "contains" in rules:
            hits = [self.accepts(rules["contains"], item) for item in items]
            yield _between(hits, rules.get("minContains", 1), rules.get("maxContains", len(items)))
        yield "uniqueItems" not in rules or len(set(map(identity, items))) == len(items)

    def _logic_tests(self, rules: dict[str, Any], value: Any) -> Iterator[Truth]:
        yield from (self.accepts(child, value) for child in rules.get("allOf", ()))
        for keyword in ("anyOf", "unevaluated"):
            if keyword in rules:
                yield _not(_every(_not(self.accepts(child, value)) for child in rules[keyword]))
        for keyword, least in (("oneOf", 1), ("atMostOne", 0)):
            if keyword in rules:
                yield _between([self.accepts(child, value) for child in rules[keyword]], least, 1)
        if "not" in rules:
            yield _not(self.accepts(rules["not"], value))
        if "if" in rules and (applies := self.accepts(rules["if"], value)) is not False:
            holds = self.accepts(rules["then"], value)
            yield holds if applies or holds else None


def _every(truths: Iterable[Truth]) -> Truth:
    result: Truth = True
    for truth in truths:
        if truth is False:
            return False
        if truth is None:
            result = None
    return result


def _not(truth: Truth) -> Truth:
    return None if truth is None else not truth


def _between(truths: list[Truth], least: int, most: int) -> Truth:
    surely, possibly = truths.count(True), len(truths) - truths.count(False)
    if possibly < least or surely > most:
        return False
    return True if least <= surely and possibly <= most else None
