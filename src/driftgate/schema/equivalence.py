"""Recognising schemas that are built alike, through references and recursion."""

import hashlib
import json
from typing import Any

from driftgate.schema.node import NAMED, ORDERED, SINGLE, UNORDERED, Node, map_subschemas, reachable
from driftgate.schema.values import equal

_FINGERPRINT_ROUNDS = 8
_NULL = frozenset({"null"})
# Apart from `type` and `enum`, only these keywords can reject null.
_ABOUT_NULL_TOO = UNORDERED | {"not", "if", "opaque"}

_Pair = tuple[Node, Node]


class Likeness:
    """Tells whether two nodes unfold to the same tree. A no says nothing about their meaning."""

    def __init__(self, *, wording: bool = False) -> None:
        """With `wording`, their notes must be equal too."""
        self._wording = wording
        self._known: dict[_Pair, bool] = {}
        self._targets: dict[Node, Node] = {}

    def __call__(self, left: Node, right: Node) -> bool:
        known = self._known.get((left, right))
        if known is not None:
            return known
        # Assuming a pair alike while its children are checked is what lets recursive schemas match.
        assumed: set[_Pair] = set()
        pending = [(left, right)]
        while pending:
            ours, theirs = pair = pending.pop()
            if ours is theirs or pair in assumed or self._known.get(pair):
                continue
            below = None
            if pair not in self._known:
                below = self._pairs_below(self._target(ours), self._target(theirs))
            if below is None:
                self._known[pair] = False
                self._known[left, right] = False
                return False
            assumed.add(pair)
            pending += below
        self._known.update(dict.fromkeys(assumed, True))
        return True

    def _target(self, node: Node) -> Node:
        """The node in the spelling that is compared: past its references, and with null among its types."""
        if len(node.rules) != 1:
            return node
        if node not in self._targets:
            target = _with_references_merged(node)
            self._targets[node] = _with_null_merged(target) or target
        return self._targets[node]

    def _pairs_below(self, left: Node, right: Node) -> list[_Pair] | None:
        """The subschemas that must be alike as well, or `None` if the two nodes themselves differ."""
        if left.rules.keys() != right.rules.keys():
            return None
        if self._wording and not equal(left.notes, right.notes):
            return None
        pairs: list[_Pair] = []
        for keyword, ours in left.rules.items():
            theirs = right.rules[keyword]
            if not _has_same_outline(keyword, ours, theirs):
                return None
            if keyword in SINGLE:
                pairs.append((ours, theirs))
            elif keyword in NAMED:
                pairs += [(child, theirs[name]) for name, child in ours.items()]
            elif keyword in ORDERED or keyword in UNORDERED:
                pairs += zip(ours, theirs, strict=True)
        return pairs


def _with_references_merged(node: Node) -> Node:
    """What a reference points at, with the notes on the way. An outer note overrides an inner one."""
    merged = Node()
    merged.notes = node.notes
    while _is_reference(node):
        node = node.rules["allOf"][0]
        merged.notes = node.notes | merged.notes
    merged.rules = node.rules
    return merged


def _with_null_merged(node: Node) -> Node | None:
    """`anyOf: [X, {"type": "null"}]` as one node with a list of types, where that means the same."""
    branches = node.rules.get("anyOf", ())
    present = [branch for branch in branches if branch.rules != {"type": _NULL} or branch.notes]
    if len(node.rules) != 1 or len(branches) != 2 or len(present) != 1:
        return None
    merged = _with_references_merged(present[0])
    if not merged.rules.get("type", _NULL) - _NULL or not _ABOUT_NULL_TOO.isdisjoint(merged.rules):
        return None
    merged.rules = merged.rules | {"type": merged.rules["type"] | _NULL}
    if "enum" in merged.rules:
        merged.rules["enum"] = merged.rules["enum"] | {None: None}
    merged.notes = merged.notes | node.notes
    return merged


def _has_same_outline(keyword: str, ours: Any, theirs: Any) -> bool:
    """Whether two values of a keyword are the same, apart from what their subschemas hold."""
    if keyword in SINGLE:
        return True
    if keyword in ORDERED or keyword in UNORDERED:
        return len(ours) == len(theirs)
    if keyword in NAMED or keyword in ("enum", "required"):
        return set(ours) == set(theirs)
    return bool(ours == theirs)


def fingerprint(root: Node) -> str:
    """A hash of the constraints under a node that neither wording, order nor references affect.

    Ids of findings are made from it, so its output must never change. The graph may have cycles, so each round
    hashes every node with its children's hashes from the round before.
    """
    nodes = reachable(root)
    targets = {node: _past_references(node) for node in nodes}
    hashes = dict.fromkeys(nodes, "")
    for _ in range(_FINGERPRINT_ROUNDS):
        previous = hashes
        hashes = {node: _hash(_describe(targets[node], previous)) for node in nodes}
        if hashes == previous:
            break
    return _hash([hashes[root], sorted(set(hashes.values()))])


def _past_references(node: Node) -> Node:
    passed = set()
    # A loop is fingerprinted once, just before the reader cuts it.
    while _is_reference(node) and node not in passed:
        passed.add(node)
        node = node.rules["allOf"][0]
    return node


def _is_reference(node: Node) -> bool:
    return len(node.rules) == 1 and len(node.rules.get("allOf", ())) == 1


def _describe(node: Node, hashes: dict[Node, str]) -> dict[str, Any]:
    described = {}
    for keyword, value in node.rules.items():
        value = map_subschemas(keyword, value, hashes.__getitem__)
        if keyword == "enum":
            value = sorted(json.dumps(member, sort_keys=True) for member in value.values())
        elif keyword in UNORDERED or keyword in ("required", "type"):
            value = sorted(value)
        elif keyword == "opaque":
            value = value.label
        described[keyword] = value
    return described


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
