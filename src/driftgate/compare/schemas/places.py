"""Where a walk over two schemas stands, and the differences that it finds there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from driftgate.compare.location import Location
from driftgate.compare.schemas.directions import Both, Direction
from driftgate.compare.subjects import named_field
from driftgate.schema.node import Node, anything
from driftgate.schema.variants import Variant
from driftgate.text import Sentence, say

Certainty = Literal[
    "judged",  # a break if a value shows it, and otherwise reported if it has any effect
    "breaks",  # a break even where every old value is still valid
    "excused",  # no break even where a value is rejected, because no real caller or server sends that value
    "reported",  # judged, and reported even where the same values are valid
    "quiet",  # follows from other changes, and is reported only as a break
]


@dataclass(frozen=True)
class Step:
    """The way from an object or an array down to one of its parts."""

    keys: tuple[str, ...]  # what it adds to a location, such as ("properties", "city")
    label: str  # what it adds to a name in a sentence, such as ".city"
    part: str | int | None  # the old name or the index of the part; `None` for any item or member
    embed: Callable[[Node], Node]  # from a schema for the part, the containers that have such a part
    is_renamed: bool = False


class Ancestor(NamedTuple):
    pair: "Pair"
    step: Step  # leads down from the pair


@dataclass(frozen=True, eq=False)
class Place:
    """One position in a value, with all that each schema asks of it."""

    schemas: Both[tuple[Node, ...]]
    location: Location
    label: str  # empty at the root
    direction: Direction
    parent: "Pair | None" = None
    step: Step | None = None

    @property
    def subject(self) -> Sentence:
        """How a sentence names the place."""
        if self.parent:
            return named_field(self.label)
        return say(self.direction.whole)

    def ancestors(self) -> Iterator[Ancestor]:
        """From the parent up to the root."""
        place = self
        while place.parent and place.step:
            yield Ancestor(place.parent, place.step)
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
    siblings: tuple[Variant, ...] = ()  # the other new variants, which may take a value that this one rejects

    @property
    def is_input(self) -> bool:
        return self.place.direction.is_input

    def child(self, step: Step, old: tuple[Node, ...], new: tuple[Node, ...]) -> Place:
        location = self.place.location.below(*step.keys)
        return Place(Both(old, new), location, self._label_with(step.label), self.place.direction, self, step)

    def label_of_field(self, name: str) -> str:
        return self._label_with(f".{name}")

    def _label_with(self, ending: str) -> str:
        if self.place.label:
            return self.place.label + ending
        if self.is_input:
            return ending.removeprefix(".")
        return "result" + ending


@dataclass(frozen=True)
class Repair:
    """How a caller mends an old object: it renames a field, fills one in, or (with neither) leaves one out."""

    name: str
    new_name: str | None = None
    fill_from: tuple[Node, ...] | None = None

    @property
    def is_omission(self) -> bool:
        return self.new_name is None and self.fill_from is None


@dataclass(frozen=True, eq=False)
class Difference:
    """One way in which a pair differs, as the constraint before and after. Whether it matters is judged later."""

    pair: Pair
    aspect: str  # a key of `Direction.rules`
    values: Any  # what changed from what to what, free of order and wording; it keys the finding's id
    constraints: Both[Node]
    description: Sentence
    below: tuple[str, ...] = ()  # the keys from the pair's place down to the field that differs
    showing: Node = field(default_factory=anything)  # what a witness must have to be about this difference
    advice: Sentence | None = None
    certainty: Certainty = "judged"
    safe_description: Sentence | None = None  # used in place of `description` where it turns out safe
    repair: Repair | None = None
    is_automated: bool = False
    confidence: float | None = None  # of a rename
    renamed_to: str | None = None
    was_deprecated: bool = False
    id_rule: str | None = None  # the rule that keys the id, where acceptances were made under another one

    @property
    def location(self) -> Location:
        return self.pair.place.location.below(*self.below)

    @property
    def is_below_a_rename(self) -> bool:
        """If so, no one value reaches the difference on both sides."""
        return any(step.is_renamed for _, step in self.pair.place.ancestors())
