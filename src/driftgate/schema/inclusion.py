"""Deciding whether one schema accepts everything that another does."""

from dataclasses import dataclass
from typing import Any

from driftgate.schema import engine
from driftgate.schema.budget import Budget, OutOfBudget
from driftgate.schema.confirm import WitnessCheck
from driftgate.schema.node import Node, reachable
from driftgate.schema.reader import read_schema
from driftgate.schema.solver import NO_VALUE, UNKNOWN, Answer, Found, Solver
from driftgate.schema.writer import write_schema


@dataclass(frozen=True)
class Inclusion:
    """`included` is `True` with a proof, `False` with a witness, and `None` with neither."""

    included: bool | None
    witness: Any = None


def find_difference(solver: Solver, narrower: Node, wider: Node, *, formats: bool = True) -> Answer:
    """A value of `narrower` that `wider` rejects. There is proven to be none only if neither prover objects."""
    answer = solver.find([narrower, wider.negated()])
    if isinstance(answer, Found) or solver.alike(narrower, wider):
        return answer
    inner, outer = write_schema(narrower), write_schema(wider)
    covered = None if inner is None or outer is None else engine.covers(outer, inner, formats=formats)
    if covered is None:
        return answer
    return NO_VALUE if covered else UNKNOWN


def decide_inclusion(question: tuple[Any, Any, bool], budget: Budget) -> Inclusion:
    """The question is two raw schemas, narrower first, and whether formats are constraints."""
    narrower, wider, formats = question
    try:
        inner, outer = read_schema(narrower, formats=formats), read_schema(wider, formats=formats)
        if any(node.defects and not node.rules.get("opaque") for root in (inner, outer) for node in reachable(root)):
            return Inclusion(None)
        answer = find_difference(
            Solver(budget if isinstance(budget, Budget) else Budget()), inner, outer, formats=formats
        )
    except (OutOfBudget, RecursionError):
        return Inclusion(None)
    if isinstance(answer, Found) and WitnessCheck(narrower, wider, formats=formats).confirms(answer.value):
        return Inclusion(False, answer.value)
    return Inclusion(True if answer is NO_VALUE else None)
