"""Differences in which types and variants a place has at all."""

from collections.abc import Iterator
from dataclasses import replace

from driftgate.compare.schemas.pairing import closest, match_variants, merge_listed, name_variant, relatives, tag_of
from driftgate.compare.schemas.places import Both, Difference, Pair
from driftgate.compare.wording import capitalised
from driftgate.schema.equivalence import Likeness, fingerprint
from driftgate.schema.node import Node, all_of, anything, nothing, of_kinds
from driftgate.schema.values import ALL_KINDS, NUMBERS, type_names
from driftgate.schema.variants import Variant
from driftgate.text import say

GROUPS = {
    "number": NUMBERS,
    **{kind: frozenset({kind}) for kind in ("string", "boolean", "object", "array", "null")},
}


def type_difference(pair: Pair, options: Both[list[Variant]]) -> Iterator[Difference]:
    old, new = (frozenset(kind for option in side for kind in option.kinds) for side in options)
    is_readable = all(kinds != ALL_KINDS for side in options for v in side for kinds, _ in v.values("opaque"))
    # From anything to a list of values, or back, is one change: that of the list.
    is_about_a_list = ALL_KINDS in (old, new) and any(
        all(v.enum is not None for v in side) and any(v.kinds - {"null", "boolean"} for v in side) for side in options
    )
    if old != new and is_readable and not is_about_a_list:
        before, after = _type_words(old), _type_words(new)
        description = say("The type of {} changed from {} to {}.", pair.place.subject, before, after)
        advice = say("Keep accepting {}, and convert it in the server.", before)
        constraints = Both(of_kinds(old), of_kinds(new))
        yield Difference(
            replace(pair, kinds=ALL_KINDS), "type", [before, after], constraints, description, advice=advice
        )


def pair_up(outer: Pair, group: str, options: Both[list[Variant]], alike: Likeness) -> Iterator[Pair | Difference]:
    """The pairs to look into, and a difference for each variant that has no counterpart."""
    old, new = options = Both(*map(merge_listed, options))
    matching = match_variants(old, new, alike)
    pairs = list(dict.fromkeys([*matching.pairs, *relatives(matching)]))
    paired_up = {variant for pair in pairs for variant in pair}
    looser = []
    for before in (variant for variant in old if variant not in paired_up):
        yield (removal := _variant_difference(outer, group, before, options))
        # Another variant may take the same values and yet lack a field. A result may just be one kind fewer.
        successor = closest(before, new, alike)
        if successor and (outer.place.direction.is_input or set() < successor.fields.keys() < before.fields.keys()):
            looser.append((before, successor, removal))
    yield from (_variant_difference(outer, group, after, options) for after in new if after not in paired_up)

    def paired(before: Variant, after: Variant, successors: list[Variant]) -> Pair:
        tag = (tag_of(before) or tag_of(after)) if len(old) > 1 or len(new) > 1 else None
        contexts = (*outer.contexts, say("where {}", tag)) if tag else outer.contexts
        return replace(
            outer, variants=Both(before, after), contexts=contexts, successors=tuple(successors), family=None
        )

    for before, after in pairs:
        family = Both(tuple(a for a, b in pairs if b is after), tuple(b for a, b in pairs if a is before))
        yield replace(paired(before, after, matching.added), family=family if sum(map(len, family)) > 2 else None)
    yield from (replace(paired(before, successor, new), within=removal) for before, successor, removal in looser)


def _variant_difference(outer: Pair, group: str, variant: Variant, options: Both[list[Variant]]) -> Difference:
    """A variant with no counterpart, set against everything on the other side."""
    old, new = outer.variants
    was_removed = variant in options.old
    pair = replace(outer, variants=Both(variant, new) if was_removed else Both(old, variant))
    constraints = Both(anything(), nothing()) if was_removed else Both(nothing(), anything())
    verb = "lost" if was_removed else "gained"
    description = capitalised(say(f"{{}} {verb} {{}}.", outer.place.subject, name_variant(variant, group)))
    if len(options[not was_removed]) == 1:
        words = f"{'must now' if was_removed else 'need no longer'} fit one of {len(options[was_removed])} variants"
        description = capitalised(say(f"{{}} {words}.", outer.place.subject))
    identity = fingerprint(all_of(variant.branches or variant.parts))
    return Difference(pair, "constraint", [verb, identity], constraints, description)


def exclusivity(pair: Pair, options: Both[list[Variant]], alike: Likeness) -> Iterator[Difference]:
    """`oneOf` rejects a value that two branches accept, so even a wider branch can narrow it."""
    old, new = (
        list(dict.fromkeys(part.rules["oneOf"] for v in side for part in v.own_parts if "oneOf" in part.rules))
        for side in options
    )
    constraints = Both(*(all_of(Node({"atMostOne": branches}) for branches in side) for side in (old, new)))
    if not alike(*constraints):
        description = say("Which values of {} fit two variants changed, and oneOf rejects those.", pair.place.subject)
        advice = say("Use anyOf in place of oneOf, or tell the variants apart with a constant field.")
        values = ["oneOf", *map(fingerprint, constraints)]
        anywhere = replace(pair, kinds=ALL_KINDS)
        yield Difference(anywhere, "constraint", values, constraints, description, advice=advice, certainty="quiet")


def _type_words(kinds: frozenset[str]) -> str:
    return "any" if kinds == ALL_KINDS else " | ".join(type_names(kinds)) or "never"
