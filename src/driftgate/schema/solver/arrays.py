"""Building the shortest array that plain constraints allow: first a plan of its items, then their values."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import Any

from driftgate.schema.evaluate import item_schemas
from driftgate.schema.node import Node, one_of_values
from driftgate.schema.solver.answers import NO_VALUE, UNKNOWN, Answer, Found, Search, first_found, gather
from driftgate.schema.solver.choices import Count

_MAX_ITEMS = 100_001

Plan = list[list[Node]]  # for each item, the schemas that it must fit
Tally = tuple[int, ...]  # for each count, how many items add to it


def build_array(search: Search, parts: list[Node]) -> Answer:
    return _ArrayBuilder(search, parts).build()


class _ArrayBuilder:
    def __init__(self, search: Search, parts: list[Node]) -> None:
        self._search = search
        self._parts = parts
        self._unique = bool(gather(parts, "uniqueItems"))
        self._repeats = bool(gather(parts, "repeats"))  # two items must be equal
        self._items_to_repeat = 2 if self._repeats else 0
        self._least: int = max([self._items_to_repeat, *gather(parts, "minItems")])
        self._most: int | None = min(gather(parts, "maxItems"), default=None)
        self._counts = _counts(parts)
        prefix_lengths = map(len, gather(parts, "prefixItems"))
        # From this index on, every position has the same schemas.
        self._uniform_from = max([0, *prefix_lengths, *(count.start for count in self._counts)])

    def build(self) -> Answer:
        if self._unique and self._repeats:
            return NO_VALUE
        if self._most is not None and self._least > self._most:
            return NO_VALUE
        if self._least > _MAX_ITEMS:
            return UNKNOWN
        plans = self._counted_plans() if self._counts else self._plain_plans()
        return first_found(map(self._realise, plans))

    def _schemas_at(self, index: int) -> list[Node]:
        schemas = []
        for part in self._parts:
            schemas += item_schemas(part, index)
        return schemas

    def _longest_useful(self) -> int:
        """If no array up to this length will do, no longer one will."""
        items_to_count = sum(count.least for count in self._counts)
        needed = max(self._least, self._uniform_from) + items_to_count + self._items_to_repeat
        if self._most is None:
            return needed
        return min(needed, self._most)

    def _plain_plans(self) -> Iterator[Plan]:
        head = [self._schemas_at(index) for index in range(self._uniform_from)]
        rest = self._schemas_at(self._uniform_from)
        # A repeat may only be possible further along.
        longest = self._longest_useful() if self._repeats else self._least
        for length in range(self._least, longest + 1):
            yield head[:length] + [rest] * (length - len(head))

    def _counted_plans(self) -> Iterator[Plan]:
        """Grow arrays an item at a time, keeping one plan for each tally of the counts."""
        plans: dict[Tally, Plan] = {(0,) * len(self._counts): []}
        for length in range(self._longest_useful() + 1):
            if length > 0:
                plans = self._extend(plans, length - 1)
            if not plans:
                return
            for tally, plan in plans.items():
                if length >= self._least and self._is_enough(tally):
                    yield plan

    def _is_enough(self, tally: Tally) -> bool:
        return all(total >= count.least for total, count in zip(tally, self._counts, strict=True))

    def _extend(self, plans: dict[Tally, Plan], index: int) -> dict[Tally, Plan]:
        """The plans with one more item, for each choice of the counts that it adds to."""
        possible_hits = [(1, 0) if index >= count.start else (0,) for count in self._counts]
        extended: dict[Tally, Plan] = {}
        for hits in product(*possible_hits):
            self._search.step(len(plans) * (len(hits) + index // 64))
            schemas = self._schemas_for(index, hits)
            if self._search.solve(schemas) is NO_VALUE:
                continue
            for tally, plan in plans.items():
                new_tally = self._added(tally, hits)
                if new_tally is not None and new_tally not in extended:
                    extended[new_tally] = [*plan, schemas]
        return extended

    def _schemas_for(self, index: int, hits: Tally) -> list[Node]:
        schemas = self._schemas_at(index)
        for hit, count in zip(hits, self._counts, strict=True):
            if hit:
                schemas.append(count.schema)
            elif index >= count.start and count.most is not None:
                schemas.append(count.schema.negated())
        return schemas

    def _added(self, tally: Tally, hits: Tally) -> Tally | None:
        """The tally after one more item, or `None` if that is too many for some count."""
        totals = []
        for earlier, hit, count in zip(tally, hits, self._counts, strict=True):
            total = earlier + hit
            if count.most is None:
                total = min(total, count.least)  # any more are all the same
            elif total > count.most:
                return None
            totals.append(total)
        return tuple(totals)

    def _realise(self, plan: Plan) -> Answer:
        self._search.budget.tick(len(plan) // 16)
        # A long plan repeats one list of schemas, which is solved once.
        distinct = {id(schemas): schemas for schemas in plan}
        answers = {key: self._search.solve(schemas) for key, schemas in distinct.items()}
        if NO_VALUE in answers.values():
            return NO_VALUE
        values = {key: answer.value for key, answer in answers.items() if isinstance(answer, Found)}
        if len(values) < len(answers):
            return UNKNOWN
        items = [values[id(schemas)] for schemas in plan]
        if self._unique:
            answer = self._all_different(plan)
        elif self._repeats:
            answer = self._with_repeat(plan, items)
        else:
            return Found(items)
        # Another plan, or other values for the earlier items, might have worked.
        is_exhaustive = not self._counts and (self._repeats or len(distinct) == 1)
        if answer is NO_VALUE and not is_exhaustive:
            return UNKNOWN
        return answer

    def _all_different(self, plan: Plan) -> Answer:
        items: list[Any] = []
        for schemas in plan:
            self._search.budget.tick(len(items) // 4)
            answer = self._search.solve([*schemas, one_of_values(items).negated()])
            if not isinstance(answer, Found):
                return answer
            items.append(answer.value)
        return Found(items)

    def _with_repeat(self, plan: Plan, items: list[Any]) -> Answer:
        # Past the uniform part's first two positions, no pair offers anything new.
        positions = range(min(len(plan), self._uniform_from + 2))
        return first_found(self._sharing(plan, items, first, second) for first, second in combinations(positions, 2))

    def _sharing(self, plan: Plan, items: list[Any], first: int, second: int) -> Answer:
        answer = self._search.solve(plan[first] + plan[second])
        if not isinstance(answer, Found):
            return answer
        shared = list(items)
        shared[first] = shared[second] = answer.value
        return Found(shared)


def _counts(parts: list[Node]) -> list[Count]:
    counts: list[Count] = gather(parts, "count")
    for part in parts:
        rules = part.rules
        if "contains" in rules:
            counts.append(Count(rules["contains"], least=rules.get("minContains", 1), most=rules.get("maxContains")))
    return counts
