"""Evening out what only one side's generator lists, although both servers enforce the same thing.

It is copied to the side that lacks it. A witness for some other change then fits both schemas.
"""

from collections.abc import Iterable

from driftgate.compare.schemas.directions import Both
from driftgate.compare.schemas.generators import (
    PRUNED_BESIDE,
    PRUNED_FIELD,
    StockPattern,
    is_decimal_pattern,
    stock_pattern,
)
from driftgate.compare.schemas.places import Pair
from driftgate.schema.node import Node, all_of, is_nothing, nothing
from driftgate.schema.values import NUMBERS
from driftgate.schema.variants import Variant, variants, whole

_TUPLE_LENGTH = ("minItems", "maxItems", "items")


def even_out_spellings(pairs: Iterable[Pair], *, is_zod: bool) -> bool:
    """Edit the nodes of the pairs, and say whether any was changed."""
    changed = False
    for pair in pairs:
        if "string" in pair.kinds:
            changed |= _even_out_pattern(pair.variants, may_be_decimal=_may_be_decimal(pair))
        if "array" in pair.kinds and is_zod:
            old, new = pair.variants
            changed |= _copy_tuple_length(old, silent=new) or _copy_tuple_length(new, silent=old)
        if "object" in pair.kinds:
            names = pair.variants.map(lambda variant: whole(variant.values("propertyNames")))
            changed |= _even_out_pattern(names, may_be_decimal=False)
            changed |= _restore_pruned_field(pair.variants)
    return changed


def _copy_tuple_length(listing: Variant, silent: Variant) -> bool:
    """Only where one side fixes the length in all three ways that zod 4.6 does, and the other in none."""
    lengths = [len(slots) for slots in silent.values("prefixItems")]
    if len(lengths) != 1 or any(silent.values(keyword) for keyword in _TUPLE_LENGTH):
        return False
    listed_lengths = [len(slots) for slots in listing.values("prefixItems")]
    is_fixed = listed_lengths == listing.values("minItems") == listing.values("maxItems") == lengths
    if not is_fixed or not any(map(is_nothing, listing.values("items"))):
        return False
    _part_with(silent, "prefixItems").rules.update(minItems=lengths[0], maxItems=lengths[0], items=nothing())
    return True


def _restore_pruned_field(objects: Both[Variant]) -> bool:
    old, new = objects
    if PRUNED_FIELD not in old.required or PRUNED_FIELD not in new.required:
        return False
    if PRUNED_FIELD in old.listed or PRUNED_FIELD not in new.fields or PRUNED_BESIDE.isdisjoint(old.fields):
        return False
    holder = _part_with(old, "properties")
    holder.rules["properties"] = holder.rules["properties"] | {PRUNED_FIELD: all_of(new.fields[PRUNED_FIELD])}
    return True


def _may_be_decimal(pair: Pair) -> bool:
    """An input takes a Decimal as a string or a number. A plain string that becomes one is a real change."""
    if not pair.is_input:
        return True
    return all(_takes_numbers(schemas) for schemas in pair.place.schemas)


def _takes_numbers(schemas: tuple[Node, ...]) -> bool:
    return any(variant.kinds >= NUMBERS for variant in variants(schemas))


def _even_out_pattern(strings: Both[Variant], *, may_be_decimal: bool) -> bool:
    patterns = strings.map(lambda variant: set(variant.values("pattern")))
    unshared = patterns.old ^ patterns.new
    if len(unshared) == 3 and patterns.old and patterns.new:
        # Each side may also have the author's own pattern, which zod 3 and zod 4 spell differently.
        unshared = {pattern for pattern in unshared if stock_pattern(pattern)}
    if len(unshared) != 1:
        return False
    (pattern,) = unshared
    listing, silent = strings.new, strings.old
    if pattern in patterns.old:
        listing, silent = strings.old, strings.new

    if may_be_decimal and is_decimal_pattern(pattern):
        return _copy_decimal(pattern, silent)
    stock = stock_pattern(pattern)
    if stock is None or stock.format not in silent.values("format"):
        return False
    _copy_stock(stock, pattern, listing, silent)
    return True


def _copy_decimal(pattern: str, silent: Variant) -> bool:
    is_plain_string = silent.enum is None and not silent.values("format") and not silent.values("pattern")
    if not is_plain_string or "object" in silent.kinds:
        return False
    _add_rule(_part_with(silent, "type"), "pattern", pattern)
    return True


def _copy_stock(stock: StockPattern, pattern: str, listing: Variant, silent: Variant) -> None:
    holder = _part_with(silent, "format")
    _add_rule(holder, "pattern", pattern)
    if stock.overrides_format:
        del holder.rules["format"]
    elif stock.format not in listing.values("format"):
        # zod 4 leaves the format out when the string has a second pattern.
        _add_rule(_part_with(listing, "pattern"), "format", stock.format)


def _part_with(variant: Variant, keyword: str) -> Node:
    """The innermost node that has the keyword."""
    return next(part for part in reversed(variant.parts) if keyword in part.rules)


def _add_rule(node: Node, keyword: str, value: str) -> None:
    if keyword in node.rules:
        node.add(Node({keyword: value}))
    else:
        node.rules[keyword] = value
