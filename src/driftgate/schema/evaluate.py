"""Validating a value against a node. The answer is `None` where it hangs on something that we cannot read."""

import json
import operator
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from driftgate.schema import strings
from driftgate.schema.budget import Budget
from driftgate.schema.formats import JSON_TEXT, has_format
from driftgate.schema.node import Node
from driftgate.schema.values import NUMBERS, exact, identity, kind_of

if TYPE_CHECKING:
    from driftgate.schema.strings.matcher import Matcher

Truth = bool | None
Rules = dict[str, Any]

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
_MEMBER_RULES = frozenset({"properties", "patternProperties", "additionalProperties", "propertyNames"})
_STEPS_PER_VALUE = 4
_MEMBERS_PER_STEP = 4


def member_schemas(node: Node, name: str) -> list[Node]:
    """The subschemas that one node applies to a member of an object."""
    rules = node.rules
    found = []
    if name in rules.get("properties", ()):
        found.append(rules["properties"][name])
    if "patternProperties" in rules:
        found += [child for pattern, child in rules["patternProperties"].items() if strings.matches(pattern, name)]
    if not found and "additionalProperties" in rules:
        found.append(rules["additionalProperties"])
    return found


def item_schemas(node: Node, index: int) -> list[Node]:
    """The subschemas that one node applies to an item of an array."""
    prefix = node.rules.get("prefixItems", ())
    if index < len(prefix):
        return [prefix[index]]
    if "items" in node.rules:
        return [node.rules["items"]]
    return []


class _Evaluated(NamedTuple):
    truth: Truth
    value: Any  # kept alive, so that its id cannot be reused


class Evaluator:
    """Each `_tests` method yields one truth for each keyword, lazily, so that the first failure ends the work."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._known: dict[tuple[Node, Any], _Evaluated] = {}

    def accepts(self, node: Node, value: Any) -> Truth:
        # Whether two equal scalars are one object is an accident, which must not change the count of steps.
        key = (node, id(value) if isinstance(value, list | dict) else (type(value), value))
        if key not in self._known:
            self._budget.tick(_STEPS_PER_VALUE)
            self._known[key] = _Evaluated(_every(self._tests(node, value)), value)
        return self._known[key].truth

    def accept_all(self, nodes: Iterable[Node], value: Any) -> Truth:
        return _every(self.accepts(node, value) for node in nodes)

    @cached_property
    def _matcher(self) -> "Matcher":
        from driftgate.schema.strings.matcher import Matcher

        return Matcher(self._budget)

    def _tests(self, node: Node, value: Any) -> Iterator[Truth]:
        rules = node.rules
        kind = kind_of(value)
        if "type" in rules:
            yield kind in rules["type"]
        if "enum" in rules:
            yield identity(value) in rules["enum"]
        if kind in SIZE_KEYWORDS:
            least, most = SIZE_KEYWORDS[kind]
            yield rules.get(least, 0) <= len(value) <= rules.get(most, len(value))
        if kind in NUMBERS:
            yield from _number_tests(rules, value)
        elif kind == "string":
            yield from self._string_tests(rules, value)
        elif kind == "array":
            yield from self._array_tests(node, value)
        elif kind == "object":
            yield from self._object_tests(node, value)
        yield from self._logic_tests(rules, value)
        if "opaque" in rules and kind in rules["opaque"].kinds:
            yield None

    def _string_tests(self, rules: Rules, text: str) -> Iterator[Truth]:
        if "pattern" in rules:
            yield self._matcher.decide(rules["pattern"], text)
        if "format" in rules:
            yield has_format(rules["format"], text)
        if "contentSchema" in rules:
            yield has_format(JSON_TEXT, text)
            yield self.accepts(rules["contentSchema"], json.loads(text))

    def _array_tests(self, node: Node, items: list[Any]) -> Iterator[Truth]:
        rules = node.rules
        if "items" in rules or "prefixItems" in rules:
            self._budget.tick(len(items) // _MEMBERS_PER_STEP)
            for index, item in enumerate(items):
                for child in item_schemas(node, index):
                    yield self.accepts(child, item)
        if "contains" in rules:
            self._budget.tick(len(items) // _MEMBERS_PER_STEP)
            hits = [self.accepts(rules["contains"], item) for item in items]
            yield _between(hits, rules.get("minContains", 1), rules.get("maxContains", len(items)))
        if "uniqueItems" in rules:
            yield len(set(map(identity, items))) == len(items)

    def _object_tests(self, node: Node, members: dict[str, Any]) -> Iterator[Truth]:
        rules = node.rules
        yield all(name in members for name in rules.get("required", ()))
        if _MEMBER_RULES.isdisjoint(rules):
            return
        self._budget.tick(len(members) // _MEMBERS_PER_STEP)
        for name, member in members.items():
            if "propertyNames" in rules:
                yield self.accepts(rules["propertyNames"], name)
            for child in member_schemas(node, name):
                yield self.accepts(child, member)

    def _logic_tests(self, rules: Rules, value: Any) -> Iterator[Truth]:
        for child in rules.get("allOf", ()):
            yield self.accepts(child, value)
        for keyword in ("anyOf", "unevaluated"):
            if keyword in rules:
                yield _some(self.accepts(child, value) for child in rules[keyword])
        for keyword, least in (("oneOf", 1), ("atMostOne", 0)):
            if keyword in rules:
                hits = [self.accepts(child, value) for child in rules[keyword]]
                yield _between(hits, least, 1)
        if "not" in rules:
            yield _not(self.accepts(rules["not"], value))
        if "if" in rules:
            applies = self.accepts(rules["if"], value)
            if applies is not False:
                yield _some([_not(applies), self.accepts(rules["then"], value)])


def _number_tests(rules: Rules, number: float) -> Iterator[Truth]:
    for keyword, test in BOUND_TESTS.items():
        if keyword in rules:
            yield test(number, rules[keyword])
    if "multipleOf" in rules:
        yield exact(number) % exact(rules["multipleOf"]) == 0


def _every(truths: Iterable[Truth]) -> Truth:
    result: Truth = True
    for truth in truths:
        if truth is False:
            return False
        if truth is None:
            result = None
    return result


def _some(truths: Iterable[Truth]) -> Truth:
    return _not(_every(map(_not, truths)))


def _not(truth: Truth) -> Truth:
    if truth is None:
        return None
    return not truth


def _between(truths: list[Truth], least: int, most: int) -> Truth:
    """Whether the number of true ones is within the bounds."""
    surely = truths.count(True)
    possibly = len(truths) - truths.count(False)
    if possibly < least or surely > most:
        return False
    if least <= surely and possibly <= most:
        return True
    return None
