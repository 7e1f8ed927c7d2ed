"""Derivatives of a pattern: what the rest of a text must satisfy once one more character is read.

A formula is a set of clauses, one of which must hold. A clause is a set of conditions that must all hold, which is
how a lookahead runs beside the match. A condition is a goal ("the rest begins with this piece of the pattern", by
number) or a nested formula that must fail.
"""

from __future__ import annotations

from typing import TypeAlias

from driftgate.schema.strings.charsets import CharSet
from driftgate.schema.strings.syntax import EMPTY, Chars, Choice, Concat, Look, Node, Repeat

Formula: TypeAlias = "frozenset[frozenset[int | Formula]]"

FALSE: Formula = frozenset()
TRUE: Formula = frozenset({frozenset()})
END_OF_TEXT = 0

_MATCHED = 0
_MOST_WORK_PER_STEP = 100_000


class TooComplexError(Exception):
    """The work or memory that an answer needs is over the cap."""


def weight(formula: Formula) -> int:
    """The number of goals in `formula`, which is about the cost of deriving it."""
    return sum(1 if isinstance(condition, int) else weight(condition) for clause in formula for condition in clause)


def _either(left: Formula, right: Formula) -> Formula:
    if not left or not right:
        return left or right
    return TRUE if TRUE in (left, right) else left | right


def _negation(formula: Formula) -> Formula:
    if not formula:
        return TRUE
    return FALSE if formula == TRUE else frozenset({frozenset({formula})})


class Deriver:
    """Derives formulas over one pattern.

    A character is given as its `kind`: the bits, in `set_bits`, of the sets that hold it. `behind` has the bits, in
    `behind_bits`, of the lookbehind bodies that match just before it.
    """

    def __init__(self, set_bits: dict[CharSet, int], behind_bits: dict[Node, int]) -> None:
        self._set_bits = set_bits
        self._behind_bits = behind_bits
        # A goal is a node, the progress made in it, and the goal that follows.
        self._goals: list[tuple[Node, int, int | None, int]] = [(EMPTY, 0, None, _MATCHED)]
        self._goal_numbers: dict[tuple[Node, int, int | None, int], int] = {}
        self._derived: dict[tuple[int, int, int], Formula] = {}
        self._kind = self._behind = self._work = 0

    @property
    def size(self) -> int:
        return len(self._goals) + len(self._derived)

    def forget(self) -> None:
        """Free what can be worked out again. Formulas stay valid."""
        self._derived.clear()

    def begins_with(self, node: Node) -> Formula:
        return self._formula(self._goal(Concat((node,)), 0, None, _MATCHED))

    def derive(self, formula: Formula, kind: int, behind: int) -> Formula:
        """What must hold after the character. At END_OF_TEXT the result is TRUE or FALSE."""
        self._kind, self._behind, self._work = kind, behind, 0
        return self._derive(formula)

    def _derive(self, formula: Formula) -> Formula:
        clauses: set[frozenset[int | Formula]] = set()
        for clause in formula:
            result = TRUE
            for condition in clause:
                part = self._advance(condition) if isinstance(condition, int) else _negation(self._derive(condition))
                result = self._both(result, part)
            if result == TRUE:
                return TRUE
            clauses |= result
        return frozenset(clauses)

    def _both(self, left: Formula, right: Formula) -> Formula:
        if left == TRUE or not right:
            return right
        if right == TRUE or not left:
            return left
        self._spend(len(left) * len(right))
        return frozenset(one | other for one in left for other in right)

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > _MOST_WORK_PER_STEP:
            raise TooComplexError

    def _goal(self, node: Node, low: int, high: int | None, then: int) -> int:
        key = (node, low, high, then)
        number = self._goal_numbers.setdefault(key, len(self._goals))
        if number == len(self._goals):
            self._goals.append(key)
        return number

    @staticmethod
    def _formula(goal: int) -> Formula:
        return TRUE if goal == _MATCHED else frozenset({frozenset({goal})})

    def _advance(self, goal: int) -> Formula:
        key = (goal, self._kind, self._behind)
        if key not in self._derived:
            result, reached = FALSE, TRUE
            while goal != _MATCHED and reached:
                node, low, high, goal = self._goals[goal]
                if isinstance(node, Repeat):
                    consumed, skipped = self._enter_repeat(node, low, high, goal)
                else:
                    assert isinstance(node, Concat)
                    consumed, skipped = self._enter_concat(node, low, goal)
                result = _either(result, self._both(reached, consumed))
                reached = self._both(reached, skipped)
            self._derived[key] = _either(result, reached)
        return self._derived[key]

    def _enter(self, node: Node, then: int) -> tuple[Formula, Formula]:
        """What must hold after the character if `node` consumes it, and what must if `node` matches nothing here."""
        self._spend(1)
        match node:
            case Chars(members):
                return (self._formula(then) if self._kind & self._set_bits[members] else FALSE), FALSE
            case Concat():
                return self._enter_concat(node, 0, then)
            case Repeat(_, least, most):
                return self._enter_repeat(node, least, most, then)
            case Choice(items):
                branches = [self._enter(item, then) for item in items]
                consumed = FALSE.union(*(branch[0] for branch in branches))
                skipped = FALSE.union(*(branch[1] for branch in branches))
                return (TRUE if consumed >= TRUE else consumed), (TRUE if skipped >= TRUE else skipped)
            case Look(body, behind, negated):
                if behind:
                    seen = TRUE if self._behind & self._behind_bits[body] else FALSE
                else:
                    seen = _either(*self._enter(body, _MATCHED))
                return FALSE, (_negation(seen) if negated else seen)
        raise TypeError("approximate an inexact pattern before deriving it")

    def _enter_concat(self, node: Concat, index: int, then: int) -> tuple[Formula, Formula]:
        result, reached = FALSE, TRUE
        while index < len(node.items) and reached:
            index += 1
            rest = self._goal(node, index, None, then) if index < len(node.items) else then
            consumed, skipped = self._enter(node.items[index - 1], rest)
            self._spend(len(result) // 16)
            result = _either(result, self._both(reached, consumed))
            reached = self._both(reached, skipped)
        return result, reached

    def _enter_repeat(self, node: Repeat, least: int, most: int | None, then: int) -> tuple[Formula, Formula]:
        if most == 0:
            return FALSE, TRUE
        left = None if most is None else most - 1
        consumed, skipped = self._enter(node.body, self._more_rounds(node, least - 1, left, then))
        if least > 1 and skipped:
            # Empty rounds here can make up the minimum, at the cost of at least one round of the maximum.
            rest = self._more_rounds(node, 0, None if left is None else left - 1, then)
            consumed = _either(consumed, self._both(skipped, self._enter(node.body, rest)[0]))
        return consumed, (skipped if least else TRUE)

    def _more_rounds(self, node: Repeat, least: int, most: int | None, then: int) -> int:
        if most == 0 or (least <= 0 and then == _MATCHED):
            return then
        return self._goal(node, max(least, 0), most, then)
