"""Sets of code points, as sorted half-open intervals."""

from array import array
from collections.abc import Iterable
from functools import cache

from regress import Regex

CharSet = tuple[tuple[int, int], ...]

CODE_POINTS = 0x110000
SURROGATES = (0xD800, 0xE000)
# regress cannot be asked about surrogates, so the properties that hold them are listed.
_SURROGATE_PROPERTIES = frozenset({"Any", "Assigned", "C", "Other", "Cs", "Surrogate", "Unknown", "Zzzz"})


def merged(intervals: Iterable[tuple[int, int]]) -> CharSet:
    result: list[tuple[int, int]] = []
    for start, stop in sorted(intervals):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(stop, result[-1][1]))
        elif start < stop:
            result.append((start, stop))
    return tuple(result)


def complement(chars: CharSet) -> CharSet:
    edges = [0, *(edge for interval in chars for edge in interval), CODE_POINTS]
    return merged(zip(edges[::2], edges[1::2], strict=True))


def single(code_point: int) -> CharSet:
    return ((code_point, code_point + 1),)


def _listed(characters: str) -> CharSet:
    return merged((ord(character), ord(character) + 1) for character in characters)


ANY: CharSet = ((0, CODE_POINTS),)
DIGIT: CharSet = ((0x30, 0x3A),)
WORD = merged([*DIGIT, (0x41, 0x5B), (0x61, 0x7B), *_listed("_")])
SPACE = merged([*_listed("\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"), (0x2000, 0x200B)])
DOT = complement(_listed("\n\r\u2028\u2029"))


@cache
def unicode_property(name: str) -> CharSet:
    """The members of `\\p{name}`, read off regress so that both use one version of Unicode."""
    text, encoded = _every_scalar_value()
    intervals = [SURROGATES] if name.rpartition("=")[2] in _SURROGATE_PROPERTIES else []
    for match in Regex(rf"\p{{{name}}}+", "u").find_iter(text) or ():
        run = encoded[match.range()].decode()
        start, stop = ord(run[0]), ord(run[-1]) + 1
        intervals += [(start, min(stop, SURROGATES[0])), (max(start, SURROGATES[1]), stop)]
    return merged(interval for interval in intervals if interval[0] < interval[1])


@cache
def _every_scalar_value() -> tuple[str, bytes]:
    code_points = array("I", range(CODE_POINTS))
    del code_points[SURROGATES[0] : SURROGATES[1]]
    text = code_points.tobytes().decode("utf-32")
    return text, text.encode()
