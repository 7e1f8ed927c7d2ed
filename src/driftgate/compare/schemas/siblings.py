"""Whether another variant of a union can stand in for one that now rejects a value.

A server hands the value to any variant that accepts it, and drops the fields which that variant does not declare.
"""

from collections.abc import Iterable

from driftgate.compare.schemas.openness import invites_other_names, keeps_other_names, only_names
from driftgate.schema.budget import Budget
from driftgate.schema.node import Node, all_of, any_of, anything, lacking
from driftgate.schema.variants import Variant, variants

# How far below the union we look for dropped fields. It also ends the search in a recursive schema.
_MAX_DEPTH = 3


def kept_whole(old: Variant, candidates: Iterable[Variant], budget: Budget, depth: int = 0) -> Node:
    """The values that one of the candidates accepts without dropping a field that the old variant kept."""
    return any_of(_kept_by(old, candidate, budget, depth) for candidate in candidates)


def _kept_by(old: Variant, candidate: Variant, budget: Budget, depth: int) -> Node:
    budget.tick()
    demands = [candidate.node]
    shared_kinds = old.kinds & candidate.kinds
    if "object" in shared_kinds:
        if not keeps_other_names(candidate):
            demands.append(_with_nothing_to_drop(old, candidate))
        members = {}
        for name in old.fields:
            members[name] = _kept_below(old.member(name), candidate.member(name), budget, depth)
        old_others = tuple(old.values("additionalProperties"))
        new_others = tuple(candidate.values("additionalProperties"))
        others = _kept_below(old_others, new_others, budget, depth)
        demands.append(Node({"properties": members, "additionalProperties": others}))
    if "array" in shared_kinds and not old.values("prefixItems") and not candidate.values("prefixItems"):
        demands.append(Node({"items": _kept_below(old.item(0), candidate.item(0), budget, depth)}))
    return all_of(demands)


def _with_nothing_to_drop(old: Variant, candidate: Variant) -> Node:
    if invites_other_names(old, is_root=False):
        return only_names(candidate.fields)
    return lacking(name for name in old.fields if name not in candidate.fields)


def _kept_below(old: tuple[Node, ...], new: tuple[Node, ...], budget: Budget, depth: int) -> Node:
    if not old or not new or depth == _MAX_DEPTH:
        return anything()
    options = variants(old)
    if not any(option.kinds & {"object", "array"} for option in options):
        return anything()
    candidates = variants(new)
    return any_of(all_of([option.node, kept_whole(option, candidates, budget, depth + 1)]) for option in options)
