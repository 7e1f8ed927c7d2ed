"""Building a number from plain constraints. The arithmetic is exact, so that 0.3 is a multiple of 0.1."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import count, islice

from driftgate.schema.evaluate import BOUND_TESTS
from driftgate.schema.node import Node
from driftgate.schema.solver.answers import NO_VALUE, UNKNOWN, Answer, Found, Search, gather
from driftgate.schema.values import exact

_TRIES = 500
_FINER_SPACINGS = [Fraction(1, 2), *(Fraction(1, 10**digits) for digits in range(1, 18))]
_LARGEST_EXACT_FLOAT = 2**53


def build_number(search: Search, parts: list[Node], *, whole: bool) -> Answer:
    return _NumberBuilder(search, parts, whole).build()


class _NumberBuilder:
    def __init__(self, search: Search, parts: list[Node], whole: bool) -> None:
        self._search = search
        self._bounds = {keyword: _exactly(parts, keyword) for keyword in BOUND_TESTS}
        self._low = max(self._bounds["minimum"] + self._bounds["exclusiveMinimum"], default=None)
        self._high = min(self._bounds["maximum"] + self._bounds["exclusiveMaximum"], default=None)
        self._factors = _exactly(parts, "multipleOf")
        self._refused_factors = _exactly(parts, "notMultipleOf")
        if whole:
            self._factors.append(Fraction(1))
        else:
            self._refused_factors.append(Fraction(1))
        self._excluded: set[Fraction] = set()
        for values in gather(parts, "notEnum"):
            self._excluded.update(map(exact, values))

    def build(self) -> Answer:
        if self._factors:
            spacing = reduce(_least_common_multiple, self._factors)
            if any(spacing % factor == 0 for factor in self._refused_factors):
                return NO_VALUE
            return self._first_multiple_that_fits(spacing)
        if self._low is not None and self._high is not None and self._low >= self._high:
            if self._fits(self._low):
                return _as_json(self._low)
            return NO_VALUE
        for spacing in _FINER_SPACINGS:
            answer = self._first_multiple_that_fits(spacing)
            if isinstance(answer, Found):
                return answer
        return UNKNOWN

    def _first_multiple_that_fits(self, spacing: Fraction) -> Answer:
        most_tries = len(self._excluded) + _TRIES
        tries = 0
        for number in islice(self._multiples(spacing), most_tries):
            if self._fits(number):
                return _as_json(number)
            tries += 1
        if tries < most_tries:  # the range holds no others
            return NO_VALUE
        return UNKNOWN

    def _fits(self, number: Fraction) -> bool:
        self._search.budget.tick()
        for keyword, limits in self._bounds.items():
            if not all(BOUND_TESTS[keyword](number, limit) for limit in limits):
                return False
        if number in self._excluded:
            return False
        return all(number % factor != 0 for factor in self._refused_factors)

    def _multiples(self, spacing: Fraction) -> Iterator[Fraction]:
        """The multiples of the spacing in the range, outwards from the one nearest to 1."""
        first = last = None
        start = math.ceil(1 / spacing)
        if self._low is not None:
            first = math.ceil(self._low / spacing)
            start = max(start, first)
        if self._high is not None:
            last = math.floor(self._high / spacing)
            start = min(start, last)

        def is_in_range(multiple: int) -> bool:
            return (first is None or multiple >= first) and (last is None or multiple <= last)

        for distance in count():
            nearby = dict.fromkeys((start + distance, start - distance))
            inside = list(filter(is_in_range, nearby))
            if not inside:
                return
            for multiple in inside:
                yield multiple * spacing


def _exactly(parts: list[Node], keyword: str) -> list[Fraction]:
    return [exact(number) for number in gather(parts, keyword)]


def _least_common_multiple(left: Fraction, right: Fraction) -> Fraction:
    return Fraction(math.lcm(left.numerator, right.numerator), math.gcd(left.denominator, right.denominator))


def _as_json(number: Fraction) -> Answer:
    """A fraction is only of use if a float can carry it."""
    if number.denominator == 1:
        return Found(number.numerator)
    if abs(number) < _LARGEST_EXACT_FLOAT and exact(float(number)) == number:
        return Found(float(number))
    return UNKNOWN
