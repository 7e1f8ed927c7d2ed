"""Matching the variants of an old union with those of a new one."""

from collections.abc import Hashable, Iterator, Set
from functools import lru_cache
from itertools import combinations, islice, product
from typing import NamedTuple

from driftgate.schema.equivalence import Likeness
from driftgate.schema.node import NAMED, UNORDERED, Node, any_of, children
from driftgate.schema.variants import Variant, whole
from driftgate.text import Sentence, listing, literal, say

_OUTLINE_PARTS = 200


class Matching(NamedTuple):
    pairs: list[tuple[Variant, Variant]]
    removed: list[Variant]
    added: list[Variant]


def match_variants(old: list[Variant], new: list[Variant], alike: Likeness) -> Matching:
    if len(old) == len(new) == 1:
        return Matching([(old[0], new[0])], [], [])
    ranked = sorted(
        ((_affinity(before, after, alike), before, after) for before in old for after in new),
        key=lambda entry: -entry[0],
    )
    pairs = []
    unpaired = {*old, *new}
    for affinity, before, after in ranked:
        is_last = len(unpaired) == 2
        if before in unpaired and after in unpaired and (affinity > 0 or (affinity == 0 and is_last)):
            pairs.append((before, after))
            unpaired -= {before, after}
    pairs.sort(key=lambda pair: old.index(pair[0]))
    return Matching(pairs, [v for v in old if v in unpaired], [v for v in new if v in unpaired])


def closest(variant: Variant, others: list[Variant], alike: Likeness) -> Variant | None:
    """The other variant that is most like this one, unless their tags tell them all apart."""
    compatible = [other for other in others if not tags_conflict(variant, other)]
    return max(compatible, key=lambda other: _affinity(variant, other, alike), default=None)


def tags_conflict(left: Variant, right: Variant) -> bool:
    return any(name in right.tags and not right.tags[name].keys() & values for name, values in left.tags.items())


def relatives(matching: Matching) -> Iterator[tuple[Variant, Variant]]:
    """Further pairs, where some values of an old variant's tag now belong to another variant than its match."""
    old, new = (
        [*(pair[0] for pair in matching.pairs), *matching.removed],
        [*(pair[1] for pair in matching.pairs), *matching.added],
    )
    matches = dict(matching.pairs)
    for name in sorted(_discriminators(old) | _discriminators(new)):
        for before, after in product(old, new):
            shared = _shared_values(before, after, name)
            kept = _shared_values(after, matches[before], name) if shared and before in matches else set()
            if not shared <= kept and matches.get(before) is not after and not tags_conflict(before, after):
                yield before, after


def _discriminators(union: list[Variant]) -> set[str]:
    """The fields whose values tell some variants apart."""
    values: dict[str, set[frozenset[Hashable]]] = {}
    for variant in union:
        for name, enum in variant.tags.items():
            values.setdefault(name, set()).add(frozenset(enum))
    return {name for name, sets in values.items() if any(a.isdisjoint(b) for a, b in combinations(sets, 2))}


def _shared_values(left: Variant, right: Variant, name: str) -> set[Hashable]:
    """The listed values that the field can have in both. A field with no list can have any."""
    lists = [set(variant.tags[name]) for variant in (left, right) if name in variant.tags]
    return set.intersection(*lists) if lists and name in left.fields and name in right.fields else set()


def _shares_tag(left: Variant, right: Variant) -> bool:
    """Whether a field that one of them fixes to a single value can have that value in the other."""
    return any(
        1 in (len(values), len(right.tags[name])) and right.tags[name].keys() & values
        for name, values in left.tags.items()
        if name in right.tags
    )


def merge_listed(variants: list[Variant]) -> list[Variant]:
    """A union of constants is one enum."""
    listed = [variant for variant in variants if variant.enum is not None]
    if len(listed) < 2:
        return variants
    enum = Node({"enum": {key: value for variant in listed for key, value in (variant.enum or {}).items()}})
    merged = Variant((any_of(variant.node for variant in listed),), (enum,))
    return [merged, *(variant for variant in variants if variant.enum is None)]


def tag_of(variant: Variant) -> Sentence | None:
    """How a person would tell the variant from the others: kind is "cat"."""
    fixed = [(name, values) for name, values in variant.tags.items() if len(values) == 1]
    fixed.sort(key=lambda tag: (tag[0] not in variant.required, tag[0]))
    return say("{} is {}", fixed[0][0], literal(next(iter(fixed[0][1].values())), 40)) if fixed else None


def name_variant(variant: Variant, kind: str) -> Sentence:
    if tag := tag_of(variant):
        return say("the variant where {}", tag)
    if variant.required:
        return say("the variant that requires {}", listing(list(variant.required)))
    if variant.fields:
        return say("the variant with {}", listing(list(variant.fields)))
    if variant.enum is not None:
        return say("the variant {}", listing([literal(value, 40) for value in variant.enum.values()]))
    marks = variant.values("format") + variant.values("pattern")
    return say(f"the {kind} variant {{}}", literal(marks[0])) if marks else say(f"one {kind} variant")


def _affinity(old: Variant, new: Variant, alike: Likeness) -> float:
    """Negative when the two cannot be the same variant, and zero when nothing suggests that they are."""
    if tags_conflict(old, new):
        return -1
    if len(old.branches) == len(new.branches) > 0 and all(map(alike, old.branches, new.branches)):
        return 100
    fields, required = _share(set(old.fields), set(new.fields)), _share(set(old.required), set(new.required))
    inside = _share(_outline(old), _outline(new))
    likeness = 4 * fields + 2 * required + 3 * inside + _share(_keywords(old), _keywords(new))
    return 10 * _shares_tag(old, new) + (likeness / 4 if _types_clash(old, new) else likeness)


def _types_clash(old: Variant, new: Variant) -> bool:
    """Whether no value can be both, for the type of a field that both require."""
    shared = [name for name in old.required if name in new.required and name in old.fields and name in new.fields]
    return any(whole(old.fields[name]).kinds.isdisjoint(whole(new.fields[name]).kinds) for name in shared)


def _share(left: Set[str], right: Set[str]) -> float:
    return len(left & right) / len(left | right) if left or right else 0


def _keywords(variant: Variant) -> set[str]:
    """The constraints that set a scalar or an array apart, by name and by value."""
    found = {"enum"} if variant.enum is not None else set()
    for part in variant.parts:
        for keyword, value in part.rules.items():
            if isinstance(value, str | int | float):
                found |= {keyword, f"{keyword}={value}"}
    return found


@lru_cache(maxsize=1024)
def _outline(variant: Variant) -> frozenset[str]:
    """The fields, types and constants near the top of what the variant holds, each with its path."""
    marks: set[str] = set()
    pending = [("", part) for part in variant.parts]
    for path, node in islice(pending, _OUTLINE_PARTS):
        if path:
            marks.update([path, *(f"{path}:{value}" for key in ("type", "enum") for value in node.rules.get(key, ()))])
        for keyword, key, child in children(node):
            if keyword not in ("not", "if", "then") and (path or keyword not in UNORDERED):
                pending.append(
                    (path if keyword in UNORDERED else f"{path}.{key if keyword in NAMED else keyword}", child)
                )
    return frozenset(marks)
