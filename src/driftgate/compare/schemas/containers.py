"""The parts of arrays and objects that have no names of their own: items, and undeclared members."""

from collections.abc import Iterator
from functools import partial

from driftgate.compare.schemas.constraints import compound
from driftgate.compare.schemas.places import Both, Certainty, Difference, Pair, Place, Step
from driftgate.compare.wording import capitalised
from driftgate.schema.equivalence import Likeness
from driftgate.schema.node import Node, all_of, anything, is_anything, nothing, of_kinds
from driftgate.schema.variants import Variant
from driftgate.text import say


def item_places(pair: Pair) -> Iterator[Place]:
    old, new = pair.variants
    slots = max(map(len, old.values("prefixItems") + new.values("prefixItems")), default=0)
    for index in range(slots):
        step = Step(f"prefixItems.{index}", f"[{index}]", index, partial(_with_item_at, index))
        yield pair.child(step, old.item(index), new.item(index))
    step = Step("items", f"[{slots}:]" if slots else "[]", None, partial(_with_item_from, slots))
    yield pair.child(step, old.item(slots), new.item(slots))


def member_places(pair: Pair) -> Iterator[Place]:
    old, new = pair.variants
    patterns = Both(*map(_patterns, pair.variants))
    if patterns.old.keys() != patterns.new.keys():
        return
    for pattern in patterns.old:
        step = Step(f"patternProperties.{pattern}", f"./{pattern}/", None, partial(_with_member_matching, pattern))
        yield pair.child(step, patterns.old[pattern], patterns.new[pattern])
    if not old.is_closed and not new.is_closed:
        step = Step("additionalProperties", ".*", None, partial(_with_other_member, pair))
        yield pair.child(step, tuple(old.values("additionalProperties")), tuple(new.values("additionalProperties")))


def openness_differences(pair: Pair, alike: Likeness) -> Iterator[Difference]:
    old, new = pair.variants
    if _patterns(old).keys() != _patterns(new).keys():
        yield from compound(pair, "field name patterns", Both(*(_undeclared(pair, v) for v in pair.variants)), alike)
    elif old.is_closed != new.is_closed:
        # Closing a map or a nested free-form object takes away its purpose, so `object-closed` must not excuse it.
        is_map = not all(map(is_anything, old.values("additionalProperties")))
        is_free_form = not old.fields and pair.place.parent is not None
        is_input = pair.place.direction.is_input
        aspect = "constraint" if is_input and new.is_closed and (is_map or is_free_form) else "openness"
        constraints = Both(*(_others(pair, nothing()) if v.is_closed else anything() for v in pair.variants))
        verb = ("now rules out", "now allows")[old.is_closed]
        description = capitalised(say(f"{{}} {verb} undeclared fields.", pair.place.subject))
        values = ["closed", old.is_closed, new.is_closed]
        # Results are excused from being closed, so no question would show that one was opened.
        certainty: Certainty = "reported" if old.is_closed and not is_input else "judged"
        yield Difference(pair, aspect, values, constraints, description, certainty=certainty)


def _patterns(variant: Variant) -> dict[str, tuple[Node, ...]]:
    found: dict[str, tuple[Node, ...]] = {}
    for patterns in variant.values("patternProperties"):
        for pattern, schema in patterns.items():
            found[pattern] = (*found.get(pattern, ()), schema)
    return found


def _declared(pair: Pair) -> dict[str, Node]:
    return {name: anything() for variant in pair.variants for names in variant.values("properties") for name in names}


def _others(pair: Pair, schema: Node) -> Node:
    """Objects in which the members that neither side declares fit the schema."""
    patterns = dict.fromkeys(_patterns(pair.variants.old), anything())
    return Node({"properties": _declared(pair), "patternProperties": patterns, "additionalProperties": schema})


def _undeclared(pair: Pair, variant: Variant) -> Node:
    patterns = {pattern: all_of(schemas) for pattern, schemas in _patterns(variant).items()}
    rest = all_of(variant.values("additionalProperties"))
    return Node({"properties": _declared(pair), "patternProperties": patterns, "additionalProperties": rest})


def _with_item_at(index: int, item: Node) -> Node:
    return Node({"type": frozenset({"array"}), "minItems": index + 1, "prefixItems": (anything(),) * index + (item,)})


def _with_item_from(start: int, item: Node) -> Node:
    without = Node({"prefixItems": (anything(),) * start, "items": item.negated()})
    return all_of([of_kinds(["array"]), without.negated()])


def _with_member_matching(pattern: str, member: Node) -> Node:
    return all_of([of_kinds(["object"]), Node({"patternProperties": {pattern: member.negated()}}).negated()])


def _with_other_member(pair: Pair, member: Node) -> Node:
    return all_of([of_kinds(["object"]), _others(pair, member.negated()).negated()])
