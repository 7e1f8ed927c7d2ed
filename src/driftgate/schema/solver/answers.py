"""The three ways in which a search ends."""

from collections.abc import Iterable
from enum import Enum
from typing import Any, NamedTuple, Protocol

from driftgate.schema.evaluate import Evaluator
from driftgate.schema.node import Node


class Found(NamedTuple):
    value: Any


class Missing(Enum):
    NO_VALUE = "proven to have no value"
    UNKNOWN = "neither a value nor a proof"


NO_VALUE = Missing.NO_VALUE
UNKNOWN = Missing.UNKNOWN
Answer = Found | Missing


class Search(Protocol):
    """What the builders of arrays and objects need from the solver, for their items and members."""

    evaluator: Evaluator

    def solve(self, nodes: Iterable[Node]) -> Answer: ...

    def step(self) -> None: ...


def first_found(answers: Iterable[Answer]) -> Answer:
    """The answer for a choice: there is no value only if that is proven of every option."""
    result = NO_VALUE
    for answer in answers:
        if isinstance(answer, Found):
            return answer
        if answer is UNKNOWN:
            result = UNKNOWN
    return result


def gather(parts: list[Node], keyword: str) -> list[Any]:
    return [part.rules[keyword] for part in parts if keyword in part.rules]
