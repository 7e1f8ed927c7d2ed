"""Walking two schemas side by side, to list where they differ. Nothing is judged here."""

from collections import Counter, deque
from collections.abc import Hashable, Iterator
from dataclasses import replace

from driftgate.compare.changes import SchemaChange
from driftgate.compare.schemas.absences import Absences
from driftgate.compare.schemas.conditions import ChangedGuard, changed_guards, condition_words
from driftgate.compare.schemas.constraints import compound_difference, constraint_differences
from driftgate.compare.schemas.containers import content_places, item_places, member_places, places_within
from driftgate.compare.schemas.decimals import digit_differences
from driftgate.compare.schemas.directions import Both
from driftgate.compare.schemas.fields import FieldComparison
from driftgate.compare.schemas.generators import EMPTY_MODEL, Zod
from driftgate.compare.schemas.notes import merged_notes, speaking_parts
from driftgate.compare.schemas.openness import OpennessComparison
from driftgate.compare.schemas.places import Difference, Pair, Place
from driftgate.compare.schemas.shadows import shadow_differences
from driftgate.compare.schemas.unions import GROUPS, exclusivity_difference, kinds_of, pair_up, type_difference
from driftgate.compare.wording import note_changes
from driftgate.contract.items import without
from driftgate.schema.budget import Budget
from driftgate.schema.equivalence import Likeness
from driftgate.schema.node import Node, all_of, conjuncts
from driftgate.schema.solver import NO_VALUE, Solver
from driftgate.schema.values import NUMBERS
from driftgate.schema.variants import Variant, variants, variants_given, whole

# A definition that is used in more places than this has its changes listed for the shallowest ones only.
_MAX_VISITS = 25
_WIRING = frozenset({"allOf", "anyOf", "oneOf"})


class Walk:
    """Visits each place, shallowest first. At a place it pairs the variants, and compares each pair."""

    def __init__(
        self,
        root: Place,
        solver: Solver,
        budget: Budget,
        rename_threshold: float,
        unreadable: set[Node],
        zod: Both[Zod] | None,
    ) -> None:
        """`unreadable` holds the defective nodes that only one side has: their places cannot be compared."""
        self.differences: list[Difference] = []
        self.notes: list[SchemaChange] = []
        self.pairs: list[Pair] = []
        self.stand_ins: dict[Node, Node] = {}  # for each unreadable node, what the other side has in its place
        self.absences = Absences()
        self._is_input = root.direction.is_input
        self._solver = solver
        self._budget = budget
        self._rename_threshold = rename_threshold
        self._unreadable = unreadable
        self._zod = zod
        self._identical = Likeness(wording=True)
        self._visits: Counter[Both[frozenset[Node]]] = Counter()
        self._pending = deque([root])
        while self._pending:
            self._visit(self._pending.popleft())

    def _visit(self, place: Place) -> None:
        self._budget.tick()
        if self._is_unchanged(place) or self._set_aside_unreadable(place):
            return
        options = self._options_at(place)
        everything = Pair(place, place.schemas.map(whole), kinds=frozenset())
        if place.parent:
            everything = replace(everything, contexts=place.parent.contexts, within=place.parent.within)
        spoken = Both(speaking_parts(place.schemas.old, options.old), speaking_parts(place.schemas.new, options.new))
        self._compare_notes(everything, spoken)
        self.differences += type_difference(everything, options)
        self.differences += exclusivity_difference(everything, options, self._solver.alike)
        self._compare_options(everything, options, spoken)

    def _is_unchanged(self, place: Place) -> bool:
        old, new = place.schemas
        return len(old) == len(new) and all(map(self._identical, old, new))

    def _options_at(self, place: Place) -> Both[list[Variant]]:
        """An either/or rule is one constraint, unless the other side has variants to match its choices with."""
        options = place.schemas.map(lambda schemas: self._possible(variants(schemas, keeps_either_or=True)))
        old, new = options.map(lambda side: _with_kinds(side, GROUPS["object"]))
        if not any(option.unexpanded for option in (*old, *new)):
            return options
        if len(old) == len(new) == 1 and not _is_a_choice(old[0], of=new[0]) and not _is_a_choice(new[0], of=old[0]):
            return options
        return place.schemas.map(lambda schemas: self._possible(variants(schemas)))

    def _possible(self, options: list[Variant]) -> list[Variant]:
        """A branch that contradicts what holds beside it is no variant."""
        possible = []
        for option in options:
            if len(option.roots) == 1 or self._solver.find(option.roots) is not NO_VALUE:
                possible.append(option)
        return possible

    def _set_aside_unreadable(self, place: Place) -> bool:
        """Give each unreadable node here its stand-in, and say whether one of them covers the whole place."""
        if not self._unreadable:
            return False
        old, new = place.schemas
        covers_the_place = False
        for ours, theirs in ((old, new), (new, old)):
            for option in variants(ours):
                for part in self._unreadable.intersection(option.parts):
                    self.stand_ins[part] = all_of(theirs)
                    covers_the_place |= part in conjuncts(ours)
        return covers_the_place

    def _compare_options(self, outer: Pair, options: Both[list[Variant]], spoken: Both[list[Node]]) -> None:
        """Compare numbers with numbers, objects with objects, and so on. `spoken` has had its notes compared."""
        for group, kinds in GROUPS.items():
            in_group = Both(_with_kinds(options.old, kinds), _with_kinds(options.new, kinds))
            if not in_group.old or not in_group.new:
                continue
            shared = kinds & kinds_of(in_group.old) & kinds_of(in_group.new)
            if outer.kinds and not shared & outer.kinds:
                continue
            self._budget.tick(len(in_group.old) * len(in_group.new))
            pairing = pair_up(replace(outer, kinds=shared), group, in_group, self._solver.alike)
            self.differences += pairing.unpaired
            if group == "object":
                self._note_absences(in_group, pairing.pairs)
                self._find_shadows(in_group, pairing.pairs)
            for pair in [*_same_constants(outer, in_group), *pairing.pairs]:
                old, new = pair.variants
                self._compare_notes(pair, Both(_unspoken(old, spoken.old), _unspoken(new, spoken.new)))
            for pair in pairing.pairs:
                self._compare_pair(pair)

    def _find_shadows(self, options: Both[list[Variant]], pairs: list[Pair]) -> None:
        if not self._is_input or self._zod is None or len(options.new) == 1:
            return
        for pair in pairs:
            self.differences += shadow_differences(pair, options, self._zod, self._solver)

    def _note_absences(self, options: Both[list[Variant]], pairs: list[Pair]) -> None:
        everyone = [*options.old, *options.new]
        names: set[str] = set()
        for option in everyone:
            self.absences.observe(option)
            names.update(option.fields)
        if len(everyone) == 2 or self._is_input:
            return
        # Callers skip the fields of a result that they do not know, but those of the other variants they do know.
        for old in options.old:
            if not old.is_closed:
                continue
            partners = [pair.variants.new for pair in pairs if pair.variants.old is old and not pair.within]
            foreign = names.difference(old.fields, *(partner.fields for partner in partners))
            for variant in (old, *partners):
                self.absences.rule_out(variant, foreign)

    def _compare_notes(self, pair: Pair, parts: Both[list[Node]]) -> None:
        if pair.within:
            return
        place = pair.place
        # A recursive definition is described once, where it first appears.
        above = _parts_above(place)
        if above.intersection(parts.old) and above.intersection(parts.new):
            parts = parts.map(lambda side: [part for part in side if part not in above])
        ignored = [EMPTY_MODEL, "discriminator"]  # a discriminator's mapping only repeats the variants
        if place.step and place.step.is_renamed:
            ignored.append("title")  # generators derive it from the name
        notes = parts.map(lambda side: without(merged_notes(side), *ignored))
        self.notes += note_changes(notes.old, notes.new, place.location, place.subject)

    def _compare_pair(self, pair: Pair) -> None:
        self._budget.tick()
        if self._is_repeat(pair):
            return
        self.pairs.append(pair)
        differences = list(constraint_differences(pair, self._solver.alike))
        if pair.kinds & NUMBERS:
            differences += digit_differences(pair, self._solver)
        if "string" in pair.kinds:
            self._pending += content_places(pair)
        if "array" in pair.kinds:
            self._pending += item_places(pair)
        if "object" in pair.kinds:
            openness = OpennessComparison(pair, self._solver, is_zod=self._zod is not None)
            differences = [openness.excused_if_harmless(difference) for difference in differences]
            differences += openness.differences()
            self._compare_fields(pair)
            if openness.has_members_to_compare:
                self._pending += member_places(pair)
            for guard in changed_guards(pair.variants, self._solver, self._identical):
                self._compare_under_condition(pair, guard)
        self.differences += differences
        for difference in differences:
            self._pending += places_within(difference, self._solver)

    def _is_repeat(self, pair: Pair) -> bool:
        if not pair.kinds & {"array", "object"} and not pair.variants.old.values("contentSchema"):
            return False
        substance = pair.variants.map(_substance)
        self._visits[substance] += 1
        is_recursion = any(outer.variants.map(_substance) == substance for outer, _ in pair.place.ancestors())
        return is_recursion or self._visits[substance] > _MAX_VISITS

    def _compare_fields(self, pair: Pair) -> None:
        old, new = pair.variants.map(lambda variant: variant.fields.keys())
        # The guess at renames weighs each removed field against each added one.
        self._budget.tick(2 * len(old - new) * len(new - old))
        fields = FieldComparison(pair, self._solver, self._rename_threshold)
        self.absences.rule_out(pair.variants.old, fields.unsent)
        self.differences += fields.differences()
        self._pending += fields.places()

    def _compare_under_condition(self, pair: Pair, guard: ChangedGuard) -> None:
        old = self._possible(variants_given(pair.variants.old, guard.condition, guard.demands.old))
        new = self._possible(variants_given(pair.variants.new, guard.condition, guard.demands.new))
        inner = replace(pair, contexts=(*pair.contexts, condition_words(guard.condition)))
        self.differences += exclusivity_difference(inner, Both(old, new), self._solver.alike)
        if old and new:
            self._compare_options(inner, Both(old, new), spoken=Both([], []))
        elif old or new:
            constraints = guard.demands.map(lambda demand: Node({"if": guard.condition, "then": demand}))
            self.differences += compound_difference(inner, "conditions", constraints, self._solver.alike)


def _with_kinds(options: list[Variant], kinds: frozenset[str]) -> list[Variant]:
    return [option for option in options if option.kinds & kinds]


def _is_a_choice(option: Variant, of: Variant) -> bool:
    """Whether the option requires what, in the other, is just one of the choices of an either/or rule."""
    choices = [whole([branch]) for union in of.unexpanded for branches in union.rules.values() for branch in branches]
    only_here = option.required.keys() - of.required.keys()
    return any(choice.required.keys() <= only_here for choice in choices)


def _parts_above(place: Place) -> set[Node]:
    parts: set[Node] = set()
    for outer, _ in place.ancestors():
        parts.update(outer.variants.old.parts)
        parts.update(outer.variants.new.parts)
    return parts


def _substance(variant: Variant) -> frozenset[Node]:
    """The parts that constrain something, without the references and unions that lead to them."""
    return frozenset(part for part in variant.parts if part.rules.keys() - _WIRING)


def _unspoken(variant: Variant, spoken: list[Node]) -> list[Node]:
    return [part for part in variant.own_parts if part not in spoken]


def _same_constants(outer: Pair, options: Both[list[Variant]]) -> Iterator[Pair]:
    """A union of constants is compared as one enum, but each constant can have a description of its own."""
    old, new = options.map(_by_constants)
    for values, variant in old.items():
        if values in new:
            yield replace(outer, variants=Both(variant, new[values]))


def _by_constants(options: list[Variant]) -> dict[frozenset[Hashable], Variant]:
    return {frozenset(option.enum): option for option in options if option.enum and option.branches}
