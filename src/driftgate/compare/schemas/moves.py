"""Finding where a field went, when it moved into an object, out of one, or from one to its neighbour."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from driftgate.compare.renames import bare_name
from driftgate.compare.schemas.places import Pair
from driftgate.schema.node import Node
from driftgate.schema.variants import variants

Keys = tuple[str, ...]


class Moves:
    """The moves of the fields of one object. A field has moved if just one new field nearby has its name."""

    def __init__(self, pair: Pair) -> None:
        self._pair = pair

    def destination(self, name: str) -> str | None:
        """How a sentence names the place that this removed field went to."""
        homes = self._arrivals.get(bare_name(name), set())
        return next(iter(homes)) if len(homes) == 1 else None

    def destinations_within(self, name: str) -> list[str]:
        """Where the fields of this removed object went."""
        homes = []
        for inner in sorted(inner_fields(self._pair.variants.old.fields[name])):
            homes += sorted(self._own_arrivals.get(bare_name(inner), ()))
            homes += sorted(self._own_arrivals.get(bare_name(name + inner), ()))
        return homes

    @cached_property
    def _own_arrivals(self) -> dict[str, set[str]]:
        """The object's new fields, by their bare names."""
        old, new = self._pair.variants
        return {bare_name(name): {self._pair.label_of_field(name)} for name in new.fields.keys() - old.fields.keys()}

    @cached_property
    def _arrivals(self) -> dict[str, set[str]]:
        """The new fields in this object's objects, and in and below the object that holds it, by their bare names."""
        arrivals: dict[str, set[str]] = {}
        place = self._pair.place
        found: list[tuple[Pair, Keys]] = [(self._pair, keys) for keys in _new_fields(self._pair) if len(keys) == 2]
        if place.parent and place.step and isinstance(place.step.part, str):
            found += [(place.parent, keys) for keys in _new_fields(place.parent) if keys[0] != place.step.part]
        for pair, keys in found:
            # `line_width` may have become `line.width`.
            for name in (keys[-1], "".join(keys)):
                arrivals.setdefault(bare_name(name), set()).add(pair.label_of_field(".".join(keys)))
        return arrivals


def inner_fields(schemas: Sequence[Node]) -> set[str]:
    """The fields that any variant of an object declares."""
    return {name for option in variants(schemas) for name in option.fields}


def _new_fields(pair: Pair) -> Iterator[Keys]:
    old, new = pair.variants
    for name, schemas in new.fields.items():
        if name not in old.fields:
            yield (name,)
        known = inner_fields(old.fields.get(name, ()))
        yield from ((name, inner) for inner in inner_fields(schemas) if inner not in known)
