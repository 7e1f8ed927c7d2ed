"""A schema as a graph, with references resolved and every dialect in one spelling.

`Node.rules` holds 2020-12 keywords, with these differences:

- `type` is a set of kinds, and `enum` a dict from each value's identity to the value. `const` is an `enum`.
- A reference is a member of `allOf`.
- Conditionals and dependencies are guards in `allOf`: nodes with just `if` and `then`.
- `unevaluated*` is spelled out under `unevaluated`, a tuple of alternatives of which one must hold.
- `atMostOne` is the exclusive half of `oneOf`.
- `contentSchema` constrains a string that holds JSON text, and stands beside the format that says so.
- `opaque` is a constraint that we cannot read.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from driftgate.schema.values import identity

# How each keyword holds its subschemas: just one, a tuple whose order matters or does not, or a dict by name.
SINGLE = frozenset(
    {"items", "contains", "additionalProperties", "propertyNames", "contentSchema", "not", "if", "then"}
    | {"unevaluatedItems", "unevaluatedProperties"}  # only while a schema is being read
)
ORDERED = frozenset({"prefixItems"})
UNORDERED = frozenset({"allOf", "anyOf", "oneOf", "atMostOne", "unevaluated"})
NAMED = frozenset({"properties", "patternProperties"})
_ONLY_JOINING = frozenset({"allOf"})


class Opaque(NamedTuple):
    kinds: frozenset[str]  # of the values that it may reject
    label: str  # equal labels mean equal constraints


class Node:
    """One schema. Nodes compare by identity."""

    __slots__ = ("_negation", "defects", "notes", "rules")

    def __init__(self, rules: dict[str, Any] | None = None) -> None:
        self.rules: dict[str, Any] = rules or {}
        self.notes: dict[str, Any] = {}  # keywords that validate nothing
        self.defects: tuple[str, ...] = ()
        self._negation: Node | None = None

    def add(self, conjunct: "Node") -> None:
        """Make another schema hold beside this one's rules."""
        self.rules["allOf"] = (*self.rules.get("allOf", ()), conjunct)

    def negated(self) -> "Node":
        """Always the same node, so that a search can tell when it meets a question again."""
        if self._negation is None:
            self._negation = Node({"not": self})
            self._negation._negation = self
        return self._negation


def anything() -> Node:
    return Node()


def nothing() -> Node:
    return of_kinds(())


def of_kinds(kinds: Iterable[str]) -> Node:
    return Node({"type": frozenset(kinds)})


def one_of_values(values: Iterable[Any]) -> Node:
    return Node({"enum": {identity(value): value for value in values}})


def all_of(nodes: Iterable[Node]) -> Node:
    members = tuple(nodes)
    if not members:
        return anything()
    if len(members) == 1:
        return members[0]
    return Node({"allOf": members})


def any_of(nodes: Iterable[Node]) -> Node:
    return Node({"anyOf": tuple(nodes)})


def having(name: str, value: Node | None = None) -> Node:
    """An object that has the member."""
    node = Node({"type": frozenset({"object"}), "required": (name,)})
    if value is not None:
        node.rules["properties"] = {name: value}
    return node


def lacking(names: Iterable[str]) -> Node:
    """Anything but an object that has one of the members."""
    return Node({"properties": dict.fromkeys(names, nothing())})


def conjuncts(nodes: Iterable[Node]) -> list[Node]:
    """The nodes and everything that `allOf` adds to them, outermost first, each once."""
    found: dict[Node, None] = {}
    pending = list(nodes)[::-1]
    while pending:
        node = pending.pop()
        if node not in found:
            found[node] = None
            pending.extend(node.rules.get("allOf", ())[::-1])
    return list(found)


def children(node: Node) -> Iterator[tuple[str, str | int | None, Node]]:
    """Each subschema with its keyword, and its name or index under that keyword."""
    for keyword, value in node.rules.items():
        if keyword in SINGLE:
            yield keyword, None, value
        elif keyword in NAMED:
            for name, child in value.items():
                yield keyword, name, child
        elif keyword in ORDERED or keyword in UNORDERED:
            for index, child in enumerate(value):
                yield keyword, index, child


def map_subschemas(keyword: str, value: Any, convert: Callable[[Node], Any]) -> Any:
    """A keyword's value with each subschema in it converted."""
    if keyword in SINGLE:
        return convert(value)
    if keyword in NAMED:
        return {name: convert(child) for name, child in value.items()}
    if keyword in ORDERED or keyword in UNORDERED:
        return tuple(map(convert, value))
    return value


def reachable(root: Node) -> list[Node]:
    """The root and every node under it, shallowest first."""
    found = [root]
    seen = {root}
    for node in found:
        for _, _, child in children(node):
            if child not in seen:
                seen.add(child)
                found.append(child)
    return found


def is_nothing(node: Node) -> bool:
    """Whether the node plainly rejects every value: `false`, or zod's `{"not": {}}`."""
    for part in conjuncts([node]):
        if part.rules.get("type") == frozenset():
            return True
        if "not" in part.rules and is_anything(part.rules["not"]):
            return True
    return False


def is_anything(node: Node) -> bool:
    return not any(map(has_own_rules, conjuncts([node])))


def has_own_rules(node: Node) -> bool:
    """Whether the node does more than join other schemas."""
    return not node.rules.keys() <= _ONLY_JOINING
