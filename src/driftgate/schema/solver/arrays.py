"""Building the shortest array that plain constraints allow."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import Any

from driftgate.schema.evaluate import item_schemas
from driftgate.schema.node import Node, one_of_values
from driftgate.schema.solver.answers import NO_VALUE, UNKNOWN, Answer, Found, Search, first_found, gather
from driftgate.schema.solver.choices import Count

_MAX_ITEMS = 100_001

Plan = list[list[Node]]  # for each item, the schemas that it must fit


def build_array(search: Search, parts: list[Node]) -> Answer:
    return _ArrayBuilder(search, parts).build()


class _ArrayBuilder:
    def __init__(self, search: Search, parts: list[Node]) -> None:
        self._search = search
        self._parts = parts
        self._unique = bool(gather(parts, "uniqueItems"))
        self._repeats = bool(gather(parts, "repeats"))
        self._least: int = max([2 * self._repeats, *gather(parts, "minItems")])
        self._most: int | None = min(gather(parts, "maxItems"), default=None)
        self._counts: list[Count] = gather(parts, "count") + [
            Count(rules["contains"], 0, rules.get("minContains", 1), rules.get("maxContains"))
            for rules in (part.rules for part in parts)
            if "contains" in rules
        ]
        # From this index on, every position has the same schemas.
        self._uniform_from = max([0, *map(len, gather(parts, "prefixItems")), *(c.start for c in self._counts)])

    def build(self) -> Answer:
        if (self._unique and self._repeats) or (self._most is not None and self._least > self._most):
            return NO_VALUE
        if self._least > _MAX_ITEMS:
            return UNKNOWN
        return first_found(map(self._realise, self._counted_plans() if self._counts else self._plain_plans()))

    def _schemas_at(self, index: int) -> list[Node]:
        return [schema for part in self._parts for schema in item_schemas(part, index)]

    def _longest_useful(self) -> int:
        needed = max(self._least, self._uniform_from) + sum(count.least for count in self._counts) + 2 * self._repeats
        return needed if self._most is None else min(needed, self._most)

    def _plain_plans(self) -> Iterator[Plan]:
        head, rest = [self._schemas_at(index) for index in range(self._uniform_from)], self._schemas_at(_MAX_ITEMS)
        for length in range(self._least, (self._longest_useful() if self._repeats else self._least) + 1):
            yield head[:length] + [rest] * (length - len(head))

    def _counted_plans(self) -> Iterator[Plan]:
        """Grow arrays an item at a time, keeping one plan for each tally of the counts."""
        plans: dict[tuple[int, ...], Plan] = {(0,) * len(self._counts): []}
        for length in range(self._longest_useful() + 1):
            if length:
                plans = self._extend(plans, length - 1)
            for tally, plan in plans.items():
                if length >= self._least and all(n >= c.least for n, c in zip(tally, self._counts, strict=True)):
                    yield plan
            if not plans:
                return

    def _extend(self, plans: dict[tuple[int, ...], Plan], index: int) -> dict[tuple[int, ...], Plan]:
        extended: dict[tuple[int, ...], Plan] = {}
        for hits in product(*((1, 0) if index >= count.start else (0,) for count in self._counts)):
            self._search.step()
            schemas = self._schemas_at(index)
            for hit, count in zip(hits, self._counts, strict=True):
                if hit or (index >= count.start and count.most is not None):
                    schemas.append(count.schema if hit else count.schema.negated())
            if self._search.solve(schemas) is NO_VALUE:
                continue
            for tally, plan in plans.items():
                totals = [(n + hit, count) for n, hit, count in zip(tally, hits, self._counts, strict=True)]
                if all(count.most is None or total <= count.most for total, count in totals):
                    key = tuple(min(total, count.least) if count.most is None else total for total, count in totals)
                    extended.setdefault(key, [*plan, schemas])
        return extended

    def _realise(self, plan: Plan) -> Answer:
        answers = {id(schemas): schemas for schemas in plan}
        solved = {key: self._search.solve(schemas) for key, schemas in answers.items()}
        if NO_VALUE in solved.values():
            return NO_VALUE
        if UNKNOWN in solved.values():
            return UNKNOWN
        items = [answer.value for schemas in plan if isinstance(answer := solved[id(schemas)], Found)]
        if not self._unique and not self._repeats:
            return Found(items)
        answer = self._all_different(plan) if self._unique else self._with_repeat(plan, items)
        # Another plan, or other values for the earlier items, might have worked.
        is_exhaustive = not self._counts and (self._repeats or len(answers) == 1)
        return answer if is_exhaustive or answer is not NO_VALUE else UNKNOWN

    def _all_different(self, plan: Plan) -> Answer:
        items: list[Any] = []
        for schemas in plan:
            answer = self._search.solve([*schemas, one_of_values(items).negated()])
            if not isinstance(answer, Found):
                return answer
            items.append(answer.value)
        return Found(items)

    def _with_repeat(self, plan: Plan, items: list[Any]) -> Answer:
        def sharing(pair: tuple[int, int]) -> Answer:
            answer = self._search.solve(plan[pair[0]] + plan[pair[1]])
            if not isinstance(answer, Found):
                return answer
            return Found([answer.value if index in pair else item for index, item in enumerate(items)])

        return first_found(map(sharing, combinations(range(min(len(plan), self._uniform_from + 2)), 2)))
