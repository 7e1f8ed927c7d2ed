"""Variants of an input that lose their calls to an earlier variant, on a server that takes the first one that fits."""

from collections.abc import Iterator

from driftgate.compare.schemas.affinity import tags_conflict
from driftgate.compare.schemas.directions import Both
from driftgate.compare.schemas.generators import Zod
from driftgate.compare.schemas.openness import invites_other_names, keeps_other_names, only_names
from driftgate.compare.schemas.places import Difference, Pair
from driftgate.contract.items import without
from driftgate.schema.node import Node, all_of, any_of, anything, having
from driftgate.schema.solver import Found, Solver
from driftgate.schema.variants import Variant, whole
from driftgate.text import Sentence, listing, literal, say


def shadow_differences(
    pair: Pair, options: Both[list[Variant]], zod: Both[Zod], solver: Solver
) -> Iterator[Difference]:
    old, new = pair.variants
    if pair.within or old not in options.old or new not in options.new or new.values("oneOf"):
        return
    if not _is_plain_union(pair):
        return
    # The calls that reached the old variant, and that the new one would still take.
    calls = [old.node, _taken_by(new, zod.new)]
    calls += [_taken_by(earlier, zod.old).negated() for earlier in _rivals_before(old, options.old)]

    for earlier in _rivals_before(new, options.new):
        taken = _taken_by(earlier, zod.new)
        if not keeps_other_names(earlier) and (loss := _loss_to(earlier, pair, [*calls, taken], solver)):
            yield loss
            return
        calls.append(taken.negated())


def _is_plain_union(pair: Pair) -> bool:
    """zod writes each variant out in full. Branches that add to the fields beside them were written by hand."""
    return pair.place.parent is not None and not whole(pair.place.schemas.new).fields


def _loss_to(earlier: Variant, pair: Pair, calls: list[Node], solver: Solver) -> Difference | None:
    old, new = pair.variants
    dropped = sorted(name for name in old.fields if name in new.fields and name not in earlier.fields)
    if dropped:
        call = solver.find([*calls, only_names(old.fields), any_of(having(name) for name in dropped)])
        if isinstance(call, Found):
            return _shadowed(pair, dropped, listing(dropped), call)
    is_newcomer = earlier in pair.successors
    if is_newcomer and keeps_other_names(old) and invites_other_names(new, is_root=False):
        call = solver.find([*calls, only_names(earlier.fields).negated()])
        if isinstance(call, Found):
            return _shadowed(pair, [], say("their undeclared fields"), call)
    return None


def _rivals_before(variant: Variant, options: list[Variant]) -> list[Variant]:
    earlier = options[: options.index(variant)]
    return [option for option in earlier if not tags_conflict(option, variant) or not _has_required_tag(variant)]


def _has_required_tag(variant: Variant) -> bool:
    return any(name in variant.required for name in variant.tags)


def _taken_by(variant: Variant, zod: Zod) -> Node:
    """The values that the server hands to the variant, if no earlier one took them."""
    if not variant.is_closed or not zod.closed_objects_strip:
        return variant.node
    left_out = ("additionalProperties", "allOf", "anyOf")  # the parts already hold what the last two lead to
    return all_of(Node(without(part.rules, *left_out)) for part in variant.parts)


def _shadowed(pair: Pair, dropped: list[str], shown: Sentence, call: Found) -> Difference:
    words = "An earlier variant of {} now takes values such as {}, and lacks {}. zod uses the first variant that fits."
    return Difference(
        pair,
        "constraint",
        ["shadowed", dropped],
        Both(anything(), anything()),
        say(words, pair.place.subject, literal(call.value, 200), shown),
        advice=say("Put the laxer variant last, or tell the variants apart with a required constant field."),
        certainty="breaks",
    )
