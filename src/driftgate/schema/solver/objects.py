"""Building the smallest object that plain constraints allow."""

from collections.abc import Collection, Iterator
from itertools import chain

from driftgate.schema.evaluate import member_schemas
from driftgate.schema.node import Node, of_kinds, one_of_values
from driftgate.schema.solver.answers import NO_VALUE, UNKNOWN, Answer, Found, Search, first_found, gather, gather_names
from driftgate.schema.solver.choices import Demand

_MEMBER_KEYWORDS = frozenset({"properties", "patternProperties", "additionalProperties"})
_PARTS_PER_STEP = 8
_NAME = of_kinds(["string"])
_NAME.notes["examples"] = ["extra", "other"]

Members = dict[str, list[Node]]  # each member, with what it must fit beyond the object's own schemas


def build_object(search: Search, parts: list[Node]) -> Answer:
    return _ObjectBuilder(search, parts).build()


class _ObjectBuilder:
    def __init__(self, search: Search, parts: list[Node]) -> None:
        self._search = search
        self._parts = parts
        self._with_members = [part for part in parts if not _MEMBER_KEYWORDS.isdisjoint(part.rules)]
        self._least: int = max(gather(parts, "minProperties"), default=0)
        self._most: int | None = min(gather(parts, "maxProperties"), default=None)
        self._name_schemas: list[Node] = gather(parts, "propertyNames")
        self._demands: list[Demand] = gather(parts, "someMember")
        self._may_have_missed_a_name = False

    def build(self) -> Answer:
        required: Members = {name: [] for name in gather_names(self._parts, "required")}
        if self._is_too_many(max(len(required), self._least)):
            return NO_VALUE
        if required and self._has_impossible_member(required):
            return NO_VALUE
        answer = self._meet(self._demands, required)
        if answer is NO_VALUE and self._may_have_missed_a_name:
            return UNKNOWN
        return answer

    def _is_too_many(self, size: int) -> bool:
        return self._most is not None and size > self._most

    def _has_impossible_member(self, required: Members) -> bool:
        # The latest constraint is the likeliest to be impossible.
        latest = [name for name in self._parts[-1].rules.get("properties", ()) if name in required]
        for name in chain(latest, reversed(required)):
            # This also pays for giving the member its value afterwards.
            self._search.budget.tick(1 + len(self._with_members) // _PARTS_PER_STEP)
            if self._member(name, []) is NO_VALUE:
                return True
        return False

    def _member(self, name: str, extra: list[Node]) -> Answer:
        """A value for the member of this name."""
        is_allowed: bool | None = True
        if self._name_schemas:
            is_allowed = self._search.evaluator.accept_all(self._name_schemas, name)
        if is_allowed is False:
            return NO_VALUE
        schemas = []
        for part in self._with_members:
            schemas += member_schemas(part, name)
        answer = self._search.solve(schemas + extra)
        if is_allowed is None and answer is not NO_VALUE:
            return UNKNOWN
        return answer

    def _meet(self, demands: list[Demand], members: Members) -> Answer:
        """Give each demand a member: one that is there already, or another."""
        if not demands:
            return self._finish(members)
        names: Iterator[str] = iter(members)
        if not self._is_too_many(len(members) + 1):
            names = chain(members, self._other_names(members, demands[0].name))
        return first_found(self._meet_through(name, demands, members) for name in names)

    def _meet_through(self, name: str, demands: list[Demand], members: Members) -> Answer:
        """Meet the first demand with the member of this name, and then the others."""
        self._search.step()
        demand, *later = demands
        fits = self._search.evaluator.accepts(demand.name, name)
        extra = [*members.get(name, []), demand.value]
        if fits is False or self._member(name, extra) is NO_VALUE:
            return NO_VALUE
        if fits is None:
            return UNKNOWN
        return self._meet(later, members | {name: extra})

    def _finish(self, members: Members) -> Answer:
        """Give each member a value, and add members until there are enough."""
        answers = {name: self._member(name, extra) for name, extra in members.items()}
        while len(answers) < self._least:
            self._search.step(len(answers))
            if not self._add_any_member(answers):
                return NO_VALUE
        values = {name: answer.value for name, answer in answers.items() if isinstance(answer, Found)}
        if len(values) < len(answers):
            return UNKNOWN
        return Found(values)

    def _add_any_member(self, answers: dict[str, Answer]) -> bool:
        for name in chain(self._declared_names(answers), self._fresh_names(answers, [])):
            answer = self._member(name, [])
            if answer is not NO_VALUE:
                answers[name] = answer
                return True
        return False

    def _other_names(self, taken: Collection[str], wanted: Node) -> Iterator[str]:
        yield from self._fresh_names(taken, [wanted])
        yield from self._declared_names(taken)

    def _declared_names(self, taken: Collection[str]) -> list[str]:
        return [name for name in gather_names(self._parts, "properties") if name not in taken]

    def _fresh_names(self, taken: Collection[str], wanted: list[Node]) -> Iterator[str]:
        """One undeclared name for each combination of patterns and demands: no schema tells two such apart."""
        tests = [Node({"pattern": pattern}) for pattern in gather_names(self._parts, "patternProperties")]
        tests += [demand.name for demand in self._demands if demand.name not in wanted]
        unused = one_of_values([*taken, *self._declared_names(taken)]).negated()
        always = [*self._name_schemas, _NAME, unused, *wanted]
        # Each entry holds, for the first few tests, either the test or its negation.
        pending: list[list[Node]] = [[]]
        while pending:
            decided = pending.pop()
            answer = self._search.solve(always + decided)
            if answer is NO_VALUE:
                continue
            if len(decided) < len(tests):
                test = tests[len(decided)]
                pending.append([*decided, test])
                pending.append([*decided, test.negated()])
            elif isinstance(answer, Found):
                yield answer.value
            else:
                self._may_have_missed_a_name = True
