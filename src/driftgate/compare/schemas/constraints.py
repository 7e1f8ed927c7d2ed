"""Differences in the keywords that constrain a value as a whole."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from driftgate.compare.schemas.places import Both, Difference, Pair
from driftgate.compare.wording import capitalised, describe_edit
from driftgate.schema.equivalence import Likeness, fingerprint
from driftgate.schema.evaluate import SIZE_KEYWORDS
from driftgate.schema.node import Node, all_of, anything, one_of_values
from driftgate.schema.values import NUMBERS, identity, kind_of
from driftgate.schema.variants import Variant
from driftgate.text import Sentence, listing, literal, say, shorten

_SIZE_NAMES = {"string": ("length", "character"), "array": ("length", "item"), "object": ("size", "field")}
REQUIRED_ITEMS = "required items"
# Keywords that are compared as wholes, with the words for them.
_COMPOUND = {
    "excluded values": ("not",),
    "conditions": ("if", "then"),
    "unevaluated parts": ("unevaluated",),
    REQUIRED_ITEMS: ("contains", "minContains", "maxContains"),
    "allowed field names": ("propertyNames",),
}


def constraint_differences(pair: Pair, alike: Likeness) -> Iterator[Difference]:
    yield from _enum(pair)
    for kind in pair.kinds & SIZE_KEYWORDS.keys():
        yield from _sizes(pair, kind)
    if pair.kinds & NUMBERS:
        yield from _bound(pair, "minimum")
        yield from _bound(pair, "maximum")
        yield from _listed(pair, "multipleOf", literal)
    if "string" in pair.kinds:
        yield from _listed(pair, "pattern", str)
        yield from _listed(pair, "format", str)
    if "array" in pair.kinds:
        yield from _uniqueness(pair)
    yield from _opaque(pair)
    for words, keywords in _COMPOUND.items():
        # An object's conditions are walked field by field.
        if words != "conditions" or "object" not in pair.kinds:
            yield from compound(pair, words, Both(*(_only(variant, keywords) for variant in pair.variants)), alike)
    yield from compound(pair, "unions", Both(*(all_of(variant.unexpanded) for variant in pair.variants)), alike)


def compound(pair: Pair, words: str, constraints: Both[Node], alike: Likeness) -> Iterator[Difference]:
    if not alike(*constraints):
        description = say(f"The {words} of {{}} changed.", pair.place.subject)
        yield Difference(pair, "constraint", [words, *map(fingerprint, constraints)], constraints, description)


def _only(variant: Variant, keywords: tuple[str, ...]) -> Node:
    holders = [part for part in variant.own_parts if keywords[0] in part.rules]
    return all_of(Node({key: part.rules[key] for key in keywords if key in part.rules}) for part in holders)


def _enum(pair: Pair) -> Iterator[Difference]:
    old, new = (
        None if variant.enum is None else [value for value in variant.enum.values() if kind_of(value) in pair.kinds]
        for variant in pair.variants
    )
    subject, advice = pair.place.subject, None
    values: list[list[str] | None]
    if old is not None and new is not None:
        lost, gained = _without(old, new), _without(new, old)
        edits = [
            say(f"{verb} {{}}", _values(values)) for verb, values in (("lost", lost), ("gained", gained)) if values
        ]
        if not edits:
            return
        description = say("The allowed values of {} {}.", subject, listing(edits))
        if lost:
            advice = say("Keep accepting {} for a while, and translate in the server.", _values(lost))
        values = [_unordered(lost), _unordered(gained)]
    elif new is not None:
        description, values = say("{} is now limited to {}.", subject, _values(new)), [None, _unordered(new)]
    elif old is not None:
        description, values = say("{} is no longer limited to {}.", subject, _values(old)), [_unordered(old), None]
    else:
        return
    constraints = Both(*(anything() if listed is None else one_of_values(listed) for listed in (old, new)))
    yield Difference(pair, "constraint", ["enum", *values], constraints, capitalised(description), advice=advice)


def _without(values: list[Any], others: list[Any]) -> list[Any]:
    known = set(map(identity, others))
    return [value for value in values if identity(value) not in known]


def _values(values: list[Any]) -> Sentence:
    return listing([literal(value, 40) for value in values]) if values else say("no value of this type")


def _unordered(values: list[Any]) -> list[str]:
    return sorted(json.dumps(value, sort_keys=True) for value in values)


def _sizes(pair: Pair, kind: str) -> Iterator[Difference]:
    measure, unit = _SIZE_NAMES[kind]
    for keyword, end, tightest in zip(SIZE_KEYWORDS[kind], ("minimum", "maximum"), (max, min), strict=True):
        old, new = (tightest(variant.values(keyword), default=None) for variant in pair.variants)
        if old != new:
            limit = say(f"at {'least' if end == 'minimum' else 'most'} {{}} {unit}{'s' * (new != 1)}", new)
            rules = Both(*({} if size is None else {keyword: size} for size in (old, new)))
            yield _limit(pair, f"{end} {measure}", rules, limit)


def _bound(pair: Pair, end: str) -> Iterator[Difference]:
    exclusive = f"exclusive{end.title()}"
    sign = 1 if end == "minimum" else -1

    def tightest(variant: Variant) -> dict[str, Any]:
        bounds = [(keyword, value) for keyword in (end, exclusive) for value in variant.values(keyword)]
        return dict(sorted(bounds, key=lambda bound: (sign * bound[1], bound[0] == exclusive))[-1:])

    rules = Both(*map(tightest, pair.variants))
    if rules.old != rules.new:
        words = {"minimum": ("at least", "more than"), "maximum": ("at most", "less than")}[end][exclusive in rules.new]
        yield _limit(pair, end, rules, say(f"{words} {{}}", next(iter(rules.new.values()), None)))


def _limit(pair: Pair, name: str, rules: Both[dict[str, Any]], limit: Sentence) -> Difference:
    old, new = (next(iter(side.values()), None) for side in rules)
    shown = [
        next((f"{value}{' (exclusive)' * keyword.startswith('exclusive')}" for keyword, value in side.items()), None)
        for side in rules
    ]
    verb = "changed" if old is None or new is None or old == new else "rose" if new > old else "fell"
    description = describe_edit(say(f"The {name} of {{}}", pair.place.subject), shown[0], shown[1], verb)
    undo = f"Drop the {name}" if old is None else f"Keep the old {name}"
    advice = say(f"{undo}, or have callers send {{}}.", limit)
    return Difference(pair, "constraint", list(rules), Both(*map(Node, rules)), description, advice=advice)


def _listed(pair: Pair, keyword: str, show: Callable[[Any], str]) -> Iterator[Difference]:
    """A keyword of which `allOf` can bring several, and all apply."""
    old, new = (sorted(set(variant.values(keyword))) for variant in pair.variants)
    if old != new:
        shown = [listing([shorten(show(value), 120) for value in side]) if side else None for side in (old, new)]
        description = describe_edit(say(f"The {keyword} of {{}}", pair.place.subject), shown[0], shown[1])
        constraints = Both(*(all_of(Node({keyword: value}) for value in side) for side in (old, new)))
        advice = say(f"{'Keep the old' if old else 'Drop the'} {keyword}, and handle other values in the server.")
        yield Difference(pair, "constraint", [keyword, old, new], constraints, description, advice=advice)


def _uniqueness(pair: Pair) -> Iterator[Difference]:
    old, new = (bool(variant.values("uniqueItems")) for variant in pair.variants)
    if old != new:
        description = say(f"The items of {{}} {'must now be unique' if new else 'may now repeat'}.", pair.place.subject)
        constraints = Both(*(Node({"uniqueItems": True} if unique else {}) for unique in (old, new)))
        advice = say("Accept repeated items, and drop them in the server.")
        yield Difference(pair, "constraint", ["uniqueItems", old, new], constraints, description, advice=advice)


def _opaque(pair: Pair) -> Iterator[Difference]:
    old, new = (
        {label: kinds for kinds, label in variant.values("opaque") if kinds & pair.kinds} for variant in pair.variants
    )
    if old.keys() != new.keys():
        labels = sorted(new.keys() - old.keys()) or sorted(old.keys() - new.keys())
        verb = "now depends" if new.keys() - old.keys() else "no longer depends"
        description = say(
            f"{{}} {verb} on what cannot be read: {{}}.",
            pair.place.subject,
            listing([shorten(label, 120) for label in labels]),
        )
        constraints = Both(*(all_of(Node({"opaque": (k, label)}) for label, k in side.items()) for side in (old, new)))
        yield Difference(pair, "constraint", [sorted(old), sorted(new)], constraints, capitalised(description))
