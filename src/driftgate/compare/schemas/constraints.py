"""Differences in the keywords that constrain a value as a whole."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from driftgate.compare.schemas.directions import Both
from driftgate.compare.schemas.generators import format_spelled_by, pattern_as_listed, stock_pattern
from driftgate.compare.schemas.limits import limit_differences
from driftgate.compare.schemas.places import Difference, Pair
from driftgate.compare.wording import capitalised, describe_edit
from driftgate.schema.equivalence import Likeness, fingerprint
from driftgate.schema.node import Node, all_of, anything, one_of_values
from driftgate.schema.values import NUMBERS, identity, kind_of
from driftgate.schema.variants import Variant, is_either_or, whole
from driftgate.text import Sentence, listing, literal, say, shorten

REQUIRED_ITEMS = "required items"
UNEVALUATED = "unevaluated parts"
# Keywords that are compared as wholes, by the words for them. The others of a group count only beside its first.
_COMPOUND = {
    "excluded values": ("not",),
    "conditions": ("if", "then"),
    UNEVALUATED: ("unevaluated",),
    REQUIRED_ITEMS: ("contains", "minContains", "maxContains"),
    "allowed field names": ("propertyNames",),
}


def constraint_differences(pair: Pair, alike: Likeness) -> Iterator[Difference]:
    yield from _enum(pair)
    yield from limit_differences(pair)
    if pair.kinds & NUMBERS:
        yield from _repeatable(pair, "multipleOf", literal)
    if "string" in pair.kinds:
        yield from _pattern_and_format(pair)
    if "array" in pair.kinds:
        yield from _uniqueness(pair)
    yield from _unreadable(pair)
    for words, keywords in _COMPOUND.items():
        if words == "conditions" and "object" in pair.kinds:
            continue  # an object's conditions are walked field by field
        constraints = Both(_only(pair.variants.old, keywords), _only(pair.variants.new, keywords))
        yield from compound_difference(pair, words, constraints, alike)
    yield from _unions_kept_whole(pair, alike)


def _unions_kept_whole(pair: Pair, alike: Likeness) -> Iterator[Difference]:
    unions = pair.variants.map(lambda variant: all_of(variant.unexpanded))
    for difference in compound_difference(pair, "unions", unions, alike):
        old, new = pair.variants.map(_either_or_words)
        if new:
            words = say("{} must now have {}.", pair.place.subject, new)
        elif old and not pair.variants.new.unexpanded:
            words = say("{} need no longer have {}.", pair.place.subject, old)
        else:
            words = difference.description
        yield replace(difference, description=capitalised(words))


def _either_or_words(variant: Variant) -> Sentence | None:
    """Such as: text or choice."""
    rules = []
    for union in variant.unexpanded:
        ((keyword, branches),) = union.rules.items()
        if not is_either_or(branches):
            return None
        choices = [listing(list(whole([branch]).required)) for branch in branches]
        ending = ", and only one of these" if keyword == "oneOf" else ""
        rules.append(say(" or ".join(["{}"] * len(choices)) + ending, *choices))
    return say(", and ".join(["{}"] * len(rules)), *rules) or None


def compound_difference(pair: Pair, words: str, constraints: Both[Node], alike: Likeness) -> Iterator[Difference]:
    if alike(constraints.old, constraints.new):
        return
    description = say(f"The {words} of {{}} changed.", pair.place.subject)
    yield Difference(pair, "constraint", [words, *constraints.map(fingerprint)], constraints, description)


def _only(variant: Variant, keywords: tuple[str, ...]) -> Node:
    """What the variant asks by way of these keywords, and nothing else."""
    extracts = []
    for part in variant.own_parts:
        if keywords[0] in part.rules:
            extracts.append(Node({key: part.rules[key] for key in keywords if key in part.rules}))
    return all_of(extracts)


def _enum(pair: Pair) -> Iterator[Difference]:
    old = _listed_values(pair.variants.old, pair.kinds)
    new = _listed_values(pair.variants.new, pair.kinds)
    subject = pair.place.subject
    if old is not None and new is not None:
        yield from _edited_enum(pair, old, new)
    elif new is not None:
        description = capitalised(say("{} is now limited to {}.", subject, _value_words(new)))
        constraints = Both(anything(), one_of_values(new))
        yield Difference(pair, "constraint", ["enum", None, _unordered(new)], constraints, description)
    elif old is not None:
        description = capitalised(say("{} is no longer limited to {}.", subject, _value_words(old)))
        constraints = Both(one_of_values(old), anything())
        yield Difference(pair, "constraint", ["enum", _unordered(old), None], constraints, description)


def _edited_enum(pair: Pair, old: list[Any], new: list[Any]) -> Iterator[Difference]:
    lost = _without(old, new)
    gained = _without(new, old)
    edits = []
    advice = None
    if lost:
        # All of them, because the changelog must be complete.
        edits.append(say("lost {}", listing([literal(value, 40) for value in lost], len(lost))))
        advice = say("Keep accepting {} for a while, and translate in the server.", _value_words(lost))
    if gained:
        edits.append(say("gained {}", _value_words(gained)))
    if not edits:
        return
    description = say("The allowed values of {} {}.", pair.place.subject, listing(edits))
    values = ["enum", _unordered(lost), _unordered(gained)]
    constraints = Both(one_of_values(old), one_of_values(new))
    yield Difference(pair, "constraint", values, constraints, description, advice=advice)


def _listed_values(variant: Variant, kinds: frozenset[str]) -> list[Any] | None:
    if variant.enum is None:
        return None
    return [value for value in variant.enum.values() if kind_of(value) in kinds]


def _without(values: list[Any], others: list[Any]) -> list[Any]:
    known = set(map(identity, others))
    return [value for value in values if identity(value) not in known]


def _value_words(values: list[Any]) -> Sentence:
    if not values:
        return say("no value of this type")
    return listing([literal(value, 40) for value in values])


def _unordered(values: list[Any]) -> list[str]:
    return sorted(json.dumps(value, sort_keys=True) for value in values)


def _pattern_and_format(pair: Pair) -> list[Difference]:
    """zod lists a format together with its pattern. The two are one change, and the format names it."""
    differences = [*_repeatable(pair, "pattern", str), *_repeatable(pair, "format", str)]
    if len(differences) < 2:
        return differences
    old, new = pair.variants
    if not _differs_by_format_alone(old, new) or not _differs_by_format_alone(new, old):
        return differences
    pattern, format_ = differences
    old_constraint = all_of([format_.constraints.old, pattern.constraints.old])
    new_constraint = all_of([format_.constraints.new, pattern.constraints.new])
    return [replace(format_, constraints=Both(old_constraint, new_constraint))]


def _differs_by_format_alone(ours: Variant, theirs: Variant) -> bool:
    """Whether each pattern that only we have spells out one of our formats."""
    patterns = set(ours.values("pattern")).difference(theirs.values("pattern"))
    return all(format_spelled_by(pattern) in ours.values("format") for pattern in patterns)


def _repeatable(pair: Pair, keyword: str, show: Callable[[Any], str]) -> Iterator[Difference]:
    """A keyword of which `allOf` can bring several, and all apply."""
    values = pair.variants.map(lambda variant: sorted(set(variant.values(keyword))))
    if values.old == values.new:
        return

    def words(side: list[Any]) -> Sentence | None:
        if not side:
            return None
        return listing([shorten(show(value), 120) for value in side])

    def constraint(side: list[Any]) -> Node:
        return all_of(Node({keyword: value}) for value in side)

    listed = values
    if keyword == "pattern":
        listed = values.map(lambda side: [pattern_as_listed(pattern) for pattern in side])
    what = say(f"The {keyword} of {{}}", pair.place.subject)
    description = describe_edit(what, words(listed.old), words(listed.new))
    if keyword == "pattern" and all(len(side) == 1 and stock_pattern(side[0]) for side in values):
        # Two such patterns are alike for longer than a sentence can quote them.
        description = say("The pattern that its generator lists for the format of {} changed.", pair.place.subject)
    undo = f"Drop the {keyword}"
    if values.old:
        undo = f"Keep the old {keyword}"
    advice = say(f"{undo}, and handle other values in the server.")
    yield Difference(pair, "constraint", [keyword, *listed], values.map(constraint), description, advice=advice)


def _uniqueness(pair: Pair) -> Iterator[Difference]:
    is_unique = pair.variants.map(lambda variant: bool(variant.values("uniqueItems")))
    if is_unique.old == is_unique.new:
        return
    unique = Node({"uniqueItems": True})
    if is_unique.new:
        constraints = Both(anything(), unique)
        description = say("The items of {} must now be unique.", pair.place.subject)
    else:
        constraints = Both(unique, anything())
        description = say("The items of {} may now repeat.", pair.place.subject)
    advice = say("Accept repeated items, and drop them in the server.")
    yield Difference(pair, "constraint", ["uniqueItems", *is_unique], constraints, description, advice=advice)


def _unreadable(pair: Pair) -> Iterator[Difference]:
    """Constraints that we know by a label alone, such as a remote reference."""

    def by_label(variant: Variant) -> dict[str, Node]:
        found = {}
        for opaque in variant.values("opaque"):
            if opaque.kinds & pair.kinds:
                found[opaque.label] = Node({"opaque": opaque})
        return found

    old, new = pair.variants.map(by_label)
    if gained := new.keys() - old.keys():
        verb, labels = "now depends", gained
    elif lost := old.keys() - new.keys():
        verb, labels = "no longer depends", lost
    else:
        return
    shown = listing([shorten(label, 120) for label in sorted(labels)])
    description = capitalised(say(f"{{}} {verb} on what cannot be read: {{}}.", pair.place.subject, shown))
    constraints = Both(all_of(old.values()), all_of(new.values()))
    yield Difference(pair, "constraint", [sorted(old), sorted(new)], constraints, description)
