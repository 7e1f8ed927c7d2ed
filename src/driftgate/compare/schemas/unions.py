"""Differences in which types and variants a place has at all."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from driftgate.compare.schemas.directions import Both
from driftgate.compare.schemas.pairing import closest, match_variants, merge_listed, name_variant, relatives, tag_of
from driftgate.compare.schemas.places import Difference, Pair
from driftgate.compare.wording import capitalised
from driftgate.schema.equivalence import Likeness, fingerprint
from driftgate.schema.node import Node, all_of, anything, nothing, of_kinds
from driftgate.schema.values import ALL_KINDS, NUMBERS, type_names
from driftgate.schema.variants import Variant
from driftgate.text import say

# Variants are paired only within one of these groups of kinds.
GROUPS = {
    "number": NUMBERS,
    "string": frozenset({"string"}),
    "boolean": frozenset({"boolean"}),
    "object": frozenset({"object"}),
    "array": frozenset({"array"}),
    "null": frozenset({"null"}),
}


@dataclass
class Pairing:
    pairs: list[Pair] = field(default_factory=list)  # to look into
    unpaired: list[Difference] = field(default_factory=list)  # one for each variant that has no counterpart


def kinds_of(options: list[Variant]) -> frozenset[str]:
    return frozenset().union(*(option.kinds for option in options))


def type_difference(pair: Pair, options: Both[list[Variant]]) -> Iterator[Difference]:
    kinds = options.map(kinds_of)
    if kinds.old == kinds.new or _has_unknown_type(options.old) or _has_unknown_type(options.new):
        return
    # From anything to a list of values, or back, is one change: that of the list.
    if ALL_KINDS in kinds and (_is_list_of_values(options.old) or _is_list_of_values(options.new)):
        return
    before, after = kinds.map(_type_words)
    yield Difference(
        replace(pair, kinds=ALL_KINDS),
        "type",
        [before, after],
        kinds.map(of_kinds),
        say("The type of {} changed from {} to {}.", pair.place.subject, before, after),
        advice=say("Keep accepting {}, and convert it in the server.", _type_words(_lost_kinds(kinds))),
    )


def _lost_kinds(kinds: Both[frozenset[str]]) -> frozenset[str]:
    lost = kinds.old - kinds.new
    if kinds.old == ALL_KINDS:
        return ALL_KINDS
    if "fraction" in lost:
        return lost | NUMBERS  # fractions have no type name of their own
    return lost


def _has_unknown_type(options: list[Variant]) -> bool:
    for option in options:
        for opaque in option.values("opaque"):
            if opaque.kinds == ALL_KINDS:
                return True
    return False


def _is_list_of_values(options: list[Variant]) -> bool:
    is_listed = all(option.enum is not None for option in options)
    return is_listed and bool(kinds_of(options) - {"null", "boolean"})


def _type_words(kinds: frozenset[str]) -> str:
    if kinds == ALL_KINDS:
        return "any"
    return " | ".join(type_names(kinds)) or "never"


def pair_up(outer: Pair, group: str, options: Both[list[Variant]], alike: Likeness) -> Pairing:
    options = options.map(merge_listed)
    matching = match_variants(options, alike)
    matches = list(dict.fromkeys([*matching.pairs, *relatives(matching)]))
    pairing = Pairing()
    for match in matches:
        pair = _pair_of(outer, match, options)
        pairing.pairs.append(replace(pair, successors=tuple(matching.added), family=_family(match, matches)))

    matched = {match.old for match in matches} | {match.new for match in matches}
    for old in options.old:
        if old in matched:
            continue
        removal = _variant_removed(outer, group, old, options)
        pairing.unpaired.append(removal)
        # Another variant may take the same values and yet lack a field.
        successor = closest(old, options.new, alike)
        if successor and (outer.is_input or _is_cut_down(old, successor)):
            looser = _pair_of(outer, Both(old, successor), options)
            pairing.pairs.append(replace(looser, successors=tuple(options.new), within=removal))
    for new in options.new:
        if new not in matched:
            pairing.unpaired.append(_variant_added(outer, group, new, options))
    return pairing


def _pair_of(outer: Pair, match: Both[Variant], options: Both[list[Variant]]) -> Pair:
    contexts = outer.contexts
    is_union = len(options.old) > 1 or len(options.new) > 1
    if is_union and (tag := tag_of(match.old) or tag_of(match.new)):
        contexts = (*contexts, say("where {}", tag))
    others = [option for option in options.new if option is not match.new]
    return replace(outer, variants=match, contexts=contexts, family=None, siblings=(*outer.siblings, *others))


def _family(match: Both[Variant], matches: list[Both[Variant]]) -> Both[tuple[Variant, ...]] | None:
    merged = tuple(other.old for other in matches if other.new is match.new)
    split = tuple(other.new for other in matches if other.old is match.old)
    if len(merged) == len(split) == 1:
        return None
    return Both(merged, split)


def _is_cut_down(old: Variant, new: Variant) -> bool:
    """Whether the new variant is the old one less some fields. Otherwise a result is just one kind fewer."""
    return bool(new.fields) and new.fields.keys() < old.fields.keys()


def _variant_removed(outer: Pair, group: str, variant: Variant, options: Both[list[Variant]]) -> Difference:
    """The variant is set against everything on the new side."""
    subject = outer.place.subject
    description = say("{} lost {}.", subject, name_variant(variant, group))
    if len(options.old) == 1:
        description = say(f"{{}} must now fit one of {len(options.new)} variants.", subject)
    pair = replace(outer, variants=Both(variant, outer.variants.new))
    constraints = Both(anything(), nothing())
    return Difference(pair, "constraint", ["lost", _identity(variant)], constraints, capitalised(description))


def _variant_added(outer: Pair, group: str, variant: Variant, options: Both[list[Variant]]) -> Difference:
    """The variant is set against everything on the old side."""
    subject = outer.place.subject
    description = say("{} gained {}.", subject, name_variant(variant, group))
    if len(options.new) == 1:
        description = say(f"{{}} need no longer fit one of {len(options.old)} variants.", subject)
    pair = replace(outer, variants=Both(outer.variants.old, variant))
    constraints = Both(nothing(), anything())
    return Difference(pair, "constraint", ["gained", _identity(variant)], constraints, capitalised(description))


def _identity(variant: Variant) -> str:
    return fingerprint(all_of(variant.branches or variant.parts))


def exclusivity_difference(pair: Pair, options: Both[list[Variant]], alike: Likeness) -> Iterator[Difference]:
    """`oneOf` rejects a value that two branches accept, so even a wider branch can narrow it."""
    constraints = options.map(_exclusivity)
    if alike(constraints.old, constraints.new):
        return
    description = say("Some values of {} now fit two variants, which oneOf rejects.", pair.place.subject)
    if not pair.is_input:
        description = say("Some values of {} may now fit two old variants, which oneOf ruled out.", pair.place.subject)
    yield Difference(
        replace(pair, kinds=ALL_KINDS),
        "constraint",
        ["oneOf", *constraints.map(fingerprint)],
        constraints,
        description,
        showing=_with_required_tags(pair, options.new),
        advice=say("Use anyOf in place of oneOf, or tell the variants apart with a constant field."),
        certainty="quiet",
    )


def _with_required_tags(pair: Pair, options: list[Variant]) -> Node:
    """A call with no tag fits several variants. Where the tag is now required, that is the change to report."""
    objects = [option for option in options if "object" in option.kinds]
    if not pair.is_input or not objects:
        return anything()
    tags = []
    for name in objects[0].tags:
        if all(name in option.tags and name in option.required for option in objects):
            tags.append(name)
    return Node({"required": tuple(tags)})


def _exclusivity(options: list[Variant]) -> Node:
    """The demand that a value fits at most one branch of each `oneOf`."""
    unions: dict[tuple[Node, ...], None] = {}
    for option in options:
        kept_whole = [union.rules.get("oneOf") for union in option.unexpanded]
        for part in option.own_parts:
            if "oneOf" in part.rules and part.rules["oneOf"] not in kept_whole:
                unions[part.rules["oneOf"]] = None
    return all_of(Node({"atMostOne": branches}) for branches in unions)
