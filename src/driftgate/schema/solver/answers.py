"""The three ways in which a search ends, and what the builders of values share."""

from collections.abc import Iterable
from enum import Enum
from itertools import chain
from typing import Any, NamedTuple, Protocol

from driftgate.schema.budget import Budget
from driftgate.schema.evaluate import Evaluator
from driftgate.schema.node import Node
from driftgate.schema.strings import StringAnswer, StringQuery


class Found(NamedTuple):
    value: Any


class Missing(Enum):
    NO_VALUE = "proven to have no value"
    UNKNOWN = "neither a value nor a proof"


NO_VALUE = Missing.NO_VALUE
UNKNOWN = Missing.UNKNOWN
Answer = Found | Missing


class Search(Protocol):
    """What the builders of strings, arrays and objects need from the solver."""

    budget: Budget
    evaluator: Evaluator

    def solve(self, nodes: Iterable[Node]) -> Answer: ...

    def find_string(self, query: StringQuery, hints: tuple[str, ...] = ()) -> StringAnswer: ...

    def step(self, size: int = 0) -> None: ...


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
    """The keyword's value in each part that has it."""
    return [part.rules[keyword] for part in parts if keyword in part.rules]


def gather_names(parts: list[Node], keyword: str) -> list[str]:
    """The names that the parts list under the keyword, each once."""
    return list(dict.fromkeys(chain.from_iterable(gather(parts, keyword))))
