"""Building a number or a string from plain constraints."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import count, islice

from driftgate.schema import strings
from driftgate.schema.budget import Budget
from driftgate.schema.engine import has_format
from driftgate.schema.evaluate import BOUND_TESTS
from driftgate.schema.node import Node
from driftgate.schema.solver.answers import NO_VALUE, UNKNOWN, Answer, Found, gather
from driftgate.schema.values import exact

_TRIES = 500
_FINER_STEPS = [Fraction(1, 2), *(Fraction(1, 10**digits) for digits in range(1, 18))]


def build_string(parts: list[Node], budget: Budget) -> Answer:
    query = strings.StringQuery(
        min_length=max(gather(parts, "minLength"), default=0),
        max_length=min(gather(parts, "maxLength"), default=None),
        patterns=tuple(dict.fromkeys(gather(parts, "pattern"))),
        not_patterns=tuple(dict.fromkeys(gather(parts, "notPattern"))),
        formats=tuple(dict.fromkeys(gather(parts, "format"))),
        not_formats=tuple(dict.fromkeys(gather(parts, "notFormat"))),
        excluded=frozenset().union(*gather(parts, "notEnum")),
    )
    value, exhausted = strings.find_string(query, has_format, tick=budget.tick)
    return Found(value) if value is not None else NO_VALUE if exhausted else UNKNOWN


def build_number(parts: list[Node], *, whole: bool) -> Answer:
    bounds = [(keyword, exact(limit)) for keyword in BOUND_TESTS for limit in gather(parts, keyword)]
    low = max((limit for keyword, limit in bounds if keyword.endswith("inimum")), default=None)
    high = min((limit for keyword, limit in bounds if keyword.endswith("aximum")), default=None)
    factors = [exact(factor) for factor in gather(parts, "multipleOf")]
    refused_factors = [exact(factor) for factor in gather(parts, "notMultipleOf")]
    (factors if whole else refused_factors).append(Fraction(1))
    excluded = {exact(value) for values in gather(parts, "notEnum") for value in values}

    def fits(number: Fraction) -> bool:
        in_range = all(BOUND_TESTS[keyword](number, limit) for keyword, limit in bounds)
        return in_range and number not in excluded and all(number % factor for factor in refused_factors)

    def first_fit(step: Fraction) -> Answer:
        limit = len(excluded) + _TRIES
        tried = 0
        for number in islice(_multiples(step, low, high), limit):
            if fits(number):
                return _as_json(number)
            tried += 1
        return NO_VALUE if tried < limit else UNKNOWN

    if factors:
        step = reduce(_least_common_multiple, factors)
        return NO_VALUE if any(step % factor == 0 for factor in refused_factors) else first_fit(step)
    if low is not None and high is not None and low >= high:
        return _as_json(low) if fits(low) else NO_VALUE
    return next((answer for answer in map(first_fit, _FINER_STEPS) if isinstance(answer, Found)), UNKNOWN)


def _multiples(step: Fraction, low: Fraction | None, high: Fraction | None) -> Iterator[Fraction]:
    """The multiples of the step in the range, outwards from the one nearest to 1."""
    first = None if low is None else math.ceil(low / step)
    last = None if high is None else math.floor(high / step)
    start = math.ceil(1 / step)
    start = start if first is None else max(start, first)
    start = start if last is None else min(start, last)
    for distance in count():
        nearby = dict.fromkeys((start + distance, start - distance))
        inside = [n for n in nearby if (first is None or n >= first) and (last is None or n <= last)]
        if not inside:
            return
        yield from (n * step for n in inside)


def _least_common_multiple(left: Fraction, right: Fraction) -> Fraction:
    return Fraction(math.lcm(left.numerator, right.numerator), math.gcd(left.denominator, right.denominator))


def _as_json(number: Fraction) -> Answer:
    if number.denominator == 1:
        return Found(number.numerator)
    return Found(float(number)) if abs(number) < 2**53 and exact(float(number)) == number else UNKNOWN
