"""Matching the conditions (`if` and `then`, or dependencies) of an old object with those of a new one."""

from collections.abc import Iterator
from dataclasses import dataclass

from driftgate.compare.schemas.directions import Both
from driftgate.compare.schemas.pairing import tag_of
from driftgate.schema.equivalence import Likeness
from driftgate.schema.node import Node, anything
from driftgate.schema.solver import Solver
from driftgate.schema.variants import Variant, whole
from driftgate.text import Sentence, listing, say


@dataclass(frozen=True)
class ChangedGuard:
    condition: Node
    demands: Both[Node]  # a side that lacks the condition demands nothing


def changed_guards(objects: Both[Variant], solver: Solver, identical: Likeness) -> Iterator[ChangedGuard]:
    unmatched = list(objects.new.guards)
    for guard in objects.old.guards:
        condition = guard.rules["if"]
        demand = guard.rules["then"]
        twin = _guard_with(condition, unmatched, solver)
        if twin is None:
            yield ChangedGuard(condition, Both(demand, anything()))
            continue
        unmatched.remove(twin)
        if not identical(demand, twin.rules["then"]):
            yield ChangedGuard(condition, Both(demand, twin.rules["then"]))
    for guard in unmatched:
        yield ChangedGuard(guard.rules["if"], Both(anything(), guard.rules["then"]))


def _guard_with(condition: Node, guards: list[Node], solver: Solver) -> Node | None:
    # The cheap test comes first.
    for is_same in (solver.alike, solver.equivalent):
        for guard in guards:
            if is_same(condition, guard.rules["if"]):
                return guard
    return None


def condition_words(condition: Node) -> Sentence:
    if condition.rules.keys() == {"not"}:
        return say("unless {}", _test_words(condition.rules["not"]))
    return say("when {}", _test_words(condition))


def _test_words(condition: Node) -> Sentence:
    test = whole([condition])
    if tag := tag_of(test):
        return tag
    if test.fields or not test.required:
        return say("its condition holds")
    names = listing(list(test.required))
    if len(test.required) == 1:
        return say("{} is present", names)
    return say("{} are present", names)
