"""The search: build the simplest value that the plain constraints allow, then branch only on a choice it breaks."""

from collections.abc import Iterable
from typing import Any

from driftgate.schema.budget import Budget, OutOfBudget
from driftgate.schema.equivalence import Likeness
from driftgate.schema.evaluate import Evaluator
from driftgate.schema.node import Node, conjuncts
from driftgate.schema.solver.answers import NO_VALUE, UNKNOWN, Answer, Found, first_found, gather
from driftgate.schema.solver.arrays import build_array
from driftgate.schema.solver.choices import CHOICE_KEYWORDS, Option, options
from driftgate.schema.solver.objects import build_object
from driftgate.schema.solver.scalars import build_number, build_string
from driftgate.schema.values import ALL_KINDS, KINDS, NUMBERS, kind_of

_STEPS_PER_QUESTION = 60_000

Goal = frozenset[Node]
Choice = tuple[Node, str]


class Solver:
    def __init__(self, budget: Budget) -> None:
        self.evaluator = Evaluator(budget)
        self.alike = Likeness()
        self._budget = budget
        self._steps_left = 0
        self._goals: dict[tuple[Node, ...], tuple[Goal, list[Node]]] = {}
        self._answers: dict[Goal, Answer] = {}
        self._open: dict[Goal, bool] = {}  # goals being solved, and whether an inner one leaned on each
        self._refuted: list[Goal] = []
        self._choices: dict[Choice, Node] = {}
        self._options: dict[tuple[Choice, str], list[Option]] = {}

    def find(self, nodes: Iterable[Node]) -> Answer:
        """A value that all the nodes accept. Each question has its own steps, and all share the time."""
        self._steps_left = _STEPS_PER_QUESTION
        self._refuted.clear()
        try:
            return self.solve(nodes)
        except (OutOfBudget, RecursionError):
            self._open.clear()
            self._forget_refutations(0)
            return UNKNOWN

    def equivalent(self, left: Node, right: Node) -> bool:
        """Whether the two are proven to accept the same values."""
        return all(self.find([a, b.negated()]) is NO_VALUE for a, b in ((left, right), (right, left)))

    def step(self) -> None:
        self._budget.tick()
        self._steps_left -= 1
        if self._steps_left < 0:
            raise OutOfBudget

    def solve(self, nodes: Iterable[Node]) -> Answer:
        if (asked := tuple(nodes)) not in self._goals:
            parts = [part for part in conjuncts(asked) if part.notes or part.rules.keys() - {"allOf"}]
            self._goals[asked] = frozenset(parts), parts
        goal, parts = self._goals[asked]
        if goal in self._answers:
            return self._answers[goal]
        if goal in self._open:
            # The smallest value for a goal never contains another value for it. This proves recursive schemas.
            self._open[goal] = True
            return NO_VALUE
        self._open[goal] = False
        mark = len(self._refuted)
        answer = self._solve_afresh(parts)
        was_leaned_on = self._open.pop(goal)
        if answer is NO_VALUE:
            self._refuted.append(goal)
        elif was_leaned_on:
            self._forget_refutations(mark)
        self._answers[goal] = answer
        return answer

    def _forget_refutations(self, mark: int) -> None:
        while len(self._refuted) > mark:
            self._answers.pop(self._refuted.pop(), None)

    def _solve_afresh(self, parts: list[Node]) -> Answer:
        if self._contradicts(parts, parts):
            return NO_VALUE
        for hint in _hints(parts):
            if self.evaluator.accept_all(parts, hint):
                return Found(hint)
        kinds = ALL_KINDS.intersection(*gather(parts, "type"))
        return first_found(self._search(kind, parts, [], [], parts) for kind in KINDS if kind in kinds)

    def _contradicts(self, added: list[Node], parts: list[Node]) -> bool:
        """Whether a schema must both hold and fail. This spares a search through every unchanged part."""
        plain = [part for part in parts if "not" not in part.rules or len(part.rules) > 1]
        return any(self.alike(part, refused) for refused in gather(added, "not") for part in plain)

    def _search(self, kind: str, goal: list[Node], held: list[Node], choices: list[Choice], added: Option) -> Answer:
        self.step()
        known = set(held)
        fresh = [part for part in conjuncts(added) if part not in known]
        parts = held + fresh
        if any(kind not in kinds for kinds in gather(fresh, "type")) or (held and self._contradicts(fresh, parts)):
            return NO_VALUE
        if (listed := _listed_values(parts, kind)) is not None:
            return first_found(self._check(goal, value) for value in listed)
        candidate = self._build(kind, parts)
        if candidate is NO_VALUE:
            return NO_VALUE
        choices = choices + [(part, keyword) for part in fresh for keyword in CHOICE_KEYWORDS if keyword in part.rules]
        broken = choices
        if isinstance(candidate, Found):
            broken = [choice for choice in choices if not self.evaluator.accepts(self._alone(choice), candidate.value)]
        if not broken:
            return candidate
        chosen = min(broken, key=lambda choice: len(self._options_of(choice, kind)))
        rest = [choice for choice in choices if choice != chosen]
        return first_found(self._search(kind, goal, parts, rest, option) for option in self._options_of(chosen, kind))

    def _check(self, goal: list[Node], value: Any) -> Answer:
        fits = self.evaluator.accept_all(goal, value)
        return Found(value) if fits else UNKNOWN if fits is None else NO_VALUE

    def _build(self, kind: str, parts: list[Node]) -> Answer:
        opaque = {label for kinds, label in gather(parts, "opaque") if kind in kinds}
        refused = {label for _, label in gather(parts, "notOpaque")}
        if opaque & refused:
            return NO_VALUE
        if kind in NUMBERS:
            answer = build_number(parts, whole=kind == "integer")
        elif kind == "string":
            answer = build_string(parts, self._budget)
        else:
            answer = build_array(self, parts) if kind == "array" else build_object(self, parts)
        return UNKNOWN if (opaque or refused) and answer is not NO_VALUE else answer

    def _alone(self, choice: Choice) -> Node:
        if choice not in self._choices:
            node, keyword = choice
            keywords = ("if", "then") if keyword == "if" else (keyword,)
            self._choices[choice] = Node({name: node.rules[name] for name in keywords})
        return self._choices[choice]

    def _options_of(self, choice: Choice, kind: str) -> list[Option]:
        if (choice, kind) not in self._options:
            self._options[choice, kind] = options(*choice, kind)
        return self._options[choice, kind]


def _listed_values(parts: list[Node], kind: str) -> list[Any] | None:
    """Every value of the kind that could fit, where they are few enough to try each."""
    if enums := gather(parts, "enum"):
        return [value for value in min(enums, key=len).values() if kind_of(value) == kind]
    return [None] if kind == "null" else [True, False] if kind == "boolean" else None


def _hints(parts: list[Node]) -> list[Any]:
    """The author's own scalars look more plausible than ours. Containers would only make a witness longer."""
    hints = [part.notes.get("default") for part in parts]
    for part in parts:
        examples = part.notes.get("examples")
        hints += examples[:5] if isinstance(examples, list) else []
        # Validators of draft-07 check these two. The base64 is of "{}".
        hints += ["e30="] if "contentEncoding" in part.notes else ["{}"] if "contentMediaType" in part.notes else []
    return [hint for hint in hints if isinstance(hint, str | int | float) and hint != ""]
