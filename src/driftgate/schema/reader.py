"""Turning a raw schema of any dialect into a graph of nodes."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from driftgate.schema import strings
from driftgate.schema.applicators import APPLICATORS, ReadChild, read_applicator
from driftgate.schema.budget import OutOfBudget
from driftgate.schema.dialects import dialect_of, has_keyword
from driftgate.schema.formats import JSON_TEXT, content_format
from driftgate.schema.keywords import BOUNDS, NO_EFFECT, PLAIN_KEYWORDS, Malformed
from driftgate.schema.loops import cut_loops
from driftgate.schema.node import Node, Opaque, one_of_values
from driftgate.schema.references import RECURSIVE_ANCHOR, Dangling, Located, References, Remote
from driftgate.schema.unevaluated import spell_out_unevaluated
from driftgate.schema.values import ALL_KINDS, is_number
from driftgate.text import literal

REMOTE_LABEL = "the remote reference"
_MAX_NODES = 200_000
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_CONTAINS = ("contains", "minContains", "maxContains")
_BOUND_OF_FLAG = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}
# Read together with another keyword, or only there to be pointed at.
AUXILIARY = frozenset(
    {"then", "else", "additionalItems", "$schema", "$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor"}
    | {"$defs", "definitions", "$vocabulary"}
)
CONSTRAINTS = frozenset({*PLAIN_KEYWORDS, *APPLICATORS, *_REFERENCES, "const", "format"})

Scope = tuple[tuple[str, str], ...]  # each dynamic anchor, with the outermost resource that defines it


class _Unread(NamedTuple):
    node: Node  # still empty
    place: Located
    scope: Scope


def read_schema(schema: Any, *, formats: bool, is_no_bound: Callable[[float], bool] = lambda _: False) -> Node:
    """The schema's root. The nodes are new, and the caller may change them.

    With `formats`, the formats and encodings that JSON Schema defines or frameworks enforce are constraints.
    A malformed keyword is left out and recorded among its node's defects.
    """
    return _Reader(schema, formats, is_no_bound).read()


class _Reader:
    """Makes a node for a subschema when it is first met, and fills it later. That lets references form cycles."""

    def __init__(self, schema: Any, formats: bool, is_no_bound: Callable[[float], bool]) -> None:
        self._references = References(schema)
        self._formats = formats
        self._is_no_bound = is_no_bound
        self._known: dict[tuple[int, str, Scope], Node] = {}
        self._queue: list[_Unread] = []
        self._has_references = False

    def read(self) -> Node:
        root = self._node(self._references.root, ())
        for unread in self._queue:  # the list grows as it is read
            if len(self._queue) > _MAX_NODES:
                raise OutOfBudget
            self._fill(unread)
        nodes = [unread.node for unread in self._queue]
        if self._has_references:
            cut_loops(nodes)
        spell_out_unevaluated(nodes)
        return root

    def _node(self, place: Located, scope: Scope) -> Node:
        if names := self._references.dynamic_anchors.get(place.base):
            anchors = dict.fromkeys(names, place.base) | dict(scope)
            scope = tuple(sorted(anchors.items()))
        key = (id(place.schema), place.base, scope)
        # Every `true` in a document is the same object, yet each is a place of its own.
        if key not in self._known or not isinstance(place.schema, dict):
            self._known[key] = Node()
            self._queue.append(_Unread(self._known[key], place, scope))
        return self._known[key]

    def _child(self, parent: _Unread, raw: Any) -> Node:
        return self._node(self._references.enter(parent.place, raw), parent.scope)

    def _fill(self, unread: _Unread) -> None:
        schema = unread.place.schema
        if isinstance(schema, dict):
            self._fill_from_keywords(unread)
        elif schema is False:
            unread.node.rules["type"] = frozenset()
        elif schema is not True:
            unread.node.defects += (f"{literal(schema)} is not a schema",)

    def _fill_from_keywords(self, unread: _Unread) -> None:
        node = unread.node
        schema = unread.place.schema
        dialect = unread.place.dialect
        if dialect_of(schema) is None:
            node.add(_opaque(f"the dialect {schema['$schema']}"))
        # Up to draft 7, a reference hides the constraints beside it.
        only_reference = dialect <= 7 and "$ref" in schema
        for keyword, value in schema.items():
            if keyword in AUXILIARY:
                continue
            if keyword not in CONSTRAINTS or not has_keyword(dialect, keyword):
                node.notes[keyword] = value
            elif keyword == "$ref" or not only_reference:
                try:
                    self._read_constraint(unread, keyword)
                except Malformed:
                    node.defects += (f"{keyword} cannot be {literal(value)}",)
        if self._formats and not only_reference:
            _read_content(node, schema, partial(self._child, unread))
        if dialect == 2019 and "contains" in node.rules:
            # Here `contains` evaluates no items, and neither does anything under `not`.
            moved = {name: node.rules.pop(name) for name in _CONTAINS if name in node.rules}
            node.add(Node({"not": Node(moved).negated()}))

    def _read_constraint(self, unread: _Unread, keyword: str) -> None:
        node = unread.node
        schema = unread.place.schema
        value = schema[keyword]
        if keyword in APPLICATORS:
            read_applicator(node, keyword, schema, partial(self._child, unread))
        elif keyword in _REFERENCES:
            node.add(self._follow(keyword, value, unread))
        elif keyword == "const" and "enum" in schema:
            node.add(one_of_values([value]))
        elif keyword == "const":
            node.rules.update(one_of_values([value]).rules)
        elif keyword == "format":
            self._read_format(node, value)
        elif keyword in _BOUND_OF_FLAG and isinstance(value, bool):
            # Draft 4's flag, which OpenAPI converters emit under any dialect.
            bound = schema.get(_BOUND_OF_FLAG[keyword])
            if value and is_number(bound):
                node.rules[keyword] = bound
        else:
            self._read_plain(node, keyword, PLAIN_KEYWORDS[keyword](value))

    def _read_format(self, node: Node, name: Any) -> None:
        if self._formats and isinstance(name, str) and name in strings.FORMATS:
            node.rules["format"] = name
        else:
            node.notes["format"] = name

    def _read_plain(self, node: Node, keyword: str, value: Any) -> None:
        if value == NO_EFFECT.get(keyword):
            return
        if keyword in BOUNDS and self._is_no_bound(value):
            return
        if keyword == "pattern" and not strings.is_valid_pattern(value):
            node.add(_opaque(f"the pattern {value}", frozenset({"string"})))
            return
        node.rules[keyword] = value

    def _follow(self, keyword: str, reference: Any, source: _Unread) -> Node:
        if not isinstance(reference, str):
            raise Malformed
        self._has_references = True
        try:
            target = self._references.resolve(source.place.base, reference)
        except Remote as remote:
            return _opaque(f"{REMOTE_LABEL} {remote}")
        except Dangling:
            defect = f"the reference {literal(reference)} points at nothing"
            dangling = _opaque(defect)
            dangling.defects = (defect,)
            return dangling
        if keyword == "$dynamicRef":
            target = self._outermost(reference.partition("#")[2], target, source.scope)
        elif keyword == "$recursiveRef":
            target = self._outermost(RECURSIVE_ANCHOR, target, source.scope)
        return self._node(target, source.scope)

    def _outermost(self, name: str, target: Located, scope: Scope) -> Located:
        """A reference to a dynamic anchor means the outermost one of that name on the way here."""
        outermost = dict(scope)
        if name in outermost and name in self._references.dynamic_anchors.get(target.base, ()):
            return self._references.anchor(outermost[name], name)
        return target


def _read_content(node: Node, schema: dict[str, Any], child: ReadChild) -> None:
    """Turn the content keywords that frameworks enforce from notes into constraints."""
    content = content_format(schema)
    if content is None:
        return
    del node.notes[content.keyword]
    if "format" not in node.rules:
        node.rules["format"] = content.format
    elif node.rules["format"] != content.format:
        node.add(Node({"format": content.format}))
    if content.format == JSON_TEXT:
        content_schema = node.notes.pop("contentSchema", {})
        if content_schema != {}:
            node.rules["contentSchema"] = child(content_schema)


def _opaque(label: str, kinds: frozenset[str] = ALL_KINDS) -> Node:
    return Node({"opaque": Opaque(kinds, label)})
