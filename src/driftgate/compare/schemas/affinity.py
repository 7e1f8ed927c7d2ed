"""Scoring how likely it is that an old and a new variant of a union are the same one."""

from collections.abc import Set
from functools import lru_cache
from itertools import islice

from driftgate.schema.equivalence import Likeness
from driftgate.schema.node import NAMED, UNORDERED, children
from driftgate.schema.variants import Variant, whole

_IMPOSSIBLE = -1
_IDENTICAL = 100
_SAME_TAG = 10
_OUTLINE_PARTS = 200


def affinity(old: Variant, new: Variant, alike: Likeness) -> float:
    """Negative when the two cannot be the same variant, and zero when nothing suggests that they are."""
    if tags_conflict(old, new):
        return _IMPOSSIBLE
    if len(old.branches) == len(new.branches) > 0 and all(map(alike, old.branches, new.branches)):
        return _IDENTICAL
    score = 4 * _share(old.fields.keys(), new.fields.keys())
    score += 2 * _share(old.required.keys(), new.required.keys())
    score += 3 * _share(_outline(old), _outline(new))
    score += _share(_keywords(old), _keywords(new))
    if _types_clash(old, new):
        score /= 4
    if _shares_tag(old, new):
        score += _SAME_TAG
    return score


def tags_conflict(left: Variant, right: Variant) -> bool:
    """Whether a field has listed values in both, and none in common."""
    return any(name in right.tags and right.tags[name].keys().isdisjoint(values) for name, values in left.tags.items())


def _shares_tag(left: Variant, right: Variant) -> bool:
    """Whether a field that one of them fixes to a single value can have that value in the other."""
    for name, ours in left.tags.items():
        theirs = right.tags.get(name, {})
        is_fixed = len(ours) == 1 or len(theirs) == 1
        if is_fixed and ours.keys() & theirs.keys():
            return True
    return False


def _types_clash(old: Variant, new: Variant) -> bool:
    """Whether no value can be both, for the type of a field that both require."""
    shared = old.required.keys() & new.required.keys() & old.fields.keys() & new.fields.keys()
    return any(whole(old.fields[name]).kinds.isdisjoint(whole(new.fields[name]).kinds) for name in shared)


def _share(left: Set[str], right: Set[str]) -> float:
    if not left and not right:
        return 0
    return len(left & right) / len(left | right)


def _keywords(variant: Variant) -> set[str]:
    """The constraints that set a scalar or an array apart, by name and by value."""
    found = set()
    if variant.enum is not None:
        found.add("enum")
    for part in variant.parts:
        for keyword, value in part.rules.items():
            if isinstance(value, str | int | float):
                found.update([keyword, f"{keyword}={value}"])
    return found


@lru_cache(maxsize=1024)
def _outline(variant: Variant) -> frozenset[str]:
    """The fields, types and constants near the top of what the variant holds, each with its path."""
    marks: set[str] = set()
    pending = [("", part) for part in variant.parts]
    for path, node in islice(pending, _OUTLINE_PARTS):
        if path:
            marks.add(path)
            for value in (*node.rules.get("type", ()), *node.rules.get("enum", ())):
                marks.add(f"{path}:{value}")
        for keyword, key, child in children(node):
            if keyword in NAMED:
                pending.append((f"{path}.{key}", child))
            elif keyword in UNORDERED:
                # At the top, the variant's own parts already stand for these.
                if path:
                    pending.append((path, child))
            elif keyword not in ("not", "if", "then"):
                pending.append((f"{path}.{keyword}", child))
    return frozenset(marks)
