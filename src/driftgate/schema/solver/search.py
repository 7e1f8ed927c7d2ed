"""The search: build the simplest value that the plain constraints allow, then branch only on a choice it breaks."""

from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple

from driftgate.schema import strings
from driftgate.schema.budget import Budget, OutOfBudget
from driftgate.schema.equivalence import Likeness
from driftgate.schema.evaluate import Evaluator
from driftgate.schema.formats import has_format
from driftgate.schema.node import Node, conjuncts, has_own_rules
from driftgate.schema.solver.answers import NO_VALUE, UNKNOWN, Answer, Found, first_found, gather
from driftgate.schema.solver.arrays import build_array
from driftgate.schema.solver.choices import CHOICE_KEYWORDS, Choice, Option, options
from driftgate.schema.solver.numbers import build_number
from driftgate.schema.solver.objects import build_object
from driftgate.schema.solver.texts import build_string
from driftgate.schema.values import ALL_KINDS, KINDS, NUMBERS, kind_of

# One hard question gives up after this many branches, and leaves the rest of the budget to the others.
_BRANCHES_PER_QUESTION = 60_000
# These make a step take about the same time, whatever kind of work it pays for.
_STEPS_PER_GOAL = 6
_STEPS_PER_BRANCH = 4
_NODES_PER_STEP = 10
_MOST_EXAMPLES = 5

Goal = frozenset[Node]  # all of these must hold


class _Branch(NamedTuple):
    """Where the search for a value of one kind stands."""

    kind: str
    goal: list[Node]
    held: list[Node]  # the goal, and the options taken so far
    choices: list[Choice]  # those among the held nodes that are still to be made


class Solver:
    """Remembers every answer, so its nodes must not change while it is in use."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.evaluator = Evaluator(budget)
        self.alike = Likeness()
        self._branches_left = 0
        self._goals: dict[tuple[Node, ...], tuple[Goal, list[Node]]] = {}
        self._answers: dict[Goal, Answer] = {}
        self._open: set[Goal] = set()  # being solved
        self._assumed_empty: set[Goal] = set()  # open, and met again inside themselves
        self._refuted: list[Goal] = []  # proven empty in this question, in order
        self._choices: dict[Choice, Node] = {}
        self._options: dict[tuple[Choice, str], list[Option]] = {}
        self._strings: dict[tuple[strings.StringQuery, tuple[str, ...]], strings.StringAnswer] = {}

    def find(self, nodes: Iterable[Node]) -> Answer:
        """A value that all the nodes accept. Out of steps, the answer is UNKNOWN."""
        self._branches_left = _BRANCHES_PER_QUESTION
        self._refuted.clear()
        try:
            return self.solve(nodes)
        except (OutOfBudget, RecursionError):
            self._open.clear()
            self._assumed_empty.clear()
            self._forget_refutations(since=0)
            return UNKNOWN

    def equivalent(self, left: Node, right: Node) -> bool:
        """Whether the two are proven to accept the same values. A no may only mean that no proof was found."""
        return self.find([left, right.negated()]) is NO_VALUE and self.find([right, left.negated()]) is NO_VALUE

    def step(self, size: int = 0) -> None:
        """Pay for one branch of a search, which looks at about `size` nodes."""
        self.budget.tick(_STEPS_PER_BRANCH + size // _NODES_PER_STEP)
        self._branches_left -= 1
        if self._branches_left < 0:
            raise OutOfBudget

    def find_string(self, query: strings.StringQuery, hints: tuple[str, ...] = ()) -> strings.StringAnswer:
        """A schema pays for each question about strings once, however many of its fields ask it."""
        if (query, hints) not in self._strings:
            self._strings[query, hints] = strings.find_string(query, has_format, hints, self.budget)
        return self._strings[query, hints]

    def solve(self, nodes: Iterable[Node]) -> Answer:
        """As `find`, for a part of the current question."""
        goal, parts = self._goal_of(tuple(nodes))
        if goal in self._answers:
            return self._answers[goal]
        if goal in self._open:
            # The smallest value for a goal never contains another value for it. This proves recursive schemas.
            self._assumed_empty.add(goal)
            return NO_VALUE
        refuted_before = len(self._refuted)
        self._open.add(goal)
        answer = self._solve_afresh(parts)
        self._open.remove(goal)
        if answer is NO_VALUE:
            self._refuted.append(goal)
        elif goal in self._assumed_empty:
            # The assumption was wrong, and the refutations made meanwhile may rest on it.
            self._forget_refutations(since=refuted_before)
        self._assumed_empty.discard(goal)
        self._answers[goal] = answer
        return answer

    def _goal_of(self, asked: tuple[Node, ...]) -> tuple[Goal, list[Node]]:
        """The nodes that matter among those asked for: as a key, and in order."""
        if asked not in self._goals:
            parts = [part for part in conjuncts(asked) if part.notes or has_own_rules(part)]
            self._goals[asked] = frozenset(parts), parts
        return self._goals[asked]

    def _forget_refutations(self, since: int) -> None:
        while len(self._refuted) > since:
            self._answers.pop(self._refuted.pop(), None)

    def _solve_afresh(self, parts: list[Node]) -> Answer:
        self.budget.tick(_STEPS_PER_GOAL)
        if self._contradicts(parts, parts):
            return NO_VALUE
        for hint in _hints(parts):
            if self.evaluator.accept_all(parts, hint):
                return Found(hint)
        allowed = ALL_KINDS.intersection(*gather(parts, "type"))
        starts = [_Branch(kind, parts, held=[], choices=[]) for kind in KINDS if kind in allowed]
        return first_found(self._search(start, parts) for start in starts)

    def _contradicts(self, added: list[Node], parts: list[Node]) -> bool:
        """Whether a schema must both hold and fail. This spares a search through every unchanged part."""
        refused = gather(added, "not")
        if not refused:
            return False
        required = [part for part in parts if part.rules.keys() != {"not"}]
        self.budget.tick(len(refused) * len(required) // _NODES_PER_STEP)
        return any(self.alike(part, node) for node, part in product(refused, required))

    def _search(self, branch: _Branch, added: Option) -> Answer:
        """Take one more option, and go on from there."""
        self.step(len(branch.held) + len(added) + len(branch.choices))
        kind = branch.kind
        known = set(branch.held)
        fresh = [part for part in conjuncts(added) if part not in known]
        parts = branch.held + fresh
        if any(kind not in kinds for kinds in gather(fresh, "type")):
            return NO_VALUE
        if branch.held and self._contradicts(fresh, parts):
            return NO_VALUE

        listed = _listed_values(parts, kind)
        if listed is not None:
            return first_found(self._check(branch.goal, value) for value in listed)

        candidate = self._build(kind, parts)
        if candidate is NO_VALUE:
            return NO_VALUE
        choices = branch.choices + _choices_in(fresh)
        unmet = self._unmet(choices, candidate)
        if not unmet:
            return candidate

        narrowest = min(unmet, key=lambda choice: len(self._options_of(choice, kind)))
        choices.remove(narrowest)
        onwards = _Branch(kind, branch.goal, parts, choices)
        return first_found(self._search(onwards, option) for option in self._options_of(narrowest, kind))

    def _unmet(self, choices: list[Choice], candidate: Answer) -> list[Choice]:
        if not isinstance(candidate, Found):
            return choices
        return [choice for choice in choices if not self.evaluator.accepts(self._alone(choice), candidate.value)]

    def _check(self, goal: list[Node], value: Any) -> Answer:
        self.budget.tick()
        fits = self.evaluator.accept_all(goal, value)
        if fits is None:
            return UNKNOWN
        if fits:
            return Found(value)
        return NO_VALUE

    def _build(self, kind: str, parts: list[Node]) -> Answer:
        """The simplest value that the parts allow, with their choices left aside."""
        must_hold = {opaque.label for opaque in gather(parts, "opaque") if kind in opaque.kinds}
        must_fail = {opaque.label for opaque in gather(parts, "notOpaque")}
        if must_hold & must_fail:
            return NO_VALUE
        if kind in NUMBERS:
            answer = build_number(self, parts, whole=kind == "integer")
        elif kind == "string":
            answer = build_string(self, parts)
        elif kind == "array":
            answer = build_array(self, parts)
        else:
            answer = build_object(self, parts)
        if (must_hold or must_fail) and answer is not NO_VALUE:
            return UNKNOWN
        return answer

    def _alone(self, choice: Choice) -> Node:
        """A node that holds the choice and nothing else."""
        if choice not in self._choices:
            rules = {choice.keyword: choice.node.rules[choice.keyword]}
            if choice.keyword == "if":
                rules["then"] = choice.node.rules["then"]
            self._choices[choice] = Node(rules)
        return self._choices[choice]

    def _options_of(self, choice: Choice, kind: str) -> list[Option]:
        if (choice, kind) not in self._options:
            found = options(choice, kind)
            self._options[choice, kind] = found
            self.budget.tick(sum(map(len, found)) // _NODES_PER_STEP)
        return self._options[choice, kind]


def _choices_in(parts: list[Node]) -> list[Choice]:
    choices = []
    for part in parts:
        for keyword in CHOICE_KEYWORDS:
            if keyword in part.rules:
                choices.append(Choice(part, keyword))
    return choices


def _listed_values(parts: list[Node], kind: str) -> list[Any] | None:
    """Every value of the kind that could fit, where they are few enough to try each."""
    if enums := gather(parts, "enum"):
        shortest = min(enums, key=len)
        return [value for value in shortest.values() if kind_of(value) == kind]
    if kind == "null":
        return [None]
    if kind == "boolean":
        return [True, False]
    return None


def _hints(parts: list[Node]) -> list[Any]:
    """The author's own scalars look more plausible than ours. Containers would only make a witness longer."""
    hints = [part.notes.get("default") for part in parts]
    for part in parts:
        examples = part.notes.get("examples")
        if isinstance(examples, list):
            hints += examples[:_MOST_EXAMPLES]
        # Validators of draft-07 check these two even where we take them for notes.
        if "contentEncoding" in part.notes:
            hints.append("e30=")  # "{}" in base64
        elif "contentMediaType" in part.notes:
            hints.append("{}")
    return [hint for hint in hints if isinstance(hint, str | int | float) and hint != ""]
