"""The two ways to compare schemas: an input breaks when it narrows, and an output when it widens."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, TypeVar

from driftgate.compare.location import Location, ToolPart

T = TypeVar("T")
U = TypeVar("U")
Version = Literal["old", "new"]


class Both(NamedTuple, Generic[T]):
    """Something as it was, and as it is now."""

    old: T
    new: T

    def of(self, version: Version) -> T:
        if version == "old":
            return self.old
        return self.new

    def map(self, convert: Callable[[T], U]) -> "Both[U]":
        return Both(convert(self.old), convert(self.new))


@dataclass(frozen=True)
class RulePair:
    """The rule for a difference that breaks callers, and the rule for one that does not."""

    breaking: str = ""  # empty where such a difference never breaks
    safe: str = ""  # empty where it always does


@dataclass(frozen=True)
class Direction:
    """A change is safe when the consumer's schema accepts all that the producer's schema allows.

    Old callers produce the arguments that the new server consumes. For results it is the other way round.
    """

    side: ToolPart
    producer: Version
    consumer: Version
    whole: str  # how a sentence names the top of the schema
    rules: dict[str, RulePair]  # by the aspect of a difference

    @property
    def is_input(self) -> bool:
        return self.side == "inputSchema"

    @property
    def root(self) -> Location:
        """The top of the schema. The caller fills in the tool."""
        return Location("tools", None, self.side)


INPUT = Direction(
    side="inputSchema",
    producer="old",
    consumer="new",
    whole="the input",
    rules={
        "type": RulePair("type-narrowed", "type-widened"),
        "constraint": RulePair("constraint-tightened", "constraint-relaxed"),
        "required": RulePair("field-became-required", "field-became-optional"),
        "opened": RulePair("constraint-tightened", "object-opened"),
        "closed": RulePair(safe="object-closed"),
        "undeclared lost": RulePair("undeclared-fields-lost", "object-closed"),
        "removed": RulePair(breaking="field-removed"),
        "renamed": RulePair(breaking="field-renamed"),
        "added": RulePair("constraint-tightened", "optional-field-added"),
        "added required": RulePair("required-field-added", "optional-field-added"),
        "added with default": RulePair("required-field-added-with-default", "optional-field-added"),
    },
)
OUTPUT = Direction(
    side="outputSchema",
    producer="new",
    consumer="old",
    whole="the result",
    rules={
        "type": RulePair("output-type-widened", "output-type-narrowed"),
        "constraint": RulePair("output-constraint-relaxed", "output-constraint-tightened"),
        "required": RulePair("output-field-became-optional", "output-field-became-required"),
        "gained default": RulePair(safe="output-field-gained-default"),
        "opened": RulePair("output-constraint-relaxed", "output-openness-changed"),
        "closed": RulePair("output-constraint-relaxed", "output-openness-changed"),
        "removed": RulePair(breaking="output-field-removed"),
        "renamed": RulePair(breaking="output-field-renamed"),
        "added": RulePair("output-constraint-relaxed", "output-field-added"),
    },
)


def direction_of(side: ToolPart | None) -> Direction:
    if side == OUTPUT.side:
        return OUTPUT
    return INPUT
