"""Making up values that several schemas all accept. The same schemas give the same values on every machine."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from driftgate.compare.schemas.directions import INPUT, Both
from driftgate.compare.schemas.reading import as_enforced, read_side
from driftgate.observe.generated.words import Hints, Subject, numbers_for, strings_for
from driftgate.schema.budget import Budget, OutOfBudget
from driftgate.schema.evaluate import item_schemas, member_schemas
from driftgate.schema.node import Node, conjuncts, one_of_values
from driftgate.schema.solver import Found, Solver
from driftgate.schema.solver.answers import gather, gather_names
from driftgate.schema.values import ALL_KINDS, KINDS, NUMBERS, identity

# For all the arguments of one tool. Real tools need a few thousand.
_STEPS_PER_TOOL = 400_000
_MAX_DEPTH = 8
_MAX_FORMS = 6
_MAX_ITEMS = 20
_MAX_LENGTH = 2_000
# A larger bound stands for "no limit", and no caller goes there.
_MAX_BOUND = 10_000


class Reference(str):
    """Such as `${calls.add_note.id}`. Each server fills in a value from its own earlier result."""

    example: Any  # what it stood for on the base

    def __new__(cls, text: str, example: Any) -> "Reference":
        reference = super().__new__(cls, text)
        reference.example = example
        return reference


@dataclass(frozen=True)
class Place:
    """One place in the arguments, with every schema that applies there."""

    nodes: tuple[Node, ...]
    name: str = ""
    depth: int = 0


@dataclass(frozen=True)
class Form:
    """One way to fill a place: its schemas, with one variant of each union chosen."""

    place: Place
    parts: list[Node]

    @property
    def kind(self) -> str | None:
        kinds = ALL_KINDS.intersection(*gather(self.parts, "type"))
        if kinds == ALL_KINDS and gather(self.parts, "properties"):
            return "object"
        if kinds == ALL_KINDS and gather(self.parts, "items"):
            return "array"
        return next((kind for kind in KINDS if kind in kinds and kind != "null"), None)

    @property
    def required(self) -> list[str]:
        return gather_names(self.parts, "required")

    @property
    def fields(self) -> list[str]:
        return gather_names(self.parts, "properties")

    @property
    def item(self) -> Place:
        nodes = chain.from_iterable(item_schemas(part, 0) for part in self.parts)
        return Place(tuple(nodes), self.place.name, self.place.depth + 1)

    def member(self, name: str) -> Place:
        nodes = chain.from_iterable(member_schemas(part, name) for part in self.parts)
        return Place(tuple(nodes), name, self.place.depth + 1)

    def note(self, keyword: str) -> Any:
        return next((part.notes[keyword] for part in self.parts if part.notes.get(keyword) is not None), None)


def read_input(schema: Any) -> Node:
    """A tool's input schema, as its server enforces it."""
    return read_side(as_enforced(Both(schema, schema)).old, INPUT)


def forms_of(place: Place) -> list[Form]:
    """The forms that can hold something other than null."""
    forms = (Form(place, parts) for parts in islice(_chosen(conjuncts(place.nodes), frozenset()), _MAX_FORMS * 8))
    return list(islice((form for form in forms if form.kind is not None), _MAX_FORMS))


def _chosen(parts: list[Node], decided: frozenset[tuple[Node, str]]) -> Iterator[list[Node]]:
    unions = ((part, keyword) for part in parts for keyword in ("anyOf", "oneOf") if keyword in part.rules)
    union = next((union for union in unions if union not in decided), None)
    if union is None or len(decided) >= _MAX_DEPTH:
        yield parts
        return
    part, keyword = union
    for variant in part.rules[keyword]:
        yield from _chosen(conjuncts([*parts, variant]), decided | {union})


class Sampler:
    """Prefers what a person would send, and asks the solver where none of that fits.

    Any method raises `OutOfBudget` once the tool's steps are spent.
    """

    def __init__(self, subject: Subject, given: Mapping[str, Any] = {}) -> None:
        """`given` holds the values to try first, by the name of the field."""
        self._subject = subject
        self._given = given
        self._solver = Solver(Budget(_STEPS_PER_TOOL))

    def fits(self, place: Place, value: Any) -> bool:
        """A constraint that cannot be read is left to the server."""
        return self._solver.evaluator.accept_all(place.nodes, _as_sent(value)) is not False

    def first(self, place: Place) -> Found | None:
        """The most plausible value. An object has only its required fields."""
        return next(map(Found, self.values(place)), None)

    def values(self, place: Place) -> Iterator[Any]:
        """Distinct values that fit, best first."""
        has_any = False
        for value in self._fitting(place, self._guesses(place)):
            has_any = True
            yield value
        if has_any or not isinstance(found := self._solver.find(place.nodes), Found):
            return
        yield found.value
        # A second one shows whether a field with a strict pattern has any effect.
        others = [*place.nodes, one_of_values([found.value, None]).negated()]
        if isinstance(found.value, str) and isinstance(other := self._solver.find(others), Found):
            yield other.value

    def of_form(self, form: Form) -> Iterator[Any]:
        return self._fitting(form.place, self._guesses_of_form(form))

    def bounds(self, form: Form) -> Iterator[Any]:
        """The smallest and largest values that the schema states."""
        return self._fitting(form.place, self._at_bounds(form))

    def _fitting(self, place: Place, values: Iterable[Any]) -> Iterator[Any]:
        seen = set()
        for value in values:
            if identity(value) not in seen and self.fits(place, value):
                seen.add(identity(value))
                yield value

    def _guesses(self, place: Place) -> Iterator[Any]:
        if place.name in self._given:
            yield self._given[place.name]
        if place.depth <= _MAX_DEPTH:
            for form in forms_of(place):
                yield from self._guesses_of_form(form)

    def _guesses_of_form(self, form: Form) -> Iterator[Any]:
        self._solver.budget.tick(len(form.parts) + 1)
        default = form.note("default")
        # A default is the likeliest value to work, and the least likely to show whether the field has any effect.
        if default is not None and (self._subject.style == "project" or form.kind == "string"):
            yield default
        if enums := gather(form.parts, "enum"):
            yield from (value for value in enums[0].values() if value is not None)
            return
        if isinstance(examples := form.note("examples"), list):
            yield from (example for example in examples if example is not None)
        yield from self._of_its_kind(form)
        if default is not None:
            yield default

    def _of_its_kind(self, form: Form) -> Iterator[Any]:
        if form.kind == "boolean":
            yield from (False, True)
        elif form.kind in NUMBERS:
            yield from numbers_for(self._hints(form))
            yield from _numbers_in_range(form)
        elif form.kind == "string":
            shortest = min(max(gather(form.parts, "minLength"), default=0), _MAX_LENGTH)
            yield from (text.ljust(shortest, "x") for text in strings_for(self._hints(form)))
        elif form.kind == "array":
            yield from self._lists(form, max(gather(form.parts, "minItems"), default=1) or 1)
        else:
            yield from self._objects(form)

    def _lists(self, form: Form, length: int) -> Iterator[list[Any]]:
        items = list(islice(self.values(form.item), 2)) if length <= _MAX_ITEMS else []
        for start in range(len(items)):
            yield [items[(start + index) % len(items)] for index in range(length)]

    def _objects(self, form: Form) -> Iterator[dict[str, Any]]:
        members = {}
        for name in form.required:
            if (found := self.first(form.member(name))) is None:
                return
            members[name] = found.value
        if form.place.depth and not members and not form.fields:
            # A map. An empty one would show nothing.
            for value in islice(self.values(form.member("name")), 2):
                yield {"name": value}
        yield members

    def _at_bounds(self, form: Form) -> Iterator[Any]:
        if form.kind in NUMBERS and not self._hints(form).is_a_wait:
            bounds = [*gather(form.parts, "minimum"), *gather(form.parts, "maximum")]
            bounds += [math.floor(bound) + 1 for bound in gather(form.parts, "exclusiveMinimum")]
            bounds += [math.ceil(bound) - 1 for bound in gather(form.parts, "exclusiveMaximum")]
            yield from (_plain(bound) for bound in bounds if abs(bound) <= _MAX_BOUND)
        if form.kind == "string" and (longest := min(gather(form.parts, "maxLength"), default=0)) <= _MAX_LENGTH:
            # Only free text can be stretched, and stay plausible.
            texts = (text for text in self.of_form(form) if isinstance(text, str))
            yield from (text.ljust(longest, "x") for text in islice(texts, 1) if text.startswith("sample"))
        if form.kind == "array" and (most := min(gather(form.parts, "maxItems"), default=0)):
            yield from islice(self._lists(form, most), 1)

    def _hints(self, form: Form) -> Hints:
        description = form.note("description")
        if not isinstance(description, str):
            description = self._subject.about(form.place.name)
        formats = [*gather(form.parts, "format"), form.note("format") or ""]
        return Hints(form.place.name, description, str(formats[0]), self._subject)


def required_arguments(subject: Subject, schema: Any) -> dict[str, Any] | None:
    """The least that a call needs, or `None` if nothing was found that the schema accepts."""
    try:
        found = Sampler(subject).first(Place((read_input(schema),)))
    except (OutOfBudget, RecursionError):
        return None
    return found and found.value


def _as_sent(value: Any) -> Any:
    if isinstance(value, Reference):
        return value.example
    if isinstance(value, list):
        items = [_as_sent(item) for item in value]
        return value if items == value else items
    if isinstance(value, dict):
        members = {name: _as_sent(member) for name, member in value.items()}
        return value if members == value else members
    return value


def _numbers_in_range(form: Form) -> Iterator[float]:
    lowest = max([*gather(form.parts, "minimum"), *gather(form.parts, "exclusiveMinimum")], default=0)
    step = min(gather(form.parts, "multipleOf"), default=1)
    if abs(lowest) < 1e15 and 1e-6 < step < 1e15:
        yield from (_plain((lowest // step + more) * step) for more in (1, 2, 0))


def _plain(number: float) -> float:
    """A whole number is sent without a fraction."""
    return int(number) if number == int(number) else float(number)
