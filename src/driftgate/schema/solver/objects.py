"""Building the smallest object that plain constraints allow."""

from collections.abc import Iterator
from itertools import chain

from driftgate.schema.evaluate import member_schemas
from driftgate.schema.node import Node, of_kinds, one_of_values
from driftgate.schema.solver.answers import NO_VALUE, UNKNOWN, Answer, Found, Search, first_found, gather

_MEMBER_KEYWORDS = frozenset({"properties", "patternProperties", "additionalProperties"})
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
        self._demands: list[tuple[Node, Node]] = gather(parts, "someMember")
        self._gave_up = False

    def build(self) -> Answer:
        required: Members = {name: [] for names in gather(self._parts, "required") for name in names}
        if self._is_too_many(max(len(required), self._least)):
            return NO_VALUE
        # The latest constraint is the likeliest to be impossible.
        latest = [name for name in self._parts[-1].rules.get("properties", ()) if name in required] if required else []
        if any(self._member(name, []) is NO_VALUE for name in chain(latest, reversed(required))):
            return NO_VALUE
        answer = self._meet(self._demands, required)
        return UNKNOWN if answer is NO_VALUE and self._gave_up else answer

    def _is_too_many(self, size: int) -> bool:
        return self._most is not None and size > self._most

    def _member(self, name: str, extra: list[Node]) -> Answer:
        is_allowed = self._search.evaluator.accept_all(self._name_schemas, name) if self._name_schemas else True
        if is_allowed is False:
            return NO_VALUE
        answer = self._search.solve([*(s for part in self._with_members for s in member_schemas(part, name)), *extra])
        return answer if is_allowed or answer is NO_VALUE else UNKNOWN

    def _meet(self, demands: list[tuple[Node, Node]], members: Members) -> Answer:
        """Give each demand a member: one that is there already, or another."""
        if not demands:
            return self._finish(members)
        (name_schema, value_schema), *later = demands

        def through(name: str) -> Answer:
            self._search.step()
            fits = self._search.evaluator.accepts(name_schema, name)
            extra = [*members.get(name, []), value_schema]
            if fits is False or self._member(name, extra) is NO_VALUE:
                return NO_VALUE
            return self._meet(later, members | {name: extra}) if fits else UNKNOWN

        others = () if self._is_too_many(len(members) + 1) else self._other_names(members, [name_schema])
        return first_found(map(through, chain(members, others)))

    def _finish(self, members: Members) -> Answer:
        answers = {name: self._member(name, extra) for name, extra in members.items()}
        while len(answers) < self._least:
            self._search.step()
            names = chain(self._declared_names(answers), self._fresh_names(answers, []))
            usable = ((name, answer) for name in names if (answer := self._member(name, [])) is not NO_VALUE)
            if (addition := next(usable, None)) is None:
                return NO_VALUE
            answers[addition[0]] = addition[1]
        found = {name: answer.value for name, answer in answers.items() if isinstance(answer, Found)}
        return Found(found) if len(found) == len(answers) else UNKNOWN

    def _other_names(self, taken: Members, wanted: list[Node]) -> Iterator[str]:
        yield from self._fresh_names(taken, wanted)
        yield from self._declared_names(taken)

    def _declared_names(self, taken: Members | dict[str, Answer]) -> list[str]:
        declared = dict.fromkeys(name for names in gather(self._parts, "properties") for name in names)
        return [name for name in declared if name not in taken]

    def _fresh_names(self, taken: Members | dict[str, Answer], wanted: list[Node]) -> Iterator[str]:
        """One undeclared name for each combination of patterns and demands: no schema tells two such apart."""
        patterns = dict.fromkeys(pattern for found in gather(self._parts, "patternProperties") for pattern in found)
        tests = [Node({"pattern": pattern}) for pattern in patterns]
        tests += [name for name, _ in self._demands if name not in wanted]
        unused = one_of_values([*taken, *self._declared_names(taken)]).negated()
        pending = [([*self._name_schemas, _NAME, unused, *wanted], 0)]
        while pending:
            schemas, decided = pending.pop()
            answer = self._search.solve(schemas)
            if answer is NO_VALUE:
                continue
            if decided < len(tests):
                pending += [([*schemas, test], decided + 1) for test in (tests[decided], tests[decided].negated())]
            elif isinstance(answer, Found):
                yield answer.value
            else:
                self._gave_up = True
