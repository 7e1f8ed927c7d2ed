"""Walking two schemas side by side, to list where they differ. Structure first: nothing is judged here."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace

from driftgate.compare.changes import SchemaChange
from driftgate.compare.schemas import containers
from driftgate.compare.schemas.absences import Absences
from driftgate.compare.schemas.conditions import changed_guards, condition_words
from driftgate.compare.schemas.constraints import compound, constraint_differences
from driftgate.compare.schemas.fields import FieldComparison
from driftgate.compare.schemas.notes import merged_notes, speaking_parts
from driftgate.compare.schemas.places import Both, Difference, Pair, Place
from driftgate.compare.schemas.unions import GROUPS, exclusivity, pair_up, type_difference
from driftgate.compare.wording import note_changes
from driftgate.contract.items import without
from driftgate.schema.budget import Budget
from driftgate.schema.equivalence import Likeness
from driftgate.schema.node import Node, all_of, conjuncts
from driftgate.schema.solver import NO_VALUE, Solver
from driftgate.schema.variants import Variant, variants, variants_given, whole

# A definition that is used in more places than this has its changes listed for the shallowest ones only.
_MAX_VISITS = 25
_WIRING = frozenset({"allOf", "anyOf", "oneOf"})


class Walk:
    def __init__(
        self, root: Place, solver: Solver, budget: Budget, rename_threshold: float, unshared: set[Node]
    ) -> None:
        """`unshared` holds the defective nodes that only one side has: their places cannot be compared."""
        self.differences: list[Difference] = []
        self.notes: list[SchemaChange] = []
        self.stand_ins: dict[Node, Node] = {}  # for each such node, what the other side has in its place
        self.absences = Absences()
        self._is_input = root.direction.is_input
        self._solver = solver
        self._budget = budget
        self._rename_threshold = rename_threshold
        self._unshared = unshared
        self._identical = Likeness(wording=True)
        self._visits: Counter[Both[frozenset[Node]]] = Counter()
        self._pending = deque([root])
        while self._pending:
            self._visit(self._pending.popleft())

    def _visit(self, place: Place) -> None:
        self._budget.tick()
        old, new = place.schemas
        if (len(old) == len(new) and all(map(self._identical, old, new))) or self._is_incomparable(place):
            return
        options = Both(self._possible(variants(old)), self._possible(variants(new)))
        everything = self._pair(place, whole(old), whole(new), frozenset())
        spoken = Both(*map(speaking_parts, place.schemas, options))
        self._compare_notes(everything, spoken)
        self.differences += type_difference(everything, options)
        self.differences += exclusivity(everything, options, self._solver.alike)
        self._compare_options(everything, options, spoken)

    def _possible(self, options: list[Variant]) -> list[Variant]:
        """A branch that contradicts what holds beside it is no variant."""
        return [v for v in options if len(v.roots) == 1 or self._solver.find(v.roots) is not NO_VALUE]

    def _is_incomparable(self, place: Place) -> bool:
        if not self._unshared:
            return False
        found = False
        for ours, theirs in (place.schemas, place.schemas[::-1]):
            for part in {part for option in variants(ours) for part in option.parts} & self._unshared:
                self.stand_ins[part] = all_of(theirs)
                found = found or part in conjuncts(ours)
        return found

    def _pair(self, place: Place, old: Variant, new: Variant, kinds: frozenset[str]) -> Pair:
        pair = Pair(place, Both(old, new), kinds)
        if parent := place.parent:
            return replace(pair, contexts=parent.contexts, within=parent.within)
        return pair

    def _compare_options(self, outer: Pair, options: Both[list[Variant]], spoken: Both[list[Node]]) -> None:
        for group, kinds in GROUPS.items():
            old, new = in_group = Both(*([option for option in side if option.kinds & kinds] for side in options))
            shared = kinds.intersection(*({kind for v in side for kind in v.kinds} for side in in_group))
            if not old or not new or (outer.kinds and not shared & outer.kinds):
                continue
            found = list(pair_up(replace(outer, kinds=shared), group, in_group, self._solver.alike))
            pairs = [pair for pair in found if isinstance(pair, Pair)]
            self.differences += [difference for difference in found if isinstance(difference, Difference)]
            if group == "object":
                self._note_absences(in_group, pairs)
            for pair in [*_same_constants(outer, in_group), *pairs]:
                self._compare_notes(pair, Both(*map(_unspoken, pair.variants, spoken)))
            for pair in pairs:
                self._compare_pair(pair)

    def _note_absences(self, options: Both[list[Variant]], pairs: list[Pair]) -> None:
        everyone = [*options.old, *options.new]
        for option in everyone:
            self.absences.observe(option)
        if len(everyone) == 2 or self._is_input:
            return
        # Callers skip the fields of a result that they do not know, but those of the other variants they do know.
        names = {name for option in everyone for name in option.fields}
        for old in (option for option in options.old if option.is_closed):
            partners = [pair.variants.new for pair in pairs if pair.variants.old is old and not pair.within]
            foreign = names.difference(old.fields, *(partner.fields for partner in partners))
            for variant in (old, *partners):
                self.absences.rule_out(variant, foreign)

    def _compare_notes(self, pair: Pair, parts: Both[list[Node]]) -> None:
        if pair.within:
            return
        place = pair.place
        # A recursive definition is described once, where it first appears.
        above = {part for outer, _ in place.ancestors() for variant in outer.variants for part in variant.parts}
        if all(above.intersection(side) for side in parts):
            parts = Both(*([part for part in side if part not in above] for side in parts))
        # A discriminator's mapping only repeats the variants.
        old, new = (without(merged_notes(side), "discriminator") for side in parts)
        if place.step and place.step.is_renamed:
            # Generators derive the title from the name.
            old, new = without(old, "title"), without(new, "title")
        self.notes += note_changes(old, new, place.location, place.subject)

    def _compare_pair(self, pair: Pair) -> None:
        self._budget.tick()
        if self._is_repeat(pair):
            return
        differences = list(constraint_differences(pair, self._solver.alike))
        if "array" in pair.kinds:
            self._pending += containers.item_places(pair)
        if "object" in pair.kinds:
            differences += containers.openness_differences(pair, self._solver.alike)
            self._compare_objects(pair)
        self.differences += differences
        for difference in differences:
            self._pending += containers.places_within(difference, self._solver)

    def _is_repeat(self, pair: Pair) -> bool:
        if not pair.kinds & {"array", "object"}:
            return False
        substance = _substance(pair)
        self._visits[substance] += 1
        is_recursion = any(_substance(outer) == substance for outer, _ in pair.place.ancestors())
        return is_recursion or self._visits[substance] > _MAX_VISITS

    def _compare_objects(self, pair: Pair) -> None:
        old, new = pair.variants
        fields = FieldComparison(pair, self._solver, self._rename_threshold)
        self.absences.rule_out(old, fields.unsent)
        self.differences += fields.differences()
        self._pending += fields.places()
        self._pending += containers.member_places(pair)
        for condition, bodies in changed_guards(old, new, self._solver, self._identical):
            options = Both(
                *(self._possible(variants_given(v, condition, b)) for v, b in zip(pair.variants, bodies, strict=True))
            )
            inner = replace(pair, contexts=(*pair.contexts, condition_words(condition)))
            self.differences += exclusivity(inner, options, self._solver.alike)
            if all(options):
                self._compare_options(inner, options, Both([], []))
            elif any(options):
                guards = Both(*(Node({"if": condition, "then": body}) for body in bodies))
                self.differences += compound(inner, "conditions", guards, self._solver.alike)


def _substance(pair: Pair) -> Both[frozenset[Node]]:
    return Both(*(frozenset(part for part in v.parts if part.rules.keys() - _WIRING) for v in pair.variants))


def _unspoken(variant: Variant, spoken: list[Node]) -> list[Node]:
    return [part for part in variant.own_parts if part not in spoken]


def _same_constants(outer: Pair, options: Both[list[Variant]]) -> Iterator[Pair]:
    """A union of constants is compared as one enum, but each constant can have a description of its own."""
    old, new = ({frozenset(v.enum): v for v in side if v.enum and v.branches} for side in options)
    yield from (replace(outer, variants=Both(old[values], new[values])) for values in old if values in new)
