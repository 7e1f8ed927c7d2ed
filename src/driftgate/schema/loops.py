"""Cutting reference loops.

A schema that applies itself to the same value has no meaning, and would send a validator round for ever. One that
applies itself to a part of the value, as a tree does to its children, is fine.
"""

from driftgate.schema.equivalence import fingerprint
from driftgate.schema.node import UNORDERED, Node, Opaque, children
from driftgate.schema.values import ALL_KINDS

# The keywords whose subschemas apply to the very value that their parent does.
_IN_PLACE = UNORDERED | {"not", "if", "then"}


def cut_loops(nodes: list[Node]) -> None:
    for node in _nodes_that_close_a_loop(nodes):
        kept = {keyword: value for keyword, value in node.rules.items() if keyword not in _IN_PLACE}
        cut = {keyword: value for keyword, value in node.rules.items() if keyword in _IN_PLACE}
        # The label keeps what was cut, so that an edit inside the loop is not mistaken for no change.
        loop = Node({"opaque": Opaque(ALL_KINDS, f"a reference loop {fingerprint(Node(cut))}")})
        loop.defects = ("a reference leads back to itself",)
        node.rules = kept
        node.add(loop)


def _nodes_that_close_a_loop(nodes: list[Node]) -> list[Node]:
    """A depth-first walk, with a stack of its own because references can chain deeper than Python's goes."""
    seen: set[Node] = set()
    on_the_way: set[Node] = set()
    closing = []
    stack = [(node, False) for node in reversed(nodes)]
    while stack:
        node, is_leaving = stack.pop()
        if is_leaving:
            on_the_way.remove(node)
            continue
        if node in seen or _IN_PLACE.isdisjoint(node.rules):
            continue
        seen.add(node)
        on_the_way.add(node)
        stack.append((node, True))
        inner = [child for keyword, _, child in children(node) if keyword in _IN_PLACE]
        if not on_the_way.isdisjoint(inner):
            closing.append(node)
        stack += [(child, False) for child in inner]
    return closing
