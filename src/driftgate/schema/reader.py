"""Turning a raw schema of any dialect into a graph of nodes."""

import json
from collections.abc import Callable
from typing import Any

from driftgate.schema import strings
from driftgate.schema.budget import OutOfBudget
from driftgate.schema.dialects import dialect_of, has_keyword
from driftgate.schema.equivalence import fingerprint
from driftgate.schema.keywords import BOUNDS, NO_EFFECT, PLAIN_KEYWORDS, Malformed, read_names
from driftgate.schema.node import UNORDERED, Node, children, having, one_of_values
from driftgate.schema.references import RECURSIVE_ANCHOR, Dangling, Located, References, Remote
from driftgate.schema.unevaluated import spell_out_unevaluated
from driftgate.schema.values import ALL_KINDS, is_number
from driftgate.text import literal

REMOTE_LABEL = "the remote reference"
_MAX_NODES = 200_000
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_SUBSCHEMAS = ("not", "contains", "additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties")
_CONTAINS = ("contains", "minContains", "maxContains")
_DEPENDENCIES = ("dependencies", "dependentRequired", "dependentSchemas")
# Read together with another keyword, or only there to be pointed at.
_AUXILIARY = frozenset(
    {"then", "else", "additionalItems", "$schema", "$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor"}
    | {"$defs", "definitions", "$vocabulary"}
)
CONSTRAINTS = frozenset(
    {*PLAIN_KEYWORDS, *_REFERENCES, *_SUBSCHEMAS, *_DEPENDENCIES, "const", "format", "if", "items", "prefixItems"}
    | {"allOf", "anyOf", "oneOf", "properties", "patternProperties"}
)
_IN_PLACE = UNORDERED | {"not", "if", "then"}

Scope = tuple[tuple[str, str], ...]  # each dynamic anchor, with the outermost resource that defines it


def read_schema(schema: Any, *, formats: bool, is_no_bound: Callable[[float], bool] = lambda _: False) -> Node:
    """The schema's root. With `formats`, the formats that JSON Schema defines are constraints.

    A malformed keyword is left out and recorded among its node's defects.
    """
    return _Reader(schema, formats, is_no_bound).read()


class _Reader:
    def __init__(self, schema: Any, formats: bool, is_no_bound: Callable[[float], bool]) -> None:
        self._references = References(schema)
        self._formats = formats
        self._is_no_bound = is_no_bound
        self._known: dict[tuple[int, str, Scope], Node] = {}
        self._queue: list[tuple[Node, Located, Scope]] = []
        self._has_references = False

    def read(self) -> Node:
        root = self._node(self._references.root, ())
        for node, place, scope in self._queue:
            if len(self._queue) > _MAX_NODES:
                raise OutOfBudget
            self._fill(node, place, scope)
        nodes = [node for node, _, _ in self._queue]
        if self._has_references:
            _cut_loops(nodes)
        spell_out_unevaluated(nodes)
        return root

    def _node(self, place: Located, scope: Scope) -> Node:
        anchors = dict.fromkeys(self._references.dynamic_anchors.get(place.base, ()), place.base)
        if anchors:
            scope = tuple(sorted((anchors | dict(scope)).items()))
        key = (id(place.schema), place.base, scope)
        if key not in self._known or not isinstance(place.schema, dict):
            self._known[key] = Node()
            self._queue.append((self._known[key], place, scope))
        return self._known[key]

    def _fill(self, node: Node, place: Located, scope: Scope) -> None:
        schema, _, dialect = place
        if not isinstance(schema, dict):
            if schema is False:
                node.rules["type"] = frozenset()
            elif schema is not True:
                node.defects += (f"{literal(schema)} is not a schema",)
            return
        if dialect_of(schema) is None:
            _add(node, _opaque(f"the dialect {schema['$schema']}"))

        def child(raw: Any) -> Node:
            return self._node(self._references.enter(place, raw), scope)

        only_reference = dialect <= 7 and "$ref" in schema
        for keyword, value in schema.items():
            if keyword in _AUXILIARY:
                continue
            if keyword not in CONSTRAINTS or not has_keyword(dialect, keyword):
                node.notes[keyword] = value
            elif keyword == "$ref" or not only_reference:
                try:
                    if keyword in _REFERENCES:
                        _add(node, self._follow(keyword, value, place, scope))
                    elif keyword in PLAIN_KEYWORDS or keyword in ("const", "format"):
                        self._read_plain(node, keyword, schema)
                    else:
                        _read_applicator(node, keyword, schema, child)
                except Malformed:
                    node.defects += (f"{keyword} cannot be {literal(value)}",)
        if dialect == 2019 and "contains" in node.rules:
            # Here `contains` evaluates no items, and neither does anything under `not`.
            moved = {name: node.rules.pop(name) for name in _CONTAINS if name in node.rules}
            _add(node, Node({"not": Node(moved).negated()}))

    def _read_plain(self, node: Node, keyword: str, schema: dict[str, Any]) -> None:
        value = schema[keyword]
        if keyword == "const":
            if "enum" in schema:
                _add(node, one_of_values([value]))
            else:
                node.rules.update(one_of_values([value]).rules)
        elif keyword == "format":
            is_constraint = self._formats and isinstance(value, str) and value in strings.FORMATS
            (node.rules if is_constraint else node.notes)[keyword] = value
        elif keyword.startswith("exclusive") and isinstance(value, bool):
            # Draft 4's flag, which OpenAPI converters emit under any dialect.
            bound = schema.get(keyword.removeprefix("exclusive").lower())
            if value and is_number(bound):
                node.rules[keyword] = bound
        else:
            value = PLAIN_KEYWORDS[keyword](value)
            if keyword == "pattern" and not strings.is_valid_pattern(value):
                _add(node, _opaque(f"the pattern {value}", frozenset({"string"})))
            elif value != NO_EFFECT.get(keyword) and not (keyword in BOUNDS and self._is_no_bound(value)):
                node.rules[keyword] = value

    def _follow(self, keyword: str, reference: Any, place: Located, scope: Scope) -> Node:
        if not isinstance(reference, str):
            raise Malformed
        self._has_references = True
        try:
            target = self._references.resolve(place.base, reference)
        except Remote as remote:
            return _opaque(f"{REMOTE_LABEL} {remote}")
        except Dangling:
            return _defective(f"the reference {literal(reference)} points at nothing")
        name = RECURSIVE_ANCHOR if keyword == "$recursiveRef" else reference.partition("#")[2]
        is_dynamic = keyword != "$ref" and name in self._references.dynamic_anchors.get(target.base, ())
        if is_dynamic and name in dict(scope):
            target = self._references.anchor(dict(scope)[name], name)
        return self._node(target, scope)


def _read_applicator(node: Node, keyword: str, schema: dict[str, Any], child: Callable[[Any], Node]) -> None:
    value = schema[keyword]
    if keyword == "items" and isinstance(value, list):
        node.rules["prefixItems"] = tuple(map(child, value))
        if "additionalItems" in schema:
            node.rules["items"] = child(schema["additionalItems"])
    elif keyword == "items" or keyword in _SUBSCHEMAS:
        node.rules[keyword] = child(value)
    elif keyword == "if":
        condition = child(value)
        _add(node, Node({"if": condition, "then": child(schema.get("then", True))}))
        if "else" in schema:
            _add(node, Node({"if": condition.negated(), "then": child(schema["else"])}))
    elif keyword in ("allOf", "anyOf", "oneOf", "prefixItems"):
        if not isinstance(value, list) or (not value and keyword in ("anyOf", "oneOf")):
            raise Malformed
        node.rules[keyword] = node.rules.get(keyword, ()) + tuple(map(child, value))
    elif not isinstance(value, dict):
        raise Malformed
    elif keyword in _DEPENDENCIES:
        for name, needs in value.items():
            body = Node({"required": read_names(needs)}) if isinstance(needs, list) else child(needs)
            _add(node, Node({"if": having(name), "then": body}))
    elif keyword == "patternProperties" and not all(map(strings.is_valid_pattern, value)):
        # Which members count as additional depends on the unreadable pattern, so the two are opaque together.
        label = json.dumps([value, schema.get("additionalProperties"), sorted(schema.get("properties") or ())])
        _add(node, _opaque(f"the patternProperties {label}", frozenset({"object"})))
        node.rules["patternProperties"] = {"": Node()}
    elif value:
        node.rules[keyword] = {name: child(raw) for name, raw in value.items()}


def _add(node: Node, conjunct: Node) -> None:
    node.rules["allOf"] = (*node.rules.get("allOf", ()), conjunct)


def _opaque(label: str, kinds: frozenset[str] = ALL_KINDS) -> Node:
    return Node({"opaque": (kinds, label)})


def _defective(defect: str) -> Node:
    node = _opaque(defect)
    node.defects = (defect,)
    return node


def _cut_loops(nodes: list[Node]) -> None:
    """A schema that applies itself to the same value has no meaning, and would send a validator round for ever."""
    finished: dict[Node, bool] = {}
    looping = []
    stack = [(node, False) for node in reversed(nodes)]
    while stack:
        node, leaving = stack.pop()
        if leaving:
            finished[node] = True
        elif node not in finished:
            finished[node] = False
            stack.append((node, True))
            inner = [child for keyword, _, child in children(node) if keyword in _IN_PLACE]
            if any(finished.get(child) is False for child in inner):
                looping.append(node)
            stack.extend((child, False) for child in inner)
    for node in looping:
        loop = _defective("a reference leads back to itself")
        kept = {keyword: value for keyword, value in node.rules.items() if keyword not in _IN_PLACE}
        branches = {keyword: value for keyword, value in node.rules.items() if keyword in _IN_PLACE}
        # The label keeps what was cut, so that an edit inside the loop is not mistaken for no change.
        loop.rules["opaque"] = (ALL_KINDS, f"a reference loop {fingerprint(Node(branches))}")
        node.rules = kept | {"allOf": (loop,)}
