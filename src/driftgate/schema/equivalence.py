"""Recognising schemas that are built alike, through references and recursion."""

import hashlib
import json
from typing import Any

from driftgate.schema.node import NAMED, ORDERED, SINGLE, UNORDERED, Node, map_subschemas, reachable
from driftgate.schema.values import equal

_FINGERPRINT_ROUNDS = 8


class Likeness:
    """Tells whether two nodes unfold to the same tree. A no says nothing about their meaning."""

    def __init__(self, *, wording: bool = False) -> None:
        self._wording = wording
        self._known: dict[tuple[Node, Node], bool] = {}

    def __call__(self, left: Node, right: Node) -> bool:
        # Assuming a pair alike while its children are checked is what lets recursive schemas match.
        assumed: set[tuple[Node, Node]] = set()
        pending = [(left, right)]
        while pending:
            pair = pending.pop()
            if pair[0] is pair[1] or pair in assumed or self._known.get(pair):
                continue
            if pair in self._known or not self._match(self._target(pair[0]), self._target(pair[1]), pending):
                self._known[pair] = self._known[left, right] = False
                return False
            assumed.add(pair)
        self._known.update(dict.fromkeys(assumed, True))
        return True

    def _target(self, node: Node) -> Node:
        while _is_reference(node) and not (self._wording and node.notes):
            node = node.rules["allOf"][0]
        return node

    def _match(self, left: Node, right: Node, pending: list[tuple[Node, Node]]) -> bool:
        if left.rules.keys() != right.rules.keys() or (self._wording and not equal(left.notes, right.notes)):
            return False
        for keyword, ours in left.rules.items():
            theirs = right.rules[keyword]
            if keyword in SINGLE:
                pending.append((ours, theirs))
            elif keyword in ORDERED or keyword in UNORDERED:
                if len(ours) != len(theirs):
                    return False
                pending.extend(zip(ours, theirs, strict=True))
            elif keyword in NAMED or keyword in ("enum", "required"):
                if set(ours) != set(theirs):
                    return False
                if keyword in NAMED:
                    pending.extend((child, theirs[name]) for name, child in ours.items())
            elif ours != theirs:
                return False
        return True


def fingerprint(root: Node) -> str:
    """A hash of the constraints under a node that neither wording, order nor references affect."""
    nodes = reachable(root)
    targets = {node: _past_references(node) for node in nodes}
    colours = dict.fromkeys(nodes, "")
    for _ in range(_FINGERPRINT_ROUNDS):
        colours = {node: _hash(_describe(targets[node], colours)) for node in nodes}
    return _hash([colours[root], sorted(set(colours.values()))])


def _past_references(node: Node) -> Node:
    passed = set()
    # A loop is fingerprinted once, just before the reader cuts it.
    while _is_reference(node) and node not in passed:
        passed.add(node)
        node = node.rules["allOf"][0]
    return node


def _is_reference(node: Node) -> bool:
    return len(node.rules) == 1 and len(node.rules.get("allOf", ())) == 1


def _describe(node: Node, colours: dict[Node, str]) -> dict[str, Any]:
    described = {}
    for keyword, value in node.rules.items():
        value = map_subschemas(keyword, value, colours.__getitem__)
        if keyword == "enum":
            value = sorted(json.dumps(member, sort_keys=True) for member in value.values())
        elif keyword in UNORDERED or keyword in ("required", "type"):
            value = sorted(value)
        described[keyword] = value[1] if keyword == "opaque" else value
    return described


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
