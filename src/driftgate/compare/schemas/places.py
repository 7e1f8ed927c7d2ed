"""Where a walk over two schemas stands, and the differences that it finds there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from driftgate.compare.location import Location, Side
from driftgate.schema.node import Node, anything
from driftgate.schema.variants import Variant
from driftgate.text import Sentence, say

T = TypeVar("T")
# "breaks" needs no witness to be a break, "reported" is a change even where the same values are valid, and
# "quiet" follows from other changes and is only worth telling as a break.
Certainty = Literal["judged", "breaks", "reported", "quiet"]


class Both(NamedTuple, Generic[T]):
    old: T
    new: T


class Direction(NamedTuple):
    """Old callers produce the inputs that the new schema consumes. For outputs it is the other way round."""

    keyword: Side
    producer: Literal[0, 1]  # an index into `Both`
    whole: str
    rules: dict[str, tuple[str, str]]  # for each aspect, the rule when it breaks and the rule when it is safe

    @property
    def is_input(self) -> bool:
        return self.producer == 0

    @property
    def root(self) -> Location:
        """The top of the schema. The caller fills in the tool."""
        return Location("tools", None, self.keyword)


INPUT = Direction(
    "inputSchema",
    0,
    "the input",
    {
        "type": ("type-narrowed", "type-widened"),
        "constraint": ("constraint-tightened", "constraint-relaxed"),
        "required": ("field-became-required", "field-became-optional"),
        "openness": ("object-closed", "object-opened"),
        "removed": ("field-removed", ""),
        "renamed": ("field-renamed", ""),
        "added": ("constraint-tightened", "optional-field-added"),
        "added required": ("required-field-added", "optional-field-added"),
        "added with default": ("required-field-added-with-default", "optional-field-added"),
    },
)
OUTPUT = Direction(
    "outputSchema",
    1,
    "the result",
    {
        "type": ("output-type-widened", "output-type-narrowed"),
        "constraint": ("output-constraint-relaxed", "output-constraint-tightened"),
        "required": ("output-field-became-optional", "output-field-became-required"),
        "openness": ("output-constraint-relaxed", "output-openness-changed"),
        "removed": ("output-field-removed", ""),
        "renamed": ("output-field-renamed", ""),
        "added": ("output-constraint-relaxed", "output-field-added"),
    },
)


class Step(NamedTuple):
    """The way from a container down to one of its parts."""

    keys: tuple[str, ...]  # what it adds to a location
    label: str
    key: str | int | None  # `None` for any item or member
    embed: Callable[[Node], Node]  # from a schema for the part, the containers that have such a part
    is_renamed: bool = False


@dataclass(frozen=True, eq=False)
class Place:
    schemas: Both[tuple[Node, ...]]
    location: Location
    label: str  # empty at the root
    direction: Direction
    parent: "Pair | None" = None
    step: Step | None = None

    @property
    def subject(self) -> Sentence:
        return say("{}", self.label) if self.parent else say(self.direction.whole)

    def ancestors(self) -> Iterator[tuple["Pair", Step]]:
        """From the parent up to the root, each with the step that leads down from it."""
        place = self
        while place.parent and place.step:
            yield place.parent, place.step
            place = place.parent.place


@dataclass(frozen=True, eq=False)
class Pair:
    """An old and a new variant at a place that are taken to be the same one."""

    place: Place
    variants: Both[Variant]
    kinds: frozenset[str]
    contexts: tuple[Sentence, ...] = ()  # such as: where kind is "cat"
    # Set on a looser match, made to look inside another difference. Only the breaks of such a pair count, and
    # only if that difference is not itself one.
    within: "Difference | None" = None
    # Where a variant was split or several were merged: all the old and the new variants that took part.
    family: Both[tuple[Variant, ...]] | None = None
    successors: tuple[Variant, ...] = ()  # new variants with no counterpart, to which a field may have moved

    def child(self, step: Step, old: tuple[Node, ...], new: tuple[Node, ...]) -> Place:
        place = self.place
        return Place(Both(old, new), place.location.below(*step.keys), self.label_of(step), place.direction, self, step)

    def label_of(self, step: Step) -> str:
        start = self.place.label or ("" if self.place.direction.is_input else "result")
        return start + step.label if start else step.label.removeprefix(".")


@dataclass(frozen=True, eq=False)
class Difference:
    """One way in which a pair differs, as the constraint before and after. Whether it matters is judged later."""

    pair: Pair
    aspect: str
    values: Any  # what changed from what to what, free of order and wording
    constraints: Both[Node]
    description: Sentence
    below: tuple[str, ...] = ()  # the keys below the pair's place
    showing: Node = field(default_factory=anything)  # what a witness must have to be about this difference
    advice: Sentence | None = None
    certainty: Certainty = "judged"
    safe_description: Sentence | None = None
    confidence: float | None = None
    repair: Callable[[dict[str, Any]], dict[str, Any]] | None = None  # turns an old object into a new one
    is_automated: bool = False
    renamed_to: str | None = None

    @property
    def location(self) -> Location:
        return self.pair.place.location.below(*self.below)
