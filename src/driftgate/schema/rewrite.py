"""Making a schema stricter or looser by editing some of its nodes."""

from collections.abc import Callable
from typing import Any

from driftgate.schema.node import Node, any_of, map_subschemas

Edit = Callable[[Node], dict[str, Any]]

# A stricter subschema under one of these can make the whole looser, so they keep their originals.
_NOT_MONOTONE = frozenset({"not", "if", "atMostOne"})


class Rewriter:
    """Copies nodes with `edit` giving each one's rules, wherever a stricter part means a stricter whole."""

    def __init__(self, edit: Edit) -> None:
        self._edit = edit
        self._copies: dict[Node, Node] = {}
        self._unfilled: list[Node] = []

    def __call__(self, node: Node) -> Node:
        copy = self._copy(node)
        while self._unfilled:
            self._fill(self._unfilled.pop())
        return copy

    def _copy(self, node: Node) -> Node:
        if node not in self._copies:
            self._copies[node] = Node()
            self._copies[node].notes = node.notes
            self._unfilled.append(node)
        return self._copies[node]

    def _fill(self, node: Node) -> None:
        rules = dict(self._edit(node))
        if branches := rules.pop("oneOf", None):
            # "At least one" follows the edit. "At most one" must not.
            rules["allOf"] = (*rules.get("allOf", ()), any_of(branches))
            rules["atMostOne"] = branches
        for keyword, value in rules.items():
            is_counted_from_above = keyword == "contains" and "maxContains" in rules
            if keyword not in _NOT_MONOTONE and not is_counted_from_above:
                value = map_subschemas(keyword, value, self._copy)
            self._copies[node].rules[keyword] = value
