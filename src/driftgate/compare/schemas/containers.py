"""The places that have no names of their own: items, undeclared members, and JSON inside a string."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from driftgate.compare.schemas.constraints import REQUIRED_ITEMS
from driftgate.compare.schemas.openness import NAME_PATTERNS, declared_names, name_patterns, other_members_fit
from driftgate.compare.schemas.places import Difference, Pair, Place, Step
from driftgate.schema.formats import JSON_TEXT
from driftgate.schema.node import Node, all_of, anything, having, of_kinds, one_of_values
from driftgate.schema.solver import Found, Solver


def item_places(pair: Pair) -> Iterator[Place]:
    """Each slot of a tuple, and then the items after those."""
    old, new = pair.variants
    prefixes = old.values("prefixItems") + new.values("prefixItems")
    slots = max(map(len, prefixes), default=0)
    for index in range(slots):
        step = Step(("prefixItems", str(index)), f"[{index}]", index, partial(_with_item_at, index))
        yield pair.child(step, old.item(index), new.item(index))
    label = "[]"
    if slots:
        label = f"[{slots}:]"
    step = Step(("items",), label, None, partial(_with_item_from, slots))
    yield pair.child(step, old.item(slots), new.item(slots))


def member_places(pair: Pair) -> Iterator[Place]:
    """The members under each name pattern that both sides have, and then all other undeclared members."""
    old, new = pair.variants
    patterns = pair.variants.map(name_patterns)
    for pattern in patterns.old:
        if pattern in patterns.new:
            step = Step(("patternProperties", pattern), f"./{pattern}/", None, partial(_with_member_matching, pattern))
            yield pair.child(step, patterns.old[pattern], patterns.new[pattern])
    if not old.is_closed and not new.is_closed:
        step = Step(("additionalProperties",), ".*", None, partial(_with_other_member, pair))
        yield pair.child(step, tuple(old.values("additionalProperties")), tuple(new.values("additionalProperties")))


def content_places(pair: Pair) -> Iterator[Place]:
    """The value inside a string that holds JSON text on both sides."""
    old, new = pair.variants
    if JSON_TEXT in old.values("format") and JSON_TEXT in new.values("format"):
        step = Step(("contentSchema",), " (as JSON)", None, _with_content)
        yield pair.child(step, tuple(old.values("contentSchema")), tuple(new.values("contentSchema")))


def places_within(difference: Difference, solver: Solver) -> Iterator[Place]:
    """The places inside a keyword that is compared as a whole. A field that is removed there still validates."""
    pair = replace(difference.pair, within=difference.pair.within or difference)
    what_changed = difference.values[0]
    if what_changed == REQUIRED_ITEMS:
        yield from _contained_places(pair)
    if what_changed == NAME_PATTERNS:
        yield from _places_of_changed_patterns(pair, solver)


def _contained_places(pair: Pair) -> Iterator[Place]:
    old, new = pair.variants.map(lambda variant: tuple(variant.values("contains")))
    if len(old) == len(new) == 1:
        yield pair.child(Step(("contains",), "[]", None, partial(_with_item_from, 0)), old, new)


def _places_of_changed_patterns(pair: Pair, solver: Solver) -> Iterator[Place]:
    """One undeclared name stands for each pattern that only one side has."""
    old, new = pair.variants
    patterns = pair.variants.map(name_patterns)
    changed = sorted(patterns.old.keys() - patterns.new.keys())
    if old.values("additionalProperties") and not old.is_closed:
        changed += sorted(patterns.new.keys() - patterns.old.keys())
    undeclared = one_of_values(declared_names(pair)).negated()
    for pattern in changed:
        name = solver.find([of_kinds(["string"]), Node({"pattern": pattern}), undeclared])
        if isinstance(name, Found):
            step = Step(("patternProperties", pattern), f"./{pattern}/", None, partial(having, name.value))
            yield pair.child(step, old.member(name.value), new.member(name.value))


def _with_content(content: Node) -> Node:
    return Node({"type": frozenset({"string"}), "format": JSON_TEXT, "contentSchema": content})


def _with_item_at(index: int, item: Node) -> Node:
    prefix = (anything(),) * index + (item,)
    return Node({"type": frozenset({"array"}), "minItems": index + 1, "prefixItems": prefix})


def _with_item_from(start: int, item: Node) -> Node:
    none_fits = Node({"prefixItems": (anything(),) * start, "items": item.negated()})
    return all_of([of_kinds(["array"]), none_fits.negated()])


def _with_member_matching(pattern: str, member: Node) -> Node:
    none_fits = Node({"patternProperties": {pattern: member.negated()}})
    return all_of([of_kinds(["object"]), none_fits.negated()])


def _with_other_member(pair: Pair, member: Node) -> Node:
    none_fits = other_members_fit(pair, member.negated())
    return all_of([of_kinds(["object"]), none_fits.negated()])
