"""The tree of a pattern. Nodes compare by identity, which keeps hashing them cheap."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from driftgate.schema.strings.charsets import ANY, CharSet


@dataclass(frozen=True, eq=False)
class Chars:
    """One character out of a set."""

    members: CharSet


@dataclass(frozen=True, eq=False)
class Concat:
    """The items, one after another."""

    items: tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class Choice:
    """Any one of the items."""

    items: tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class Repeat:
    """The body, from `least` to `most` times."""

    body: Node
    least: int
    most: int | None


@dataclass(frozen=True, eq=False)
class Look:
    """A lookahead or lookbehind. Anchors and word boundaries are written with these too."""

    body: Node
    behind: bool
    negated: bool


@dataclass(frozen=True, eq=False)
class Inexact:
    """A construct that automata cannot follow. It matches no more than `outer`, and backtracks like `body`."""

    body: Node
    outer: Node


Node = Chars | Concat | Choice | Repeat | Look | Inexact

EMPTY = Concat(())
NOTHING = Choice(())
ANY_CHAR = Chars(ANY)
ANYTHING = Repeat(ANY_CHAR, 0, None)
START = Look(ANY_CHAR, behind=True, negated=True)
END = Look(ANY_CHAR, behind=False, negated=True)


def walk(node: Node) -> Iterator[Node]:
    """Every node of the tree, children before their parent."""
    if isinstance(node, Concat | Choice):
        for item in node.items:
            yield from walk(item)
    elif not isinstance(node, Chars):
        yield from walk(node.body)
    yield node


def approximate(node: Node, outer: bool) -> Node:
    """A tree without `Inexact` that matches at least what `node` does if `outer`, and otherwise at most."""
    match node:
        case Inexact() if outer:
            return node.outer
        case Inexact():
            return NOTHING
        case Concat(items) | Choice(items):
            return type(node)(tuple(approximate(item, outer) for item in items))
        case Repeat(body, least, most):
            return Repeat(approximate(body, outer), least, most)
        case Look(body, behind, negated) if node is not START:
            # Under a negation, a body that matches more makes the whole match less.
            return Look(approximate(body, outer != negated), behind, negated)
    return node


def is_anchored(node: Node) -> bool:
    """Whether every match is sure to begin at the start of the text."""
    match node:
        case Concat(items):
            return any(map(is_anchored, items))
        case Choice(items):
            return all(map(is_anchored, items))
    return node is START


def _can_be_empty(node: Node) -> bool:
    match node:
        case Concat(items):
            return all(map(_can_be_empty, items))
        case Choice(items):
            return any(map(_can_be_empty, items))
        case Repeat(body, least):
            return least == 0 or _can_be_empty(body)
        case Inexact(body):
            return _can_be_empty(body)
    return isinstance(node, Look)


def _can_repeat_nothing(node: Node) -> bool:
    return isinstance(node, Repeat) and _can_be_empty(node.body)


def backtracking_bound(node: Node, length: int, ceiling: int) -> int:
    """At most how many ways a backtracking engine can try `node` on `length` characters, capped at `ceiling`."""
    ways = 1
    match node:
        case Concat(items):
            for item in items:
                ways = min(ways * backtracking_bound(item, length, ceiling), ceiling)
        case Choice(items):
            ways = sum(backtracking_bound(item, length, ceiling) for item in items)
        case Repeat(_, _, most) if most != 1 and any(map(_can_repeat_nothing, walk(node))):
            ways = ceiling  # regress can loop on these until memory runs out, however short the text
        case Repeat(body, least, most):
            rounds = least + length
            if most is not None:
                rounds = min(rounds, most)
            each = backtracking_bound(body, length, ceiling)
            ways = (rounds - least + 1) * each ** min(rounds, ceiling.bit_length())
        case Look(body) | Inexact(body):
            ways = backtracking_bound(body, length, ceiling)
    return min(ways, ceiling)
