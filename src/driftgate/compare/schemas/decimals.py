"""A number that becomes a pydantic Decimal. Its digits are limited too, although only the string form lists that."""

from collections.abc import Iterator

from driftgate.compare.schemas.directions import Both
from driftgate.compare.schemas.generators import DecimalLimits, decimal_limits
from driftgate.compare.schemas.places import Difference, Pair
from driftgate.schema.node import Node, anything, of_kinds
from driftgate.schema.solver import Found, Solver
from driftgate.schema.variants import Variant, variants
from driftgate.text import literal, say


def digit_differences(pair: Pair, solver: Solver) -> Iterator[Difference]:
    old_strings, new_strings = pair.place.schemas.map(_string_variants)
    # Where the old side took strings too, the two patterns are compared.
    if not pair.is_input or old_strings or len(new_strings) != 1:
        return
    for pattern in new_strings[0].values("pattern"):
        limits = decimal_limits(pattern)
        if limits is None:
            continue
        refused = solver.find([pair.variants.old.node, of_kinds(pair.kinds), _numbers_within(limits).negated()])
        if not isinstance(refused, Found):
            continue
        words = "The digits of {} are now limited. pydantic holds numbers to that too, and refuses {}."
        yield Difference(
            pair,
            "constraint",
            ["digits", limits.whole_digits, limits.places],
            Both(anything(), anything()),
            say(words, pair.place.subject, literal(refused.value)),
            advice=say("Accept any number, and round it in the server."),
            certainty="breaks",
        )


def _string_variants(schemas: tuple[Node, ...]) -> list[Variant]:
    return [variant for variant in variants(schemas) if "string" in variant.kinds]


def _numbers_within(limits: DecimalLimits) -> Node:
    rules = {"multipleOf": float(f"1e-{limits.places}")}
    if limits.whole_digits is not None:
        rules["exclusiveMaximum"] = 10**limits.whole_digits
        rules["exclusiveMinimum"] = -(10**limits.whole_digits)
    return Node(rules)
