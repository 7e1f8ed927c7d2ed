"""Turning a difference into questions for the solver, about the value at its place and about the whole call."""

from typing import Any

from driftgate.compare.schemas.absences import Absences
from driftgate.compare.schemas.places import Both, Difference, Direction, Pair
from driftgate.contract.items import without
from driftgate.schema.inclusion import find_difference
from driftgate.schema.node import Node, all_of, is_nothing, lacking, of_kinds
from driftgate.schema.rewrite import Rewriter
from driftgate.schema.solver import NO_VALUE, Answer, Found, Solver


class Questions:
    """Asks about the schemas as the verdicts read them.

    Callers never sent a field that was declared later, and they skip fields of a result that they do not know.
    """

    def __init__(self, solver: Solver, direction: Direction, absences: Absences, stand_ins: dict[Node, Node]) -> None:
        self._solver = solver
        self._direction = direction
        self._absences = absences
        self._stand_ins = stand_ins
        self._reconcilable: dict[Pair, dict[str, Node]] = {}
        self._adjusted = Both(Rewriter(self._as_callers_knew_it), Rewriter(self._without_absent))

    def breaking_value(self, difference: Difference) -> Answer:
        """A whole value that the producer allows and the consumer rejects, on account of the difference."""
        return self._separate(
            difference, self._direction.producer, self._adjusted, is_local=is_out_of_reach(difference)
        )

    def breaks_locally(self, difference: Difference) -> bool:
        """Whether a value at its place shows the break, and no union above could take that value after all."""
        local = self._separate(difference, self._direction.producer, self._adjusted, is_local=True)
        # Any value of an open object can take one more field, whether or not we can build that value.
        is_closing = self._direction.is_input and difference.aspect == "openness" and local is not NO_VALUE
        return _is_plain(difference.pair) and (is_closing or isinstance(local, Found))

    def has_effect(self, difference: Difference) -> bool:
        """Whether the consumer now allows more than the producer, unless that is proven not to be so."""
        is_local = is_out_of_reach(difference) or _is_plain(difference.pair)
        return self._separate(difference, 1 - self._direction.producer, None, is_local=is_local) is not NO_VALUE

    def example(self, difference: Difference) -> Answer:
        """A whole value of the producer that the difference is about, whether or not it is rejected."""
        side, pair = self._direction.producer, difference.pair
        focus = all_of([pair.variants[side].node, difference.showing])
        for outer, step in pair.place.ancestors():
            focus = all_of([outer.variants[side].node, step.embed(focus)])
        return self._solver.find([focus])

    def any_breaking_value(self, roots: Both[Node], *, ignore_closing: bool) -> Answer:
        adjusted = Both(self._adjusted.old(roots.old), self._adjusted.new(roots.new))
        side = self._direction.producer
        consumer = (
            Rewriter(lambda node: _opened(node.rules))(adjusted[1 - side]) if ignore_closing else adjusted[1 - side]
        )
        return find_difference(self._solver, adjusted[side], consumer)

    def _as_callers_knew_it(self, node: Node) -> dict[str, Any]:
        if node in self._stand_ins:
            return {"allOf": (self._stand_ins[node],)}
        rules = self._without_absent(node)
        return rules if self._direction.is_input else _opened(rules)

    def _without_absent(self, node: Node) -> dict[str, Any]:
        if names := self._absences.at(node):
            return node.rules | {"allOf": (*node.rules.get("allOf", ()), lacking(names))}
        return node.rules

    def _separate(
        self, difference: Difference, side: int, adjusted: Both[Rewriter] | None, *, is_local: bool
    ) -> Answer:
        def accepted(node: Node) -> Node:
            return adjusted[side](node) if adjusted else node

        def rejected(*nodes: Node) -> Node:
            return all_of(adjusted[1 - side](node) if adjusted else node for node in nodes).negated()

        def at(pair: Pair) -> list[Node]:
            return [*map(accepted, pair.variants[side].roots), rejected(*pair.place.schemas[1 - side])]

        pair = difference.pair
        violation = [of_kinds(pair.kinds), difference.showing, rejected(difference.constraints[1 - side])]
        local = self._solver.find([*violation, *at(pair)])
        if local is NO_VALUE or is_local:
            return local
        # A value whose other fields are still valid fails for this difference alone.
        for is_tidy in (True, False) if adjusted else (False,):
            focus = all_of([*at(pair), *violation, *(self._tidy(pair, difference.below) if is_tidy else ())])
            for outer, step in pair.place.ancestors():
                siblings = self._tidy(outer, step.keys) if is_tidy else []
                focus = all_of([*at(outer), step.embed(focus), *siblings])
            if isinstance(answer := self._solver.find([focus]), Found):
                break
        return answer

    def _tidy(self, pair: Pair, focus: tuple[str, ...]) -> list[Node]:
        """Asks the required fields beside the focus to be valid on both sides, where they can be."""
        if pair not in self._reconcilable:
            ours, theirs = pair.variants[self._direction.producer], pair.variants[1 - self._direction.producer]
            self._reconcilable[pair] = {
                name: all_of(theirs.member(name))
                for name in ours.required
                if name in theirs.fields
                and not self._solver.alike(all_of(ours.member(name)), all_of(theirs.member(name)))
                and isinstance(self._solver.find([*ours.member(name), *theirs.member(name)]), Found)
            }
        siblings = {name: s for name, s in self._reconcilable[pair].items() if focus != ("properties", name)}
        return [Node({"properties": siblings})] if siblings else []


def is_out_of_reach(difference: Difference) -> bool:
    """Below a renamed field, no one value reaches the difference on both sides."""
    return any(step.is_renamed for _, step in difference.pair.place.ancestors())


def _is_plain(pair: Pair) -> bool:
    return not any(variant.branches for outer, _ in pair.place.ancestors() for variant in outer.variants)


def _opened(rules: dict[str, Any]) -> dict[str, Any]:
    is_closed = "additionalProperties" in rules and is_nothing(rules["additionalProperties"])
    return without(rules, "additionalProperties") if is_closed else rules
