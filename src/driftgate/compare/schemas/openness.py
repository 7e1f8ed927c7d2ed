"""Differences in what an object does with the names that it does not declare.

Callers send such names only where the schema invites them. Most servers silently drop them anywhere else.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from driftgate.compare.schemas.absences import mentioned_names
from driftgate.compare.schemas.constraints import UNEVALUATED, compound_difference
from driftgate.compare.schemas.directions import Both
from driftgate.compare.schemas.generators import EMPTY_MODEL
from driftgate.compare.schemas.places import Certainty, Difference, Pair
from driftgate.compare.wording import capitalised
from driftgate.contract.items import without
from driftgate.schema.node import Node, all_of, any_of, anything, is_anything, nothing, of_kinds
from driftgate.schema.solver import NO_VALUE, Solver
from driftgate.schema.variants import Variant, variants
from driftgate.text import Sentence, say

NAME_PATTERNS = "field name patterns"


def invites_other_names(variant: Variant, *, is_root: bool) -> bool:
    if variant.values("patternProperties"):
        return True
    if variant.is_closed:
        return False
    if variant.values("additionalProperties"):
        return True
    return not is_root and not variant.fields


def keeps_other_names(variant: Variant) -> bool:
    """A model with no fields looks free-form, and yet drops all that it is sent."""
    says_so = variant.values("additionalProperties") or variant.values("patternProperties")
    if not says_so and any(EMPTY_MODEL in part.notes for part in variant.parts):
        return False
    return invites_other_names(variant, is_root=False)


def only_names(names: Iterable[str], patterns: Iterable[str] = ()) -> Node:
    """Objects with no other members than these."""
    return Node(
        {
            "properties": dict.fromkeys(names, anything()),
            "patternProperties": dict.fromkeys(patterns, anything()),
            "additionalProperties": nothing(),
        }
    )


class OpennessComparison:
    def __init__(self, pair: Pair, solver: Solver, *, is_zod: bool) -> None:
        self._pair = pair
        self._old, self._new = pair.variants
        self._solver = solver
        self._is_zod = is_zod
        self._is_root = pair.place.parent is None
        self._was_inviting = invites_other_names(self._old, is_root=self._is_root)
        self._is_harmless_closing = self._closes_to_uninvited_names()
        self._is_dropping = self._drops_invited_names()

    @property
    def has_members_to_compare(self) -> bool:
        """Whether the values under undeclared names are still worth a look of their own."""
        return not self._is_harmless_closing and not self._is_dropping

    def differences(self) -> Iterator[Difference]:
        old, new = self._old, self._new
        if self._is_harmless_closing:
            yield self._harmless_closing()
        elif self._is_dropping:
            yield self._dropping()
        elif name_patterns(old).keys() != name_patterns(new).keys():
            constraints = self._pair.variants.map(self._rules_for_undeclared)
            yield from compound_difference(self._pair, NAME_PATTERNS, constraints, self._solver.alike)
        elif old.is_closed and not new.is_closed:
            yield self._opening()
        elif new.is_closed and not old.is_closed:
            yield self._closing()
        if self._pair.is_input and (self._is_harmless_closing or (new.is_closed and not old.is_closed)):
            yield from self._fields_shut_out()

    def excused_if_harmless(self, difference: Difference) -> Difference:
        """`unevaluatedProperties` over a union may do no more than close an object that invited no other names."""
        if (
            difference.values[0] != UNEVALUATED
            or not self._pair.is_input
            or not is_anything(difference.constraints.old)
        ):
            return difference
        in_a_branch = any_of(_but_for_unevaluated(new) for new in variants(self._pair.place.schemas.new))
        # The keyword is excused for the whole union, so it must be harmless to every variant.
        for old in variants(self._pair.place.schemas.old):
            refused = [old.node, in_a_branch, difference.constraints.new.negated()]
            if "object" in old.kinds and not invites_other_names(old, is_root=self._is_root):
                refused.append(only_names(sorted(mentioned_names(old))))
            if self._solver.find(refused) is not NO_VALUE:
                return difference
        description = self._says("now rules out or limits undeclared fields")
        return replace(difference, aspect="closed", description=description, certainty="excused")

    def _closes_to_uninvited_names(self) -> bool:
        if not self._pair.is_input or self._was_inviting or self._old.is_closed:
            return False
        for schemas in name_patterns(self._new).values():
            if not all(is_anything(schema) for schema in schemas):
                return True
        return _limits_other_values(self._new)

    def _drops_invited_names(self) -> bool:
        if not self._pair.is_input or not self._was_inviting or self._new.is_closed:
            return False
        if self._new.inherited:
            return False  # the object as it is under a condition; the object itself has been compared
        if not self._stops_inviting():
            return False
        # There may be no such value: a map whose keys are listed may have had a field declared for each of them.
        lost = [*self._old.roots, of_kinds(["object"]), self._only_known_names().negated()]
        if _is_keyed_map(self._old):
            lost.append(only_names((), name_patterns(self._old)))
        lost += [heir.node.negated() for heir in self._open_heirs()]
        return self._solver.find(lost) is not NO_VALUE

    def _stops_inviting(self) -> bool:
        if _is_keyed_map(self._new):
            return True
        if self._new.fields:
            return not invites_other_names(self._new, is_root=self._is_root)
        # Other generators list a free-form object just as zod lists an empty one.
        return self._is_zod and keeps_other_names(self._old) and not keeps_other_names(self._new)

    def _open_heirs(self) -> list[Variant]:
        """The siblings that keep other names. They count only where the new variant is not the old model itself."""
        if self._old.fields and not self._pair.within:
            return []
        return [sibling for sibling in self._pair.siblings if self._keeps_other_names(sibling)]

    def _keeps_other_names(self, sibling: Variant) -> bool:
        return invites_other_names(sibling, is_root=self._is_root) and keeps_other_names(sibling)

    def _only_known_names(self) -> Node:
        return only_names(declared_names(self._pair), name_patterns(self._new))

    def _harmless_closing(self) -> Difference:
        unconstrained = Both(anything(), anything())
        if self._new.is_closed:
            values, description = ["closed", False, True], self._says("now rules out undeclared fields")
        else:
            values, description = ["limited"], self._says("now limits undeclared fields")
        return Difference(self._pair, "closed", values, unconstrained, description, certainty="excused")

    def _dropping(self) -> Difference:
        words = "no longer invites undeclared fields, so their values may be dropped"
        values: list[Any] = ["no longer invited"]
        if patterns := sorted(name_patterns(self._new)):
            words = "now invites fewer names, so the others may be refused or dropped"
            values.append(patterns)
        return Difference(
            self._pair,
            "undeclared lost",
            values,
            Both(anything(), anything()),
            self._says(words),
            showing=self._only_known_names().negated(),
            certainty="breaks",
        )

    def _opening(self) -> Difference:
        constraints = Both(self._closed(), anything())
        description = self._says("now allows undeclared fields")
        certainty: Certainty = "judged"
        if not self._pair.is_input:
            # Results are excused from being closed, so no question would show that one was opened.
            certainty = "reported"
        return Difference(self._pair, "opened", ["closed", True, False], constraints, description, certainty=certainty)

    def _closing(self) -> Difference:
        values = ["closed", False, True]
        constraints = Both(anything(), self._closed())
        description = self._says("now rules out undeclared fields")
        if not self._pair.is_input:
            return Difference(self._pair, "closed", values, constraints, description)
        is_free_form = not self._old.fields and not self._is_root
        id_rule = "object-closed"
        if is_free_form or _limits_other_values(self._old):
            id_rule = "constraint-tightened"
        return Difference(self._pair, "undeclared lost", values, constraints, description, id_rule=id_rule)

    def _fields_shut_out(self) -> Iterator[Difference]:
        """A field that only a condition declares, or that is only required, was in use all the same."""
        for name in sorted(mentioned_names(self._old) - declared_names(self._pair).keys()):
            words = "The limit on undeclared fields of {} also applies to its field {}."
            if self._new.is_closed:
                words = "Closing {} rules out its field {}."
            description = say(words, self._pair.place.subject, name)
            constraints = Both(anything(), Node({"properties": {name: all_of(self._new.member(name))}}))
            yield Difference(self._pair, "constraint", ["shut out"], constraints, description, ("properties", name))

    def _closed(self) -> Node:
        return other_members_fit(self._pair, nothing(), known=mentioned_names(self._old))

    def _rules_for_undeclared(self, variant: Variant) -> Node:
        patterns = {pattern: all_of(schemas) for pattern, schemas in name_patterns(variant).items()}
        rest = all_of(variant.values("additionalProperties"))
        declared = declared_names(self._pair)
        return Node({"properties": declared, "patternProperties": patterns, "additionalProperties": rest})

    def _says(self, words: str) -> Sentence:
        return capitalised(say(f"{{}} {words}.", self._pair.place.subject))


def name_patterns(variant: Variant) -> dict[str, tuple[Node, ...]]:
    """Each pattern under `patternProperties`, with the schemas for the members that it matches."""
    found: dict[str, tuple[Node, ...]] = {}
    for patterns in variant.values("patternProperties"):
        for pattern, schema in patterns.items():
            found[pattern] = (*found.get(pattern, ()), schema)
    return found


def declared_names(pair: Pair) -> dict[str, Node]:
    """The names that either side lists, as `properties` that accept anything."""
    return dict.fromkeys(pair.variants.old.listed | pair.variants.new.listed, anything())


def other_members_fit(pair: Pair, schema: Node, known: Iterable[str] = ()) -> Node:
    """Objects in which the members that neither side declares fit the schema."""
    patterns = dict.fromkeys(name_patterns(pair.variants.old), anything())
    names = declared_names(pair) | dict.fromkeys(sorted(known), anything())
    return Node({"properties": names, "patternProperties": patterns, "additionalProperties": schema})


def _but_for_unevaluated(variant: Variant) -> Node:
    left_out = ("unevaluated", "allOf", "anyOf", "oneOf")  # the parts already hold what the last three lead to
    return all_of(Node(without(part.rules, *left_out)) for part in variant.parts)


def _is_keyed_map(variant: Variant) -> bool:
    """A map that invites names by pattern alone. pydantic lists constrained keys so, and refuses all others."""
    has_patterns = bool(variant.values("patternProperties"))
    return has_patterns and not variant.fields and not variant.values("additionalProperties")


def _limits_other_values(variant: Variant) -> bool:
    return not all(is_anything(schema) for schema in variant.values("additionalProperties"))
