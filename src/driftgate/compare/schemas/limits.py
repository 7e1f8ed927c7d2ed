"""Differences in the least and the most that a number, a length or a size may be."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from driftgate.compare.schemas.directions import Both
from driftgate.compare.schemas.places import Difference, Pair
from driftgate.compare.wording import describe_edit
from driftgate.schema.node import Node
from driftgate.schema.values import NUMBERS
from driftgate.schema.variants import Variant
from driftgate.text import Sentence, say


@dataclass(frozen=True)
class _Measure:
    """One end of one range, and the keywords that set it."""

    name: str
    kinds: frozenset[str]
    is_lower: bool
    keyword: str
    exclusive_keyword: str = ""
    unit: str = ""


@dataclass(frozen=True)
class _Limit:
    keyword: str
    value: float
    is_exclusive: bool


_STRING, _ARRAY, _OBJECT = frozenset({"string"}), frozenset({"array"}), frozenset({"object"})
_MEASURES = (
    _Measure("minimum length", _STRING, True, "minLength", unit="character"),
    _Measure("maximum length", _STRING, False, "maxLength", unit="character"),
    _Measure("minimum number of items", _ARRAY, True, "minItems", unit="item"),
    _Measure("maximum number of items", _ARRAY, False, "maxItems", unit="item"),
    _Measure("minimum number of fields", _OBJECT, True, "minProperties", unit="field"),
    _Measure("maximum number of fields", _OBJECT, False, "maxProperties", unit="field"),
    _Measure("minimum", NUMBERS, True, "minimum", "exclusiveMinimum"),
    _Measure("maximum", NUMBERS, False, "maximum", "exclusiveMaximum"),
)


def limit_differences(pair: Pair) -> Iterator[Difference]:
    for measure in _MEASURES:
        if not pair.kinds & measure.kinds:
            continue
        limits = Both(_tightest(pair.variants.old, measure), _tightest(pair.variants.new, measure))
        if limits.old == limits.new:
            continue
        what = say(f"The {measure.name} of {{}}", pair.place.subject)
        description = describe_edit(what, _shown(limits.old), _shown(limits.new), _verb(limits))
        rules = limits.map(_as_rules)
        yield Difference(pair, "constraint", list(rules), rules.map(Node), description, advice=_advice(measure, limits))


def _tightest(variant: Variant, measure: _Measure) -> _Limit | None:
    limits = []
    for keyword in (measure.keyword, measure.exclusive_keyword):
        for value in variant.values(keyword):
            limits.append(_Limit(keyword, value, is_exclusive=keyword == measure.exclusive_keyword))
    if measure.is_lower:
        return max(limits, key=lambda limit: (limit.value, limit.is_exclusive), default=None)
    return max(limits, key=lambda limit: (-limit.value, limit.is_exclusive), default=None)


def _as_rules(limit: _Limit | None) -> dict[str, Any]:
    if limit is None:
        return {}
    return {limit.keyword: limit.value}


def _shown(limit: _Limit | None) -> str | None:
    if limit is None:
        return None
    if limit.is_exclusive:
        return f"{limit.value} (exclusive)"
    return str(limit.value)


def _verb(limits: Both[_Limit | None]) -> str:
    old, new = limits
    if old is None or new is None or old.value == new.value:
        return "changed"
    if new.value > old.value:
        return "rose"
    return "fell"


def _advice(measure: _Measure, limits: Both[_Limit | None]) -> Sentence | None:
    if limits.new is None:
        return None
    undo = f"Keep the old {measure.name}"
    if limits.old is None:
        undo = f"Drop the {measure.name}"
    return say(f"{undo}, or have callers send {{}}.", _allowed(measure, limits.new))


def _allowed(measure: _Measure, limit: _Limit) -> Sentence:
    """The range in words, such as "at most 3 items"."""
    if measure.is_lower:
        inclusive, exclusive = "at least {}", "more than {}"
    else:
        inclusive, exclusive = "at most {}", "less than {}"
    if limit.is_exclusive:
        return say(exclusive, limit.value)
    if not measure.unit:
        return say(inclusive, limit.value)
    if limit.value == 1:
        return say(f"{inclusive} {measure.unit}", limit.value)
    return say(f"{inclusive} {measure.unit}s", limit.value)
