"""Answer a query that has patterns or formats.

Proofs search an outer language, which holds every string that meets the query. Values come from anywhere, and each
is checked against the query itself.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

from driftgate.schema.budget import Budget
from driftgate.schema.strings.alphabet import Oddness, oddness
from driftgate.schema.strings.automaton import Machine, Trie
from driftgate.schema.strings.formats import KNOWN_FORMATS, Format
from driftgate.schema.strings.matcher import Matcher
from driftgate.schema.strings.pattern import compile_pattern
from driftgate.schema.strings.query import GAVE_UP, NONE_EXISTS, FormatCheck, StringAnswer, StringQuery, is_candidate
from driftgate.schema.strings.runs import split_by_length
from driftgate.schema.strings.search import Language, Search

_WORK_PER_QUERY = 2_000_000
_WORK_FOR_PROOF = 1_000_000
_WORK_PER_ATTEMPT = 200_000
_WORK_PER_CHECK = 8
_BEAM = 12
_MOST_SHAPES = 8
_MOST_REFINEMENTS = 40
_LONGEST_REFINED = 300
_LONGEST_MUTATED = 60
_MUTATIONS = "aA0-_.:/ (%é"
# Length limits are what the bounds of a format most often leave out.
_COMMON_LENGTH_LIMITS = (64, 254)
_MOST_REMEMBERED = 2_000
_LONGEST_REMEMBERED = 1_000


class _Solved(NamedTuple):
    answer: StringAnswer
    steps: int


# Many tools of one server ask the same question.
_remembered: dict[tuple[StringQuery, FormatCheck, tuple[str, ...]], _Solved] = {}


def solve(query: StringQuery, holds: FormatCheck, hints: Sequence[str], budget: Budget) -> StringAnswer:
    """A remembered answer costs as many steps as it first did, so memory never changes where a budget runs out."""
    key = (query, holds, tuple(hints))
    if key in _remembered:
        budget.tick(_remembered[key].steps)
        return _remembered[key].answer
    used_before = budget.used
    answer = _Solver(query, holds, Matcher(budget), _WORK_PER_QUERY).solve(hints)
    if len(_remembered) < _MOST_REMEMBERED and len(answer.value or "") <= _LONGEST_REMEMBERED:
        _remembered[key] = _Solved(answer, budget.used - used_before)
    return answer


class _Solver:
    def __init__(self, query: StringQuery, holds: FormatCheck, matcher: Matcher, work: int) -> None:
        self._query = query
        self._holds = holds
        self._matcher = matcher
        self._work_left = work
        self._formats = _known(query.formats)
        self._not_formats = _known(query.not_formats)
        self._samples: list[str] = []
        for known in self._formats:
            self._samples += known.samples

    def solve(self, hints: Sequence[str]) -> StringAnswer:
        if self._contradicts_itself():
            return NONE_EXISTS
        value = self._first_valid([*hints, *self._samples])
        if value is not None:
            return StringAnswer(value)
        return self._solve_each_band_of_lengths()

    def _contradicts_itself(self) -> bool:
        query = self._query
        if set(query.patterns) & set(query.not_patterns):
            return True
        implied = set(query.formats)
        for known in self._formats:
            implied.update(known.within)
        return not implied.isdisjoint(query.not_formats)

    def _solve_each_band_of_lengths(self) -> StringAnswer:
        parts = split_by_length(self._query)
        # The empty string is the last resort.
        parts.sort(key=lambda part: part.max_length == 0)
        result = NONE_EXISTS
        for part in parts:
            solver = _Solver(part, self._holds, self._matcher, self._work_left)
            answer = solver._prove_or_find()
            if answer.value is not None:
                return answer
            if not answer.exhausted:
                result = GAVE_UP
            self._work_left = solver._work_left
        return result

    def _prove_or_find(self) -> StringAnswer:
        outer = self._outer_language()
        shortest = self._search(outer, Oddness.SURROGATE, _WORK_FOR_PROOF)
        if shortest.value in self._query.excluded:
            outer = _without(outer, self._query.excluded)
            shortest = self._search(outer, Oddness.SURROGATE, _WORK_FOR_PROOF)
        if shortest.exhausted:
            return NONE_EXISTS
        value = self._first_valid(self._candidates(outer, shortest.value))
        if value is not None:
            return StringAnswer(value)
        if shortest.value is not None:
            return self._refine(outer)
        # The patterns alone make a smaller search, and may already rule everything out.
        if self._search(self._language([], []), Oddness.SURROGATE, _WORK_FOR_PROOF).exhausted:
            return NONE_EXISTS
        return GAVE_UP

    def _outer_language(self) -> Language:
        possibly_valid = [known.outer_bound(self._query.min_length) for known in self._formats]
        surely_refused: list[str] = []
        for known in self._not_formats:
            surely_refused += known.inner
        return self._language(possibly_valid, surely_refused)

    def _language(self, required: Iterable[str], forbidden: Iterable[str]) -> Language:
        """The query's lengths and patterns, with the given patterns in place of its formats."""
        query = self._query
        limits = [query.max_length]
        limits += [known.max_length for known in self._formats if not known.overlong]
        return Language(
            required=self._machines([*required, *query.patterns], outer=True),
            forbidden=self._machines([*query.not_patterns, *forbidden], outer=False),
            min_length=query.min_length,
            max_length=min((limit for limit in limits if limit is not None), default=None),
        )

    def _machines(self, sources: Iterable[str], outer: bool) -> list[Machine]:
        machines: list[Machine] = []
        for source in dict.fromkeys(sources):
            # Leaving out an invalid pattern only widens the language, so proofs stay sound.
            if pattern := compile_pattern(source):
                machines.append(self._matcher.automaton(pattern.outer if outer else pattern.inner))
        return machines

    def _search(self, language: Language, oddest: Oddness, most_work: int, beam: int | None = None) -> StringAnswer:
        if self._work_left <= 0:
            return GAVE_UP
        search = Search(language, oddest, self._matcher.meter, min(most_work, self._work_left), beam)
        answer = search.run()
        self._work_left -= search.work
        return answer

    def _candidates(self, outer: Language, shortest: str | None) -> Iterator[str]:
        """Texts that may meet the query, the most presentable first."""
        possibly_refused = [known.outer for known in self._not_formats]
        if self._formats:
            shapes_of_each = [known.inner for known in self._formats]
            for shapes in islice(product(*shapes_of_each), _MOST_SHAPES):
                yield from self._presentable(self._language(shapes, possibly_refused))
        if shortest and all(oddness(character) is Oddness.PLAIN for character in set(shortest)):
            yield shortest
        yield from self._presentable(outer)
        if self._not_formats and not self._formats:
            yield from self._presentable(self._language([], possibly_refused))
        if self._not_formats:
            for length in _COMMON_LENGTH_LIMITS:
                yield from self._presentable(replace(outer, min_length=max(outer.min_length, length)))
        if shortest is None:
            return
        yield shortest
        if len(shortest) <= _LONGEST_MUTATED:
            # A backreference needs a part of the text again.
            for end in range(1, len(shortest) + 1):
                yield shortest + shortest[:end]
            yield from _mutations([*self._samples[:3], shortest])

    def _presentable(self, language: Language) -> Iterator[str]:
        """A text of `language` in the plainest characters that it allows, and empty only if it must be."""
        filled = replace(language, min_length=max(language.min_length, 1))
        for oddest in (Oddness.PLAIN, Oddness.PRINTABLE, Oddness.LAYOUT, Oddness.INVISIBLE):
            answer = self._attempt(filled, oddest)
            if answer.value in self._query.excluded:
                answer = self._attempt(_without(filled, self._query.excluded), oddest)
            if answer.value is not None:
                yield answer.value
            if not answer.exhausted:
                return
            if oddest is Oddness.PRINTABLE:
                yield ""

    def _attempt(self, language: Language, oddest: Oddness) -> StringAnswer:
        answer = self._search(language, oddest, _WORK_PER_ATTEMPT)
        if answer == GAVE_UP:
            return self._search(language, oddest, _WORK_FOR_PROOF, _BEAM)
        return answer

    def _refine(self, outer: Language) -> StringAnswer:
        """Take the texts that fail the query out of the outer language, one by one."""
        refuted = set(self._query.excluded)
        for _ in range(_MOST_REFINEMENTS):
            answer = self._search(_without(outer, refuted), Oddness.SURROGATE, _WORK_PER_ATTEMPT)
            if answer.value is None:
                return answer
            if not is_candidate(self._query, answer.value):
                return GAVE_UP
            verdict = self._meets_query(answer.value)
            if verdict:
                return answer
            if verdict is None or len(answer.value) > _LONGEST_REFINED:
                return GAVE_UP
            refuted.add(answer.value)
        return GAVE_UP

    def _first_valid(self, texts: Iterable[str]) -> str | None:
        for text in texts:
            if is_candidate(self._query, text) and self._meets_query(text):
                return text
        return None

    def _meets_query(self, text: str) -> bool | None:
        """Whether `text` meets the patterns and formats, or None if a pattern cannot tell."""
        self._matcher.meter.spend(_WORK_PER_CHECK)
        query = self._query
        if not all(self._holds(name, text) for name in query.formats):
            return False
        if any(self._holds(name, text) for name in query.not_formats):
            return False
        for sources, wanted in ((query.patterns, True), (query.not_patterns, False)):
            for source in sources:
                verdict = self._matcher.decide(source, text)
                if verdict is None:
                    return None
                if verdict != wanted:
                    return False
        return True


def _known(names: Iterable[str]) -> list[Format]:
    return [KNOWN_FORMATS[name] for name in names if name in KNOWN_FORMATS]


def _without(language: Language, words: Iterable[str]) -> Language:
    return replace(language, forbidden=[*language.forbidden, Trie(words)])


def _mutations(samples: Iterable[str]) -> Iterator[str]:
    """Each sample with one character put in, or put in the place of another."""
    for sample in samples:
        for index in range(len(sample), -1, -1):
            for character in _MUTATIONS:
                yield sample[:index] + character + sample[index:]
                yield sample[:index] + character + sample[index + 1 :]
