"""Differences in which types and variants a place has at all."""

from collections.abc import Iterator
from dataclasses import replace

from driftgate.compare.schemas.pairing import name_variant, tag_of
from driftgate.compare.schemas.places import Both, Difference, Pair
from driftgate.compare.wording import capitalised
from driftgate.schema.equivalence import Likeness, fingerprint
from driftgate.schema.node import Node, all_of, anything, nothing, of_kinds
from driftgate.schema.values import ALL_KINDS, NUMBERS, type_names
from driftgate.schema.variants import Variant, whole
from driftgate.text import Sentence, listing, say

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


def variant_difference(outer: Pair, group: str, variant: Variant, options: Both[list[Variant]]) -> Difference:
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
        description = say("The values of {} that fit several variants, and so none, changed.", pair.place.subject)
        advice = say("Use anyOf in place of oneOf, or tell the variants apart with a constant field.")
        values = ["oneOf", *map(fingerprint, constraints)]
        yield Difference(replace(pair, kinds=ALL_KINDS), "constraint", values, constraints, description, advice=advice)


def condition_words(condition: Node) -> Sentence:
    is_negated = condition.rules.keys() == {"not"}
    test = whole([condition.rules["not"] if is_negated else condition])
    present = say(f"{{}} {'is' if len(test.required) == 1 else 'are'} present", listing(list(test.required)))
    words = tag_of(test) or (present if test.required and not test.fields else say("its condition holds"))
    return say("unless {}" if is_negated else "when {}", words)


def _type_words(kinds: frozenset[str]) -> str:
    return "any" if kinds == ALL_KINDS else " | ".join(type_names(kinds)) or "never"
