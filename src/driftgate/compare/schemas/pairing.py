"""Matching the variants of an old union with those of a new one, and naming them."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import combinations, product

from driftgate.compare.schemas.affinity import affinity, tags_conflict
from driftgate.compare.schemas.directions import Both
from driftgate.schema.equivalence import Likeness
from driftgate.schema.node import Node, any_of
from driftgate.schema.variants import Enum, Variant
from driftgate.text import Sentence, listing, literal, say


@dataclass(frozen=True)
class Matching:
    pairs: list[Both[Variant]]
    removed: list[Variant]
    added: list[Variant]


def match_variants(options: Both[list[Variant]], alike: Likeness) -> Matching:
    """Pair one to one, the most alike first."""
    candidates = [Both(old, new) for old, new in product(options.old, options.new)]
    if len(candidates) == 1:
        return Matching(candidates, [], [])
    scores = {candidate: affinity(candidate.old, candidate.new, alike) for candidate in candidates}
    candidates.sort(key=lambda candidate: -scores[candidate])
    pairs = []
    unpaired = {*options.old, *options.new}
    for candidate in candidates:
        if not unpaired.issuperset(candidate):
            continue
        # The last two are paired even with nothing in common, unless their tags forbid it.
        are_last = len(unpaired) == 2
        if scores[candidate] > 0 or (scores[candidate] == 0 and are_last):
            pairs.append(candidate)
            unpaired.difference_update(candidate)
    pairs.sort(key=lambda pair: options.old.index(pair.old))
    removed = [variant for variant in options.old if variant in unpaired]
    added = [variant for variant in options.new if variant in unpaired]
    return Matching(pairs, removed, added)


def closest(variant: Variant, others: list[Variant], alike: Likeness) -> Variant | None:
    """The other variant that is most like this one, unless their tags tell them all apart."""
    compatible = [other for other in others if not tags_conflict(variant, other)]
    return max(compatible, key=lambda other: affinity(variant, other, alike), default=None)


def relatives(matching: Matching) -> Iterator[Both[Variant]]:
    """Further pairs, where some values of an old variant's tag now belong to another variant than its match."""
    old_variants = [pair.old for pair in matching.pairs] + matching.removed
    new_variants = [pair.new for pair in matching.pairs] + matching.added
    matches = {pair.old: pair.new for pair in matching.pairs}
    for tag in sorted(_discriminators(old_variants) | _discriminators(new_variants)):
        for old, new in product(old_variants, new_variants):
            moved = _shared_values(old, new, tag)
            if not moved or matches.get(old) is new:
                continue
            if old in matches:
                moved -= _shared_values(new, matches[old], tag)
            if moved and not tags_conflict(old, new):
                yield Both(old, new)


def _discriminators(union: list[Variant]) -> set[str]:
    """The fields whose values tell some variants apart."""
    value_sets: dict[str, set[frozenset[Hashable]]] = {}
    for variant in union:
        for name, enum in variant.tags.items():
            value_sets.setdefault(name, set()).add(frozenset(enum))
    found = set()
    for name, sets in value_sets.items():
        if any(left.isdisjoint(right) for left, right in combinations(sets, 2)):
            found.add(name)
    return found


def _shared_values(left: Variant, right: Variant, name: str) -> set[Hashable]:
    """The listed values that the field can have in both. A field with no list can have any."""
    if name not in left.fields or name not in right.fields:
        return set()
    lists = [set(variant.tags[name]) for variant in (left, right) if name in variant.tags]
    if not lists:
        return set()
    return set.intersection(*lists)


def merge_listed(variants: list[Variant]) -> list[Variant]:
    """A union of constants is one enum."""
    listed = [variant for variant in variants if variant.enum is not None]
    if len(listed) < 2:
        return variants
    values: Enum = {}
    for variant in listed:
        values.update(variant.enum or {})
    union = any_of(variant.node for variant in listed)
    merged = Variant(roots=(union,), parts=(Node({"enum": values}),))
    return [merged, *(variant for variant in variants if variant.enum is None)]


def tag_of(variant: Variant) -> Sentence | None:
    """How a person would tell the variant from the others: kind is "cat"."""
    fixed = sorted(name for name, values in variant.tags.items() if len(values) == 1)
    if not fixed:
        return None
    required = [name for name in fixed if name in variant.required]
    name = (required or fixed)[0]
    (value,) = variant.tags[name].values()
    return say("{} is {}", name, literal(value, 40))


def name_variant(variant: Variant, kind: str) -> Sentence:
    if tag := tag_of(variant):
        return say("the variant where {}", tag)
    if variant.required:
        return say("the variant that requires {}", listing(list(variant.required)))
    if variant.fields:
        return say("the variant with {}", listing(list(variant.fields)))
    if variant.enum is not None:
        return say("the variant {}", listing([literal(value, 40) for value in variant.enum.values()]))
    if marks := variant.values("format") + variant.values("pattern"):
        return say(f"the {kind} variant {{}}", literal(marks[0]))
    if all(part.rules.keys() <= {"type", "allOf", "anyOf", "oneOf"} for part in variant.parts):
        return say(f"the variant that takes any {kind}")
    return say(f"one {kind} variant")
