"""Turning a difference into questions for the solver, about the value at its place and about the whole call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from driftgate.compare.schemas.directions import Both, Direction, Version
from driftgate.compare.schemas.excuses import Excuses
from driftgate.compare.schemas.places import Difference, Pair
from driftgate.compare.schemas.siblings import kept_whole
from driftgate.compare.schemas.walk import Walk
from driftgate.contract.items import without
from driftgate.schema.budget import Budget
from driftgate.schema.inclusion import find_difference
from driftgate.schema.node import Node, all_of, is_nothing, lacking, of_kinds
from driftgate.schema.rewrite import Rewriter
from driftgate.schema.solver import NO_VALUE, Answer, Found, Solver


@dataclass(frozen=True)
class _Contrast:
    """Builds the conditions for a value that one version of a schema accepts and the other rejects."""

    accepting: Version
    rejecting: Version
    readings: Both[Callable[[Node], Node]]

    def accepted(self, pair: Pair) -> list[Node]:
        read = self.readings.of(self.accepting)
        return [read(root) for root in pair.variants.of(self.accepting).roots]

    def rejected_by(self, *nodes: Node) -> Node:
        read = self.readings.of(self.rejecting)
        return all_of(read(node) for node in nodes).negated()

    def at(self, pair: Pair) -> list[Node]:
        """Accepted by the pair's one variant, and rejected by every variant on the other side."""
        return [*self.accepted(pair), self.rejected_by(*pair.place.schemas.of(self.rejecting))]

    def because_of(self, difference: Difference) -> list[Node]:
        constraint = difference.constraints.of(self.rejecting)
        return [of_kinds(difference.pair.kinds), difference.showing, self.rejected_by(constraint)]


class Questions:
    """Asks about the schemas as the verdicts read them.

    Callers never sent a field that was declared later, and they skip fields of a result that they do not know.
    """

    def __init__(self, walk: Walk, direction: Direction, solver: Solver, budget: Budget) -> None:
        self._walk = walk
        self._direction = direction
        self._solver = solver
        self._budget = budget
        self._reconciled: dict[Pair, dict[str, Node]] = {}
        readings: Both[Callable[[Node], Node]] = Both(Rewriter(self._old_rules), Rewriter(self._new_rules))
        self._loss = _Contrast(direction.producer, direction.consumer, readings)
        self._gain = _Contrast(direction.consumer, direction.producer, Both(_as_written, _as_written))

    def breaking_value(self, difference: Difference) -> Answer:
        """A whole value that the producer allows and the consumer rejects, on account of the difference."""
        local = self._local_value(difference, self._loss)
        if local is NO_VALUE or difference.is_below_a_rename:
            return local
        # A value whose other fields are still valid fails for this difference alone.
        tidy = self._whole_value(difference, self._loss, is_tidy=True)
        if isinstance(tidy, Found):
            return tidy
        return self._whole_value(difference, self._loss, is_tidy=False)

    def diverted_call(self, difference: Difference) -> Answer:
        """A call that the difference shuts out of its variant, and that no other variant takes with all its fields."""
        pair = difference.pair
        ancestors = list(pair.place.ancestors())
        has_siblings = pair.siblings or any(outer.siblings for outer, _ in ancestors)
        if not pair.is_input or not has_siblings or difference.certainty == "quiet":
            return NO_VALUE
        focus = all_of(self._loss.because_of(difference) + self._not_kept(pair))
        if not pair.siblings:
            focus = all_of([focus, *self._loss.at(pair)])
        for outer, step in ancestors:
            focus = all_of([*self._not_kept(outer), step.embed(focus)])
        return self._solver.find([focus])

    def breaks_locally(self, difference: Difference) -> bool:
        """Whether a value at its place shows the break, and no union above could take that value after all."""
        if _is_inside_a_union(difference.pair):
            return False
        local = self._local_value(difference, self._loss)
        if difference.aspect == "undeclared lost":
            # Any value of an open object can take one more field, whether or not we can build that value.
            return local is not NO_VALUE
        return isinstance(local, Found)

    def has_effect(self, difference: Difference) -> bool:
        """Whether the consumer now allows more than the producer, unless that is proven not to be so."""
        if self._local_value(difference, self._gain) is NO_VALUE:
            return False
        if difference.is_below_a_rename or not _is_inside_a_union(difference.pair):
            return True
        return self._whole_value(difference, self._gain, is_tidy=False) is not NO_VALUE

    def example(self, difference: Difference) -> Answer:
        """A whole value of the producer that the difference is about, whether or not it is rejected."""
        producer = self._direction.producer
        pair = difference.pair
        focus = all_of([pair.variants.of(producer).node, difference.showing])
        for outer, step in pair.place.ancestors():
            focus = all_of([outer.variants.of(producer).node, step.embed(focus)])
        return self._solver.find([focus])

    def any_breaking_value(self, roots: Both[Node]) -> Answer:
        """A value that the producer allows and the consumer rejects, for any reason that is not excused."""
        producer, consumer = self._direction.producer, self._direction.consumer
        read_producer = self._loss.readings.of(producer)
        read_consumer = self._loss.readings.of(consumer)
        if any(difference.certainty == "excused" for difference in self._walk.differences):
            excuses = Excuses(self._walk.differences)
            rules_of = Both(self._old_rules, self._new_rules).of(consumer)
            read_consumer = Rewriter(lambda node: excuses.applied_to(node, rules_of(node)))
        return find_difference(self._solver, read_producer(roots.of(producer)), read_consumer(roots.of(consumer)))

    def _old_rules(self, node: Node) -> dict[str, Any]:
        if node in self._walk.stand_ins:
            return {"allOf": (self._walk.stand_ins[node],)}
        rules = self._new_rules(node)
        is_closed = "additionalProperties" in rules and is_nothing(rules["additionalProperties"])
        if is_closed and not self._direction.is_input:
            return without(rules, "additionalProperties")
        return rules

    def _new_rules(self, node: Node) -> dict[str, Any]:
        absent = self._walk.absences.at(node)
        if not absent:
            return node.rules
        return node.rules | {"allOf": (*node.rules.get("allOf", ()), lacking(absent))}

    def _local_value(self, difference: Difference, contrast: _Contrast) -> Answer:
        return self._solver.find([*contrast.because_of(difference), *contrast.at(difference.pair)])

    def _whole_value(self, difference: Difference, contrast: _Contrast, *, is_tidy: bool) -> Answer:
        """Wrap the local question in each container above it."""
        pair = difference.pair
        demands = [*contrast.at(pair), *contrast.because_of(difference)]
        if is_tidy:
            demands += self._valid_neighbours(pair, difference.below)
        for outer, step in pair.place.ancestors():
            demands = [*contrast.at(outer), step.embed(all_of(demands))]
            if is_tidy:
                demands += self._valid_neighbours(outer, step.keys)
        return self._solver.find([all_of(demands)])

    def _not_kept(self, pair: Pair) -> list[Node]:
        kept = kept_whole(pair.variants.old, pair.siblings, self._budget)
        return [*self._loss.accepted(pair), kept.negated()]

    def _valid_neighbours(self, pair: Pair, focus: tuple[str, ...]) -> list[Node]:
        """Asks the required fields beside the focus to be valid on both sides, where they can be."""
        if pair not in self._reconciled:
            self._reconciled[pair] = self._reconcile(pair)
        neighbours = {name: schema for name, schema in self._reconciled[pair].items() if focus != ("properties", name)}
        if not neighbours:
            return []
        return [Node({"properties": neighbours})]

    def _reconcile(self, pair: Pair) -> dict[str, Node]:
        """The consumer's schema for each required field that changed and still has a value which fits both."""
        producer = pair.variants.of(self._direction.producer)
        consumer = pair.variants.of(self._direction.consumer)
        schemas = {}
        for name in producer.required:
            if name not in consumer.fields:
                continue
            ours, theirs = producer.member(name), consumer.member(name)
            if self._solver.alike(all_of(ours), all_of(theirs)):
                continue
            if isinstance(self._solver.find([*ours, *theirs]), Found):
                schemas[name] = all_of(theirs)
        return schemas


def _as_written(node: Node) -> Node:
    return node


def _is_inside_a_union(pair: Pair) -> bool:
    return any(outer.variants.old.branches or outer.variants.new.branches for outer, _ in pair.place.ancestors())
