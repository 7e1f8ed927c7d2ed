"""A schema as a graph, with references resolved and every dialect in one spelling.

`Node.rules` holds 2020-12 keywords, with these differences:

- `type` is a set of kinds, and `enum` a dict from each value's identity to the value. `const` is an `enum`.
- A reference is a member of `allOf`.
- Conditionals and dependencies are guards in `allOf`: nodes with just `if` and `then`.
- `unevaluated*` is spelled out under `unevaluated`, a tuple of alternatives of which one must hold.
- `atMostOne` is the exclusive half of `oneOf`.
- `opaque` is a `(kinds, label)` constraint that we cannot read. Equal labels mean equal constraints.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from driftgate.schema.values import identity

SINGLE = frozenset(
    {"items", "contains", "additionalProperties", "propertyNames", "not", "if", "then"}
    | {"unevaluatedItems", "unevaluatedProperties"}  # only while a schema is being read
)
ORDERED = frozenset({"prefixItems"})
UNORDERED = frozenset({"allOf", "anyOf", "oneOf", "atMostOne", "unevaluated"})
NAMED = frozenset({"properties", "patternProperties"})


class Node:
    __slots__ = ("_negation", "defects", "notes", "rules")

    def __init__(self, rules: dict[str, Any] | None = None) -> None:
        self.rules: dict[str, Any] = rules or {}
        self.notes: dict[str, Any] = {}  # keywords that validate nothing
        self.defects: tuple[str, ...] = ()
        self._negation: Node | None = None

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
    return members[0] if len(members) == 1 else Node({"allOf": members} if members else {})


def any_of(nodes: Iterable[Node]) -> Node:
    return Node({"anyOf": tuple(nodes)})


def having(name: str, value: Node | None = None) -> Node:
    """An object that has the member."""
    constraint = {} if value is None else {"properties": {name: value}}
    return Node({"type": frozenset({"object"}), "required": (name,), **constraint})


def lacking(names: Iterable[str]) -> Node:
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
            yield from ((keyword, name, child) for name, child in value.items())
        elif keyword in ORDERED or keyword in UNORDERED:
            yield from ((keyword, index, child) for index, child in enumerate(value))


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
    return any(
        part.rules.get("type") == frozenset() or ("not" in part.rules and is_anything(part.rules["not"]))
        for part in conjuncts([node])
    )


def is_anything(node: Node) -> bool:
    return all(part.rules.keys() <= {"allOf"} for part in conjuncts([node]))
