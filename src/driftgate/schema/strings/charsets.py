"""Sets of code points, as sorted half-open intervals."""

from array import array
from collections.abc import Iterable
from functools import cache, lru_cache

from regress import Regex, RegressError

CharSet = tuple[tuple[int, int], ...]

CODE_POINTS = 0x110000
FIRST_SURROGATE = 0xD800
PAST_SURROGATES = 0xE000
# regress cannot be asked about surrogates, so the properties that hold them are listed.
_SURROGATE_PROPERTIES = frozenset({"Any", "Assigned", "C", "Other", "Cs", "Surrogate", "Unknown", "Zzzz"})


def merged(intervals: Iterable[tuple[int, int]]) -> CharSet:
    """The union of the intervals."""
    result: list[tuple[int, int]] = []
    for start, stop in sorted(intervals):
        if start >= stop:
            continue
        if result and start <= result[-1][1]:
            earlier_start, earlier_stop = result.pop()
            result.append((earlier_start, max(stop, earlier_stop)))
        else:
            result.append((start, stop))
    return tuple(result)


def complement(chars: CharSet) -> CharSet:
    gaps = []
    gap_start = 0
    for start, stop in chars:
        gaps.append((gap_start, start))
        gap_start = stop
    gaps.append((gap_start, CODE_POINTS))
    return merged(gaps)


def single(code_point: int) -> CharSet:
    return ((code_point, code_point + 1),)


def _listed(characters: str) -> CharSet:
    return merged((ord(character), ord(character) + 1) for character in characters)


def _span(first: str, last: str) -> tuple[int, int]:
    return ord(first), ord(last) + 1


ANY: CharSet = ((0, CODE_POINTS),)
DIGIT: CharSet = (_span("0", "9"),)
WORD = merged([*DIGIT, _span("A", "Z"), _span("a", "z"), *_listed("_")])
SPACE = merged([*_listed("\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"), _span("\u2000", "\u200a")])
DOT = complement(_listed("\n\r\u2028\u2029"))


def is_property(name: str) -> bool:
    """Whether ECMA-262 knows `\\p{name}`."""
    try:
        Regex(rf"\p{{{name}}}", "u")
    except RegressError:
        return False
    return True


@cache
def unicode_property(name: str) -> CharSet:
    """The members of `\\p{name}`, read off regress so that both use one version of Unicode."""
    intervals = []
    if name.rpartition("=")[2] in _SURROGATE_PROPERTIES:
        intervals.append((FIRST_SURROGATE, PAST_SURROGATES))
    for run in _matched_runs(Regex(rf"\p{{{name}}}+", "u"), _every_scalar_value()):
        start, stop = _span(run[0], run[-1])
        # The text has no surrogates, so a run can leap over them.
        intervals.append((start, min(stop, FIRST_SURROGATE)))
        intervals.append((max(start, PAST_SURROGATES), stop))
    return merged(intervals)


@lru_cache(maxsize=1024)
def ignoring_case(members: CharSet, atom: str, unicode: bool) -> CharSet:
    """What `atom`, which is one character or class and matches `members`, matches under the `i` flag.

    The flag only matters to characters that have another case, and regress is asked about each of those.
    """
    cased = unicode_property("Changes_When_Casemapped")
    uncased_members = complement(merged([*complement(members), *cased]))
    regex = Regex(f"(?:{atom})+", "iu" if unicode else "i")
    cased_members = _listed("".join(_matched_runs(regex, _spelled_out(cased))))
    return merged([*uncased_members, *cased_members])


def _matched_runs(regex: Regex, text: str) -> list[str]:
    encoded = text.encode()  # regress counts in bytes
    return [encoded[match.range()].decode() for match in regex.find_iter(text) or ()]


@cache
def _spelled_out(chars: CharSet) -> str:
    code_points = array("I")
    for start, stop in chars:
        code_points.extend(range(start, stop))
    return code_points.tobytes().decode("utf-32")


def _every_scalar_value() -> str:
    return _spelled_out(((0, FIRST_SURROGATE), (PAST_SURROGATES, CODE_POINTS)))
