"""Deciding whether one schema accepts everything that another does."""

from dataclasses import dataclass
from typing import Any

from driftgate.schema import engine
from driftgate.schema.budget import Budget, OutOfBudget
from driftgate.schema.confirm import WitnessCheck
from driftgate.schema.node import Node, children, reachable
from driftgate.schema.reader import read_schema
from driftgate.schema.solver import NO_VALUE, UNKNOWN, Answer, Found, Solver
from driftgate.schema.writer import write_schema

# The engine counts no steps and cannot be interrupted, so it is only asked where it is sure to be quick.
_HEAVIEST_FOR_ENGINE = 8_000


@dataclass(frozen=True)
class Inclusion:
    """`included` is `True` with a proof, `False` with a witness, and `None` with neither."""

    included: bool | None
    witness: Any = None


def find_difference(solver: Solver, narrower: Node, wider: Node, *, formats: bool = True) -> Answer:
    """A value of `narrower` that `wider` rejects. There is proven to be none only if neither prover objects."""
    answer = solver.find([narrower, wider.negated()])
    if isinstance(answer, Found) or solver.budget.is_spent or solver.alike(narrower, wider):
        return answer
    covered = _ask_engine(narrower, wider, formats)
    if covered is None:
        return answer
    if covered:
        return NO_VALUE
    return UNKNOWN


def decide_inclusion(question: tuple[Any, Any, bool], budget: Budget) -> Inclusion:
    """The question is two raw schemas, narrower first, and whether formats are constraints."""
    narrower, wider, formats = question
    try:
        inner = read_schema(narrower, formats=formats)
        outer = read_schema(wider, formats=formats)
        if _has_malformed_keyword(inner) or _has_malformed_keyword(outer):
            return Inclusion(None)
        answer = find_difference(Solver(budget), inner, outer, formats=formats)
    except (OutOfBudget, RecursionError):
        return Inclusion(None)
    if answer is NO_VALUE:
        return Inclusion(True)
    if isinstance(answer, Found):
        check = WitnessCheck(narrower, wider, formats=formats, in_any_dialect=formats)
        if check.confirms(answer.value):
            return Inclusion(False, answer.value)
    return Inclusion(None)


def _has_malformed_keyword(root: Node) -> bool:
    """The reader leaves such a keyword out, so any answer would be about another schema."""
    return any(node.defects and "opaque" not in node.rules for node in reachable(root))


def _ask_engine(narrower: Node, wider: Node, formats: bool) -> bool | None:
    if max(_weight(narrower, {}), _weight(wider, {})) > _HEAVIEST_FOR_ENGINE:
        return None
    inner = write_schema(narrower)
    outer = write_schema(wider)
    if inner is None or outer is None:
        return None
    return engine.covers(outer, inner, formats=formats)


def _weight(node: Node, known: dict[Node, int]) -> int:
    """About how many nodes the engine has to look at: it unfolds references, and multiplies unions out."""
    if node in known:
        return known[node]
    known[node] = 1  # for a recursive reference to it
    total = 1 + sum(_weight(child, known) for _, _, child in children(node))
    combinations = 1
    for part in node.rules.get("allOf", ()):
        combinations *= _options(part)
    known[node] = min(total * combinations, _HEAVIEST_FOR_ENGINE + 1)
    return known[node]


def _options(node: Node) -> int:
    if "if" in node.rules:
        return 2
    return len(node.rules.get("anyOf") or node.rules.get("oneOf") or [node])
