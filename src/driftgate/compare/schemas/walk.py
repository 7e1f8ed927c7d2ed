"""Walking two schemas side by side, to list where they differ. Structure first: nothing is judged here."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace

from driftgate.compare.changes import SchemaChange
from driftgate.compare.schemas import containers
from driftgate.compare.schemas.constraints import compound, constraint_differences
from driftgate.compare.schemas.fields import FieldComparison, mentioned_names
from driftgate.compare.schemas.notes import merged_notes, speaking_parts
from driftgate.compare.schemas.pairing import (
    closest,
    is_split_from,
    match_variants,
    merge_listed,
    tag_of,
    tags_conflict,
)
from driftgate.compare.schemas.places import Both, Difference, Pair, Place
from driftgate.compare.schemas.unions import GROUPS, condition_words, exclusivity, type_difference, variant_difference
from driftgate.compare.wording import note_changes, without
from driftgate.schema.budget import Budget
from driftgate.schema.equivalence import Likeness
from driftgate.schema.node import Node, all_of, anything, conjuncts
from driftgate.schema.solver import NO_VALUE, Solver
from driftgate.schema.variants import Variant, variants, variants_given, whole
from driftgate.text import say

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
        self._newly_declared: dict[Node, set[str]] = {}
        self._mentioned: dict[Node, set[str]] = {}
        self._solver = solver
        self._budget = budget
        self._rename_threshold = rename_threshold
        self._unshared = unshared
        self._identical = Likeness(wording=True)
        self._visits: Counter[Both[frozenset[Node]]] = Counter()
        self._pending = deque([root])
        while self._pending:
            self._visit(self._pending.popleft())

    def unsent(self) -> dict[Node, set[str]]:
        """For nodes of the old input, the names that its callers never sent because they were not yet declared."""
        return {node: names - self._mentioned[node] for node, names in self._newly_declared.items()}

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
            return replace(pair, contexts=parent.contexts, removal=parent.removal)
        return pair

    def _compare_options(self, outer: Pair, options: Both[list[Variant]], spoken: Both[list[Node]]) -> None:
        for option in options.old:
            if option.roots and "object" in option.kinds:
                self._mentioned.setdefault(option.roots[-1], set()).update(mentioned_names(option))
        for group, kinds in GROUPS.items():
            old, new = ([option for option in side if option.kinds & kinds] for side in options)
            if old and new:
                shared = kinds.intersection(*({kind for v in side for kind in v.kinds} for side in (old, new)))
                if not outer.kinds or shared & outer.kinds:
                    self._compare_group(replace(outer, kinds=shared), group, Both(old, new), spoken)

    def _compare_group(self, outer: Pair, group: str, options: Both[list[Variant]], spoken: Both[list[Node]]) -> None:
        old, new = map(merge_listed, options)
        alike = self._solver.alike
        matching = match_variants(old, new, alike)
        is_union = len(old) > 1 or len(new) > 1

        def paired(before: Variant, after: Variant) -> Pair:
            tag = (tag_of(before) or tag_of(after)) if is_union else None
            contexts = (*outer.contexts, say("where {}", tag)) if tag else outer.contexts
            return replace(outer, variants=Both(before, after), contexts=contexts)

        for before, after in matching.pairs:
            pair = paired(before, after)
            self._compare_notes(pair, Both(_unspoken(before, spoken.old), _unspoken(after, spoken.new)))
            self._compare_pair(pair, matching.added)
        is_input = outer.place.direction.is_input
        for before in matching.removed:
            removal = variant_difference(outer, group, before, Both(old, new))
            self.differences.append(removal)
            # Another variant may take its values and yet ignore its fields.
            if is_input and (heir := closest(before, new, alike)):
                self._compare_pair(replace(paired(before, heir), removal=removal), new)
        for after in matching.added:
            if is_input and (origin := closest(after, old, alike)) and is_split_from(origin, after):
                self._compare_pair(paired(origin, after), new)
            else:
                self.differences.append(variant_difference(outer, group, after, Both(old, new)))

    def _compare_notes(self, pair: Pair, parts: Both[list[Node]]) -> None:
        if pair.removal:
            return
        place = pair.place
        # A recursive definition is described once, where it first appears.
        above = {part for outer, _ in place.ancestors() for variant in outer.variants for part in variant.parts}
        if all(above.intersection(side) for side in parts):
            parts = Both(*([part for part in side if part not in above] for side in parts))
        old, new = map(merged_notes, parts)
        if place.step and place.step.is_renamed:
            # Generators derive the title from the name.
            old, new = without(old, "title"), without(new, "title")
        self.notes += note_changes(old, new, place.path, place.subject)

    def _compare_pair(self, pair: Pair, other_variants: list[Variant]) -> None:
        self._budget.tick()
        if self._is_repeat(pair):
            return
        self.differences += constraint_differences(pair, self._solver.alike)
        if "array" in pair.kinds:
            self._pending += containers.item_places(pair)
        if "object" in pair.kinds:
            self._compare_objects(pair, other_variants)

    def _is_repeat(self, pair: Pair) -> bool:
        if not pair.kinds & {"array", "object"}:
            return False
        substance = _substance(pair)
        self._visits[substance] += 1
        is_recursion = any(_substance(outer) == substance for outer, _ in pair.place.ancestors())
        return is_recursion or self._visits[substance] > _MAX_VISITS

    def _compare_objects(self, pair: Pair, other_variants: list[Variant]) -> None:
        old, new = pair.variants
        heirs = [other for other in other_variants if not tags_conflict(other, old) and not tags_conflict(other, new)]
        moved = {name for heir in heirs for name in heir.fields}
        fields = FieldComparison(pair, moved, self._solver, self._rename_threshold)
        if fields.unsent:
            self._newly_declared.setdefault(old.roots[-1], set()).update(fields.unsent)
            self._mentioned.setdefault(old.roots[-1], set())
        self.differences += fields.differences()
        self.differences += containers.openness_differences(pair, self._solver.alike)
        self._pending += fields.places()
        self._pending += containers.member_places(pair)
        for condition, bodies in self._changed_guards(old, new):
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

    def _changed_guards(self, old: Variant, new: Variant) -> Iterator[tuple[Node, Both[Node]]]:
        """Each condition with what it demands before and after. A side that lacks it demands nothing."""
        unmatched = list(new.guards)
        for guard in old.guards:
            condition, body = guard.rules["if"], guard.rules["then"]
            twins = (
                other
                for matches in (self._solver.alike, self._solver.equivalent)
                for other in unmatched
                if matches(condition, other.rules["if"])
            )
            twin = next(twins, None)
            if twin:
                unmatched.remove(twin)
            if not twin or not self._identical(body, twin.rules["then"]):
                yield condition, Both(body, twin.rules["then"] if twin else anything())
        yield from ((guard.rules["if"], Both(anything(), guard.rules["then"])) for guard in unmatched)


def _substance(pair: Pair) -> Both[frozenset[Node]]:
    return Both(*(frozenset(part for part in v.parts if part.rules.keys() - _WIRING) for v in pair.variants))


def _unspoken(variant: Variant, spoken: list[Node]) -> list[Node]:
    return [part for part in variant.own_parts if part not in spoken]
