"""The parts of arrays and objects that have no names of their own: items, and undeclared members."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from driftgate.compare.schemas.absences import mentioned_names
from driftgate.compare.schemas.constraints import REQUIRED_ITEMS, compound
from driftgate.compare.schemas.places import Both, Certainty, Difference, Pair, Place, Step
from driftgate.compare.wording import capitalised
from driftgate.schema.equivalence import Likeness
from driftgate.schema.node import Node, all_of, anything, having, is_anything, lacking, nothing, of_kinds, one_of_values
from driftgate.schema.solver import Found, Solver
from driftgate.schema.variants import Variant
from driftgate.text import say

_NAME_PATTERNS = "field name patterns"


def item_places(pair: Pair) -> Iterator[Place]:
    old, new = pair.variants
    slots = max(map(len, old.values("prefixItems") + new.values("prefixItems")), default=0)
    for index in range(slots):
        step = Step(("prefixItems", str(index)), f"[{index}]", index, partial(_with_item_at, index))
        yield pair.child(step, old.item(index), new.item(index))
    step = Step(("items",), f"[{slots}:]" if slots else "[]", None, partial(_with_item_from, slots))
    yield pair.child(step, old.item(slots), new.item(slots))


def member_places(pair: Pair) -> Iterator[Place]:
    old, new = pair.variants
    patterns = Both(*map(_patterns, pair.variants))
    for pattern in (pattern for pattern in patterns.old if pattern in patterns.new):
        step = Step(("patternProperties", pattern), f"./{pattern}/", None, partial(_with_member_matching, pattern))
        yield pair.child(step, patterns.old[pattern], patterns.new[pattern])
    if not old.is_closed and not new.is_closed:
        step = Step(("additionalProperties",), ".*", None, partial(_with_other_member, pair))
        yield pair.child(step, tuple(old.values("additionalProperties")), tuple(new.values("additionalProperties")))


def places_within(difference: Difference, solver: Solver) -> Iterator[Place]:
    """Inside keywords that are compared as wholes. A field that is removed there still validates."""
    pair = replace(difference.pair, within=difference.pair.within or difference)
    old, new = pair.variants
    if difference.values[0] == REQUIRED_ITEMS and len(old.values("contains")) == len(new.values("contains")) == 1:
        step = Step(("contains",), "[]", None, partial(_with_item_from, 0))
        yield pair.child(step, tuple(old.values("contains")), tuple(new.values("contains")))
    if difference.values[0] == _NAME_PATTERNS:
        undeclared = one_of_values(_declared(pair)).negated()
        gone, come = (sorted(_patterns(a).keys() - _patterns(b).keys()) for a, b in ((old, new), (new, old)))
        for pattern in gone + (come if old.values("additionalProperties") and not old.is_closed else []):
            if isinstance(name := solver.find([of_kinds(["string"]), Node({"pattern": pattern}), undeclared]), Found):
                step = Step(("patternProperties", pattern), f"./{pattern}/", None, partial(having, name.value))
                yield pair.child(step, old.member(name.value), new.member(name.value))


def openness_differences(pair: Pair, alike: Likeness) -> Iterator[Difference]:
    old, new = pair.variants
    if _patterns(old).keys() != _patterns(new).keys():
        yield from compound(pair, _NAME_PATTERNS, Both(*(_undeclared(pair, v) for v in pair.variants)), alike)
    elif old.is_closed != new.is_closed:
        # Closing a map or a nested free-form object takes away its purpose, so `object-closed` must not excuse it.
        is_map = not all(map(is_anything, old.values("additionalProperties")))
        is_free_form = not old.fields and pair.place.parent is not None
        is_input = pair.place.direction.is_input
        aspect = "constraint" if is_input and new.is_closed and (is_map or is_free_form) else "openness"
        constraints = Both(
            *(_others(pair, nothing(), mentioned_names(old)) if v.is_closed else anything() for v in pair.variants)
        )
        verb = ("now rules out", "now allows")[old.is_closed]
        description = capitalised(say(f"{{}} {verb} undeclared fields.", pair.place.subject))
        values = ["closed", old.is_closed, new.is_closed]
        # Results are excused from being closed, so no question would show that one was opened.
        certainty: Certainty = "reported" if old.is_closed and not is_input else "judged"
        yield Difference(pair, aspect, values, constraints, description, certainty=certainty)
    if pair.place.direction.is_input and new.is_closed and not old.is_closed:
        # A field that only a condition declares, or that is only required, was in use all the same.
        for name in sorted(mentioned_names(old) - _declared(pair).keys()):
            description = say("Closing {} rules out its field {}.", pair.place.subject, name)
            constraints = Both(anything(), lacking([name]))
            yield Difference(pair, "constraint", ["shut out"], constraints, description, ("properties", name))


def _patterns(variant: Variant) -> dict[str, tuple[Node, ...]]:
    found: dict[str, tuple[Node, ...]] = {}
    for patterns in variant.values("patternProperties"):
        for pattern, schema in patterns.items():
            found[pattern] = (*found.get(pattern, ()), schema)
    return found


def _declared(pair: Pair) -> dict[str, Node]:
    return dict.fromkeys(pair.variants.old.listed | pair.variants.new.listed, anything())


def _others(pair: Pair, schema: Node, known: Iterable[str] = ()) -> Node:
    """Objects in which the members that neither side declares fit the schema."""
    patterns = dict.fromkeys(_patterns(pair.variants.old), anything())
    names = _declared(pair) | dict.fromkeys(sorted(known), anything())
    return Node({"properties": names, "patternProperties": patterns, "additionalProperties": schema})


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
