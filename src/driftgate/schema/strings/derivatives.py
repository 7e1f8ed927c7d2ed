"""Derivatives of a pattern: what the rest of a text must satisfy once one more character is read.

After "a", the pattern `ab|ac` leaves "the rest begins with b, or with c". Such a leftover is a formula.

A formula is a set of clauses, one of which must hold. A clause is a set of conditions that must all hold, which is
how a lookahead runs beside the match. A condition is a goal ("the rest begins with this piece of the pattern", by
number) or a nested formula that must fail.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from driftgate.schema.strings.charsets import CharSet
from driftgate.schema.strings.syntax import EMPTY, Chars, Choice, Concat, Look, Node, Repeat
from driftgate.schema.strings.work import TooComplexError

Formula: TypeAlias = "frozenset[frozenset[int | Formula]]"
# What must hold after the character if a piece of the pattern consumes it, and what must if the piece matches nothing.
# This is the innermost loop of every search, so it is a plain pair: always unpack it as `consumed, skipped`.
_Outcomes: TypeAlias = "tuple[Formula, Formula]"

FALSE: Formula = frozenset()
TRUE: Formula = frozenset({frozenset()})
END_OF_TEXT = 0

_MATCHED = 0  # the goal that asks for nothing more
_MOST_WORK_PER_STEP = 100_000


class _Goal(NamedTuple):
    """A piece of the pattern that is partly matched."""

    node: Concat | Repeat
    low: int  # in a Concat, the index of the next item; in a Repeat, the rounds still needed
    high: int | None  # in a Repeat, the rounds still allowed
    then: int  # the goal that follows


def weight(formula: Formula) -> int:
    """The number of goals in `formula`, which is about the cost of deriving it."""
    total = 0
    for clause in formula:
        for condition in clause:
            total += 1 if isinstance(condition, int) else weight(condition)
    return total


def _either(left: Formula, right: Formula) -> Formula:
    if not left or not right:
        return left or right
    if TRUE in (left, right):
        return TRUE
    return left | right


def _any(formulas: list[Formula]) -> Formula:
    union = FALSE.union(*formulas)
    if union >= TRUE:
        return TRUE
    return union


def _negation(formula: Formula) -> Formula:
    if formula == FALSE:
        return TRUE
    if formula == TRUE:
        return FALSE
    return frozenset({frozenset({formula})})


def _reaching(goal: int) -> Formula:
    if goal == _MATCHED:
        return TRUE
    return frozenset({frozenset({goal})})


def _one_fewer(rounds: int | None) -> int | None:
    if rounds is None:
        return None
    return rounds - 1


class Deriver:
    """Derives formulas over one pattern.

    A character is given as its `kind`: the bits, in `set_bits`, of the sets that hold it. `behind` has the bits, in
    `behind_bits`, of the lookbehind bodies that match just before it.
    """

    def __init__(self, set_bits: dict[CharSet, int], behind_bits: dict[Node, int]) -> None:
        self._set_bits = set_bits
        self._behind_bits = behind_bits
        self._goals = [_Goal(EMPTY, 0, None, _MATCHED)]
        self._goal_numbers: dict[tuple[Node, int, int | None, int], int] = {}
        self._derived: dict[tuple[int, int, int], Formula] = {}
        # These belong to the current call of `derive`.
        self._kind = END_OF_TEXT
        self._behind = 0
        self._work = 0

    @property
    def size(self) -> int:
        return len(self._goals) + len(self._derived)

    def forget(self) -> None:
        """Free what can be worked out again. Formulas stay valid."""
        self._derived.clear()

    def begins_with(self, node: Node) -> Formula:
        return _reaching(self._goal(Concat((node,)), 0, None, _MATCHED))

    def derive(self, formula: Formula, kind: int, behind: int) -> Formula:
        """What must hold after the character. At END_OF_TEXT the result is TRUE or FALSE."""
        self._kind = kind
        self._behind = behind
        self._work = 0
        return self._derive(formula)

    def _derive(self, formula: Formula) -> Formula:
        clauses: set[frozenset[int | Formula]] = set()
        for clause in formula:
            result = TRUE
            for condition in clause:
                if isinstance(condition, int):
                    result = self._both(result, self._advance(condition))
                else:
                    result = self._both(result, _negation(self._derive(condition)))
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

    def _goal(self, node: Concat | Repeat, low: int, high: int | None, then: int) -> int:
        key = (node, low, high, then)
        if key not in self._goal_numbers:
            self._goal_numbers[key] = len(self._goals)
            self._goals.append(_Goal(*key))
        return self._goal_numbers[key]

    def _advance(self, number: int) -> Formula:
        """The derivative of one goal. Where it can match nothing, the goal after it may take the character."""
        key = (number, self._kind, self._behind)
        if key in self._derived:
            return self._derived[key]
        result = FALSE
        reached = TRUE  # what must hold for all the goals so far to have matched nothing
        while number != _MATCHED and reached:
            goal = self._goals[number]
            if isinstance(goal.node, Repeat):
                consumed, skipped = self._enter_repeat(goal.node, goal.low, goal.high, goal.then)
            else:
                consumed, skipped = self._enter_concat(goal.node, goal.low, goal.then)
            result = _either(result, self._both(reached, consumed))
            reached = self._both(reached, skipped)
            number = goal.then
        self._derived[key] = _either(result, reached)
        return self._derived[key]

    def _enter(self, node: Node, then: int) -> _Outcomes:
        self._spend(1)
        match node:
            case Chars(members):
                if self._kind & self._set_bits[members]:
                    return _reaching(then), FALSE
                return FALSE, FALSE
            case Concat():
                return self._enter_concat(node, 0, then)
            case Repeat(_, least, most):
                return self._enter_repeat(node, least, most, then)
            case Choice():
                return self._enter_choice(node, then)
            case Look(negated=True):
                return FALSE, _negation(self._seen(node))
            case Look():
                return FALSE, self._seen(node)
        raise TypeError("approximate an inexact pattern before deriving it")

    def _seen(self, look: Look) -> Formula:
        """What must hold for the body of a lookaround to match here."""
        if not look.behind:
            consumed, skipped = self._enter(look.body, _MATCHED)
            return _either(consumed, skipped)
        if self._behind & self._behind_bits[look.body]:
            return TRUE
        return FALSE

    def _enter_choice(self, node: Choice, then: int) -> _Outcomes:
        all_consumed = []
        all_skipped = []
        for item in node.items:
            consumed, skipped = self._enter(item, then)
            all_consumed.append(consumed)
            all_skipped.append(skipped)
        return _any(all_consumed), _any(all_skipped)

    def _enter_concat(self, node: Concat, index: int, then: int) -> _Outcomes:
        result = FALSE
        reached = TRUE
        while index < len(node.items) and reached:
            item = node.items[index]
            index += 1
            rest = then
            if index < len(node.items):
                rest = self._goal(node, index, None, then)
            consumed, skipped = self._enter(item, rest)
            self._spend(len(result) // 16)
            result = _either(result, self._both(reached, consumed))
            reached = self._both(reached, skipped)
        return result, reached

    def _enter_repeat(self, node: Repeat, least: int, most: int | None, then: int) -> _Outcomes:
        if most == 0:
            return FALSE, TRUE
        left = _one_fewer(most)
        consumed, skipped = self._enter(node.body, self._more_rounds(node, least - 1, left, then))
        if least > 1 and skipped:
            # Empty rounds here can make up the minimum, at the cost of at least one round of the maximum.
            rest = self._more_rounds(node, 0, _one_fewer(left), then)
            consumed_later, _ = self._enter(node.body, rest)
            consumed = _either(consumed, self._both(skipped, consumed_later))
        if least == 0:
            return consumed, TRUE
        return consumed, skipped

    def _more_rounds(self, node: Repeat, least: int, most: int | None, then: int) -> int:
        if most == 0 or (least <= 0 and then == _MATCHED):
            return then
        return self._goal(node, max(least, 0), most, then)
