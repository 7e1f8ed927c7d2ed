"""Differences in the declared fields of an object."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from driftgate.compare.renames import FieldRename, FieldTraits, pair_fields
from driftgate.compare.schemas.absences import mentioned_names
from driftgate.compare.schemas.notes import merged_notes, speaking_parts
from driftgate.compare.schemas.places import Both, Difference, Pair, Place, Step
from driftgate.schema.equivalence import fingerprint
from driftgate.schema.node import Node, all_of, any_of, anything, having, is_anything, is_nothing, one_of_values
from driftgate.schema.solver import NO_VALUE, Found, Solver
from driftgate.schema.variants import Variant, variants
from driftgate.text import Sentence, say


def field_traits(schemas: tuple[Node, ...]) -> FieldTraits:
    options = variants(schemas)
    description = merged_notes(speaking_parts(schemas, options)).get("description")
    return FieldTraits(
        kinds=frozenset().union(*(option.kinds for option in options)),
        description=description if isinstance(description, str) else "",
        enum=frozenset(key for option in options for key in option.enum or ()),
        patterns=frozenset(pattern for option in options for pattern in option.values("pattern")),
    )


def find_renames(
    old: Variant, new: Variant, removed: list[str], added: list[str], threshold: float
) -> list[FieldRename]:
    if not removed or not added:
        return []
    before = {name: field_traits(old.fields[name]) for name in removed}
    return pair_fields(before, {name: field_traits(new.fields[name]) for name in added}, threshold)


class FieldComparison:
    def __init__(self, pair: Pair, solver: Solver, rename_threshold: float) -> None:
        self._pair = pair
        self._old, self._new = old, new = pair.variants
        self._solver = solver
        self._is_input = pair.place.direction.is_input
        gone = [name for name in old.fields if name not in new.fields and self._can_be_sent(old, name)]
        self._removed = [name for name in gone if not self._has_moved(name)]
        self._added = [name for name in new.fields if name not in old.fields and self._can_be_sent(new, name)]
        # A field that another variant of the family has on the other side came from there, or went there.
        family = pair.family or Both((), ())
        gone = [name for name in self._removed if all(name not in variant.fields for variant in family.new)]
        come = [name for name in self._added if all(name not in variant.fields for variant in family.old)]
        self._renames = find_renames(old, new, gone, come, rename_threshold)
        self.unsent = self._find_unsent()

    def differences(self) -> Iterator[Difference]:
        renamed = {name for rename in self._renames for name in (rename.from_, rename.to)}
        yield from map(self._rename, self._renames)
        yield from (self._removal(name) for name in self._removed if name not in renamed)
        yield from (self._addition(name) for name in self._added if name not in renamed)
        yield from map(self._ruling_out, sorted(self._new.listed.keys() - self._old.listed.keys() - {*self._added}))
        accounted = {*self._removed, *self._added}
        for name in {**self._old.required, **self._new.required}:
            if name not in accounted:
                yield from self._requirement(name, name)
        for rename in self._renames:
            yield from self._requirement(rename.from_, rename.to)

    def places(self) -> Iterator[Place]:
        names = [(name, name) for name in sorted(self._old.fields) if name in self._new.fields]
        for old, new in names + [(rename.from_, rename.to) for rename in self._renames]:
            step = _step(old)._replace(label=f".{new}", is_renamed=old != new)
            schemas = Both(self._old.member(old), self._new.member(new))
            if (family := self._pair.family) and _is_tag_of([*family.old, *family.new], old):
                # The tag's values were shared out among the family, and none of them is lost to this one.
                schemas = Both(*((any_of(all_of(variant.member(old)) for variant in side),) for side in family))
            yield self._pair.child(step, *schemas)

    def _can_be_sent(self, variant: Variant, name: str) -> bool:
        return self._solver.find([*variant.roots, having(name)]) is not NO_VALUE

    def _find_unsent(self) -> set[str]:
        """Callers send only declared fields, unless the object is free-form or a map: then any name may be in use."""
        if not self._is_input or not (self._old.fields or self._pair.place.parent is None):
            return set()
        fresh = self._new.listed.keys() - mentioned_names(self._old)
        return {name for name in fresh if all(map(_is_untyped, self._old.member(name)))}

    def _has_moved(self, name: str) -> bool:
        """Whether, for every old value with the field, a new condition or variant that declares it applies."""
        homes = [
            guard.rules["if"]
            for guard in self._new.parts
            if "if" in guard.rules and any(name in option.fields for option in variants([guard.rules["then"]]))
        ]
        for successor in (successor for successor in self._pair.successors if name in successor.fields):
            tags = {tag: one_of_values(values.values()) for tag, values in successor.tags.items() if tag != name}
            homes.append(Node({"required": tuple(successor.required), "properties": tags}))
        homeless = [self._old.node, having(name), *(home.negated() for home in homes)]
        return bool(homes) and self._solver.find(homeless) is NO_VALUE

    def _difference(
        self, aspect: str, name: str, values: Any, constraints: Both[Node], description: Sentence, **details: Any
    ) -> Difference:
        return Difference(self._pair, aspect, values, constraints, description, ("properties", name), **details)

    def _label(self, name: str) -> str:
        return self._pair.label_of(_step(name))

    def _removal(self, name: str) -> Difference:
        return self._difference(
            "removed",
            name,
            ["removed"],
            Both(_field(self._old, name), _field(self._new, name, may_require=False)),
            say("The field {} was removed.", self._label(name)),
            showing=having(name) if self._is_input else anything(),
            certainty="breaks",
        )

    def _rename(self, rename: FieldRename) -> Difference:
        old, new = rename.from_, rename.to
        after = all_of([_field(self._new, old, may_require=False), _required(self._new, new)])
        return self._difference(
            "renamed",
            old,
            ["renamed", new],
            Both(_field(self._old, old), after),
            say(f"The field {{}} was renamed to {{}} ({rename.confidence:.0%} confidence).", self._label(old), new),
            showing=having(old) if self._is_input else having(new),
            advice=say("Accept both names for a while, or have callers send {} instead of {}.", new, old),
            certainty="breaks",
            confidence=rename.confidence,
            repair=lambda members: {new if name == old else name: value for name, value in members.items()},
            is_automated=True,
            renamed_to=new,
        )

    def _addition(self, name: str) -> Difference:
        label, schemas = self._label(name), self._new.member(name)
        constraints = Both(_field(self._old, name), _field(self._new, name))
        if not self._is_input:
            added = say("The field {} was added.", label)
            return self._difference("added", name, ["added"], constraints, added, certainty="reported")
        if name in self._new.required and name not in self._old.required:
            has_default = "default" in merged_notes(speaking_parts(schemas))
            return self._difference(
                "added with default" if has_default else "added required",
                name,
                ["added"],
                Both(anything(), _required(self._new, name)),
                say(f"The required field {{}} was added{', with a default' * has_default}.", label),
                certainty="reported",
                safe_description=say("The field {} was added.", label),
                repair=self._filling(name),
                is_automated=has_default,
            )
        return self._difference(
            "added",
            name,
            ["added"] if name in self.unsent else ["added", fingerprint(all_of(schemas))],
            constraints,
            say("The field {} is now declared, which limits what it may hold.", label),
            advice=say("Let the field take what callers could already send under this name."),
            certainty="reported",
            safe_description=say(f"The {'optional ' * (name not in self._new.required)}field {{}} was added.", label),
        )

    def _ruling_out(self, name: str) -> Difference:
        constraints = Both(_field(self._old, name, may_require=False), _field(self._new, name, may_require=False))
        description = say("The field {} is now ruled out.", self._label(name))
        return self._difference("constraint", name, ["ruled out"], constraints, description, certainty="quiet")

    def _requirement(self, old: str, new: str) -> Iterator[Difference]:
        was, now = old in self._old.required, new in self._new.required
        if was != now:
            constraints = Both(_required(self._old, old), _required(self._new, new))
            description = say(f"The field {{}} became {'required' if now else 'optional'}.", self._label(new))
            yield self._difference("required", old, [was, now], constraints, description, repair=self._filling(new))

    def _filling(self, name: str) -> Callable[[dict[str, Any]], dict[str, Any]]:
        def fill(members: dict[str, Any]) -> dict[str, Any]:
            example = self._solver.find(self._new.member(name))
            return {name: example.value} | members if isinstance(example, Found) else members

        return fill


def _is_tag_of(family: list[Variant], name: str) -> bool:
    return all(name in variant.fields for variant in family) and any(name in variant.tags for variant in family)


def _step(name: str) -> Step:
    return Step(("properties", name), f".{name}", name, partial(having, name))


def _required(variant: Variant, name: str) -> Node:
    return Node({"required": (name,)} if name in variant.required else {})


def _field(variant: Variant, name: str, *, may_require: bool = True) -> Node:
    """All that the variant asks of one member."""
    value = Node({"properties": {name: all_of(variant.member(name))}})
    return all_of([_required(variant, name), value]) if may_require else value


def _is_untyped(schema: Node) -> bool:
    return is_anything(schema) or is_nothing(schema)
