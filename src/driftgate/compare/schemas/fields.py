"""Differences in the declared fields of an object."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from driftgate.compare.renames import FieldRename, FieldTraits, bare_name, is_sure_field_rename, pair_fields
from driftgate.compare.schemas.absences import mentioned_names
from driftgate.compare.schemas.directions import Both
from driftgate.compare.schemas.moves import Moves, inner_fields
from driftgate.compare.schemas.notes import announces_deprecation, notes_of
from driftgate.compare.schemas.places import Difference, Pair, Place, Repair, Step
from driftgate.compare.subjects import BECAME, WAS, named_field
from driftgate.schema.equivalence import fingerprint
from driftgate.schema.node import (
    Node,
    all_of,
    any_of,
    anything,
    having,
    is_anything,
    is_nothing,
    lacking,
    one_of_values,
)
from driftgate.schema.solver import NO_VALUE, Solver
from driftgate.schema.variants import Variant, variants
from driftgate.text import Sentence, listing, say


def traits_of(variant: Variant, names: list[str]) -> dict[str, FieldTraits]:
    """What a guess at renames needs to know of the named fields."""
    return {name: _field_traits(variant.fields[name]) for name in names}


def _field_traits(schemas: tuple[Node, ...]) -> FieldTraits:
    kinds: set[str] = set()
    enum: set[Hashable] = set()
    patterns: set[str] = set()
    inner: set[str] = set()
    for option in variants(schemas):
        inner.update(option.fields, inner_fields(option.item(0)))
        kinds.update(option.kinds)
        enum.update(option.enum or ())
        patterns.update(option.values("pattern"))
    description = notes_of(schemas).get("description")
    if not isinstance(description, str):
        description = ""
    return FieldTraits(frozenset(kinds), description, frozenset(enum), frozenset(patterns), frozenset(inner))


class FieldComparison:
    def __init__(self, pair: Pair, solver: Solver, rename_threshold: float) -> None:
        self._pair = pair
        self._old, self._new = pair.variants
        self._solver = solver
        self._moves = Moves(pair)
        gone = self._only_in(self._old, self._new)
        self._removed = [name for name in gone if not self._has_moved(name)]
        self._added = self._only_in(self._new, self._old)
        self._traits = self._rename_candidates()
        self._renames = pair_fields(self._traits.old, self._traits.new, rename_threshold)
        self.unsent = self._find_unsent()

    def differences(self) -> Iterator[Difference]:
        renamed = set()
        for rename in self._renames:
            renamed.update([rename.from_, rename.to])
            yield self._rename(rename)
        for name in self._removed:
            if name not in renamed:
                yield self._removal(name)
        for name in self._added:
            if name not in renamed:
                yield self._addition(name)
        newly_listed = self._new.listed.keys() - self._old.listed.keys()
        for name in sorted(newly_listed.difference(self._added)):
            yield self._ruling_out(name)
        accounted_for = {*self._removed, *self._added}
        for name in self._old.required | self._new.required:
            if name not in accounted_for:
                yield from self._requirement(name, name)
        for rename in self._renames:
            yield from self._requirement(rename.from_, rename.to)

    def places(self) -> Iterator[Place]:
        """The fields that both sides have, under the same name or a new one."""
        for name in sorted(self._old.fields):
            if name in self._new.fields:
                yield self._place(name, name)
        for rename in self._renames:
            yield self._place(rename.from_, rename.to)

    def _place(self, old_name: str, new_name: str) -> Place:
        step = replace(_step(old_name), label=f".{new_name}", is_renamed=old_name != new_name)
        family = self._pair.family
        if family and _is_tag_of([*family.old, *family.new], old_name):
            # The tag's values were shared out among the family, and none of them is lost to this one.
            return self._pair.child(step, (_in_any(family.old, old_name),), (_in_any(family.new, old_name),))
        return self._pair.child(step, self._old.member(old_name), self._new.member(new_name))

    def _only_in(self, ours: Variant, theirs: Variant) -> list[str]:
        """The fields that only our side declares, and that a value can really have."""
        names = [name for name in ours.fields if name not in theirs.fields]
        return [name for name in names if self._solver.find([*ours.roots, having(name)]) is not NO_VALUE]

    def _rename_candidates(self) -> Both[dict[str, FieldTraits]]:
        if not self._removed or not self._added:
            return Both({}, {})
        # A field that another variant of the family has on the other side came from there, or went there.
        family = self._pair.family or Both((), ())
        gone = [name for name in self._removed if not _is_declared_in(family.new, name)]
        gone = [name for name in gone if self._has_a_namesake(name) or not self._moves.destination(name)]
        come = [name for name in self._added if not _is_declared_in(family.old, name)]
        return Both(traits_of(self._old, gone), traits_of(self._new, come))

    def _has_a_namesake(self, name: str) -> bool:
        return bare_name(name) in map(bare_name, self._added)

    def _find_unsent(self) -> set[str]:
        """Callers send only declared fields, unless the object is free-form or a map: then any name may be in use."""
        is_free_form = not self._old.fields and self._pair.place.parent is not None
        if not self._pair.is_input or is_free_form:
            return set()
        fresh = self._new.listed.keys() - mentioned_names(self._old)
        return {name for name in fresh if _is_untyped(self._old.member(name))}

    def _has_moved(self, name: str) -> bool:
        """Whether, for every old value with the field, a new condition or variant that declares it applies."""
        homes = [*self._conditions_that_declare(name), *self._successors_that_declare(name)]
        if not homes:
            return False
        homeless = [self._old.node, having(name), *(home.negated() for home in homes)]
        return self._solver.find(homeless) is NO_VALUE

    def _conditions_that_declare(self, name: str) -> Iterator[Node]:
        for part in self._new.parts:
            if "if" in part.rules and _is_declared_in(tuple(variants([part.rules["then"]])), name):
                yield part.rules["if"]

    def _successors_that_declare(self, name: str) -> Iterator[Node]:
        """For each such variant, the values that it would take."""
        for successor in self._pair.successors:
            if name not in successor.fields:
                continue
            tags = {tag: one_of_values(values.values()) for tag, values in successor.tags.items() if tag != name}
            chosen = Node({"required": tuple(successor.required), "properties": tags})
            yield all_of([chosen, lacking(self._dropped_by(successor))])

    def _dropped_by(self, successor: Variant) -> list[str]:
        """The old fields that live on in other variants. A call with one of them cannot move here and keep it.

        That holds for an open successor too: the server may prefer the variant that declares the field.
        """
        if not self._pair.is_input:
            return []
        everyone = (self._new, *self._pair.successors)
        living = [name for name in self._old.fields if _is_declared_in(everyone, name)]
        return [name for name in living if name not in successor.fields]

    def _difference(
        self, aspect: str, name: str, values: Any, constraints: Both[Node], description: Sentence, **details: Any
    ) -> Difference:
        return Difference(self._pair, aspect, values, constraints, description, ("properties", name), **details)

    def _the_field(self, name: str, noun: str = "field") -> Sentence:
        return named_field(self._pair.label_of_field(name), noun)

    def _said_as_removed(self, name: str) -> Sentence:
        if home := self._moves.destination(name):
            return say("{} {} moved to {}.", self._the_field(name), WAS, home)
        if homes := self._moves.destinations_within(name):
            return say("{} {} removed. What it held moved to {}.", self._the_field(name), WAS, listing(homes))
        return say("{} {} removed.", self._the_field(name), WAS)

    def _removal(self, name: str) -> Difference:
        showing = anything()
        if self._pair.is_input:
            showing = having(name)
        return self._difference(
            "removed",
            name,
            ["removed"],
            Both(_field(self._old, name), _value(self._new, name)),
            self._said_as_removed(name),
            showing=showing,
            certainty="breaks",
            repair=Repair(name),
            was_deprecated=announces_deprecation(self._old.fields[name]),
        )

    def _rename(self, rename: FieldRename) -> Difference:
        old, new = rename.from_, rename.to
        is_sure = is_sure_field_rename(rename, self._traits.old, self._traits.new)
        if is_sure:
            advice = say("Accept both names for a while, or have callers send {} instead of {}.", new, old)
            repair = Repair(old, new_name=new)
        else:
            advice = say("Keep accepting {} for a while. Move callers to {} only if it means the same.", old, new)
            repair = Repair(old)
        showing = having(new)
        if self._pair.is_input:
            showing = having(old)
        after = all_of([_value(self._new, old), _presence(self._new, new)])
        return self._difference(
            "renamed",
            old,
            ["renamed", new],
            Both(_field(self._old, old), after),
            say(f"{{}} {{}} renamed to {{}} ({rename.confidence:.0%} confidence).", self._the_field(old), WAS, new),
            showing=showing,
            advice=advice,
            certainty="breaks",
            repair=repair,
            is_automated=is_sure,
            confidence=rename.confidence,
            renamed_to=new,
            was_deprecated=announces_deprecation(self._old.fields[old]),
        )

    def _addition(self, name: str) -> Difference:
        constraints = Both(_field(self._old, name), _field(self._new, name))
        added = say("{} {} added.", self._the_field(name), WAS)
        if not self._pair.is_input:
            return self._difference("added", name, ["added"], constraints, added, certainty="reported")
        if name not in self._new.required:
            added = say("{} {} added.", self._the_field(name, "optional field"), WAS)
        elif name not in self._old.required:
            return self._required_addition(name)
        values = ["added"]
        if name not in self.unsent:
            values.append(fingerprint(all_of(self._new.member(name))))
        return self._difference(
            "added",
            name,
            values,
            constraints,
            say("{} is now declared, which limits what it may hold.", self._the_field(name)),
            advice=say("Let the field take what callers could already send under this name."),
            certainty="reported",
            safe_description=added,
        )

    def _required_addition(self, name: str) -> Difference:
        field = self._the_field(name, "required field")
        has_default = _has_default(self._new, name)
        if has_default:
            aspect, description = "added with default", say("{} {} added, with a default.", field, WAS)
        else:
            aspect, description = "added required", say("{} {} added.", field, WAS)
        return self._difference(
            aspect,
            name,
            ["added"],
            Both(anything(), _presence(self._new, name)),
            description,
            certainty="reported",
            safe_description=say("{} {} added.", self._the_field(name), WAS),
            repair=Repair(name, fill_from=self._new.member(name)),
            is_automated=has_default,
        )

    def _ruling_out(self, name: str) -> Difference:
        constraints = Both(_value(self._old, name), _value(self._new, name))
        description = say("{} is now ruled out.", self._the_field(name))
        return self._difference("constraint", name, ["ruled out"], constraints, description, certainty="quiet")

    def _requirement(self, old: str, new: str) -> Iterator[Difference]:
        was_required = old in self._old.required
        is_required = new in self._new.required
        values = [was_required, is_required]
        constraints = Both(_presence(self._old, old), _presence(self._new, new))
        field = self._the_field(new)
        if is_required and not was_required:
            description = say("{} {} required.", field, BECAME)
            repair = Repair(new, fill_from=self._new.member(new))
            yield self._difference("required", old, values, constraints, description, repair=repair)
        elif was_required and not is_required:
            if self._is_filled_by_default(old, new):
                description = say("{} gained a default, and is no longer listed as required.", field)
                yield self._difference("gained default", old, values, constraints, description, certainty="excused")
            else:
                yield self._difference("required", old, values, constraints, say("{} {} optional.", field, BECAME))

    def _is_filled_by_default(self, old: str, new: str) -> bool:
        """Whether a result's field left `required` because of its default. pydantic still sends such a field."""
        if self._pair.is_input or not _has_default(self._new, new):
            return False
        # A union's tag may have had its default all along, and been required by a discriminator.
        is_tag = len(self._new.tags.get(new, ())) == 1
        return is_tag or not _has_default(self._old, old)


def _is_declared_in(options: tuple[Variant, ...], name: str) -> bool:
    return any(name in option.fields for option in options)


def _is_tag_of(family: list[Variant], name: str) -> bool:
    return all(name in variant.fields for variant in family) and any(name in variant.tags for variant in family)


def _in_any(family: tuple[Variant, ...], name: str) -> Node:
    """The values that the field can have in any of the variants."""
    return any_of(all_of(variant.member(name)) for variant in family)


def _has_default(variant: Variant, name: str) -> bool:
    return "default" in notes_of(variant.member(name))


def _is_untyped(schemas: tuple[Node, ...]) -> bool:
    return all(is_anything(schema) or is_nothing(schema) for schema in schemas)


def _step(name: str) -> Step:
    return Step(("properties", name), f".{name}", name, partial(having, name))


def _presence(variant: Variant, name: str) -> Node:
    """Requires the member if the variant does."""
    if name in variant.required:
        return Node({"required": (name,)})
    return anything()


def _value(variant: Variant, name: str) -> Node:
    """What the variant asks of the member where it is present."""
    return Node({"properties": {name: all_of(variant.member(name))}})


def _field(variant: Variant, name: str) -> Node:
    """All that the variant asks of the member."""
    return all_of([_presence(variant, name), _value(variant, name)])
