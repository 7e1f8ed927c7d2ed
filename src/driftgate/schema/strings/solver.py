"""Answer a query that has patterns or formats.

Proofs search an outer language, which holds every string that meets the query. Values come from anywhere, and each
is checked against the query itself.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from driftgate.schema.strings.alphabet import Oddness, oddness
from driftgate.schema.strings.automaton import Machine, Trie
from driftgate.schema.strings.formats import KNOWN_FORMATS, Format
from driftgate.schema.strings.pattern import compile_pattern, trim_automata
from driftgate.schema.strings.query import GAVE_UP, NONE_EXISTS, StringAnswer, StringQuery, is_candidate
from driftgate.schema.strings.runs import split_by_length
from driftgate.schema.strings.search import Language, Search

_WORK_PER_QUERY = 2_000_000
_WORK_FOR_PROOF = 1_000_000
_WORK_PER_ATTEMPT = 200_000
_BEAM = 12
_MOST_SHAPES = 8
_MOST_REFINEMENTS = 40
_LONGEST_REFINED = 300
_LONGEST_MUTATED = 60
_MUTATIONS = "aA0-_.:/ (%é"


class Solver:
    def __init__(self, query: StringQuery, holds: Callable[[str, str], bool], tick: Callable[[], None]) -> None:
        self._query = query
        self._holds = holds
        self._tick = tick
        self._work_left = _WORK_PER_QUERY
        self._formats = [KNOWN_FORMATS[name] for name in query.formats if name in KNOWN_FORMATS]
        self._not_formats = [KNOWN_FORMATS[name] for name in query.not_formats if name in KNOWN_FORMATS]
        self._samples = [sample for known in self._formats for sample in known.samples]

    def solve(self, hints: Sequence[str]) -> StringAnswer:
        if self._contradicts_itself():
            return NONE_EXISTS
        value = self._first_valid([*hints, *self._samples])
        if value is not None:
            return StringAnswer(value, False)
        try:
            return self._solve_parts()
        finally:
            trim_automata()

    def _solve_parts(self) -> StringAnswer:
        parts = list(split_by_length(self._query))
        # The empty string is the last resort.
        parts.sort(key=lambda part: part.max_length == 0)
        proven = True
        for part in parts:
            solver = Solver(part, self._holds, self._tick)
            solver._work_left = self._work_left
            answer = solver._prove_or_find()
            if answer.value is not None:
                return answer
            self._work_left = solver._work_left
            proven &= answer.exhausted
        return StringAnswer(None, proven)

    def _contradicts_itself(self) -> bool:
        query = self._query
        implied = {*query.formats, *(wider for known in self._formats for wider in known.within)}
        return not implied.isdisjoint(query.not_formats) or not set(query.patterns).isdisjoint(query.not_patterns)

    def _prove_or_find(self) -> StringAnswer:
        outer = self._language(
            [_outer_bound(known, self._query.min_length) for known in self._formats],
            [shape for known in self._not_formats for shape in known.inner],
        )
        answer = self._search(outer, Oddness.SURROGATE, _WORK_FOR_PROOF)
        if answer.value in self._query.excluded:
            outer = _without(outer, self._query.excluded)
            answer = self._search(outer, Oddness.SURROGATE, _WORK_FOR_PROOF)
        if answer.exhausted:
            return NONE_EXISTS
        value = self._first_valid(self._candidates(outer, answer.value))
        if value is not None:
            return StringAnswer(value, False)
        if answer.value is not None:
            return self._refine(outer)
        # The patterns alone make a smaller search, and may already rule everything out.
        return StringAnswer(None, self._search(self._language((), ()), Oddness.SURROGATE, _WORK_FOR_PROOF).exhausted)

    def _language(self, required: Iterable[str], forbidden: Iterable[str]) -> Language:
        """The query's lengths and patterns, with the given patterns in place of its formats."""
        query = self._query
        limits = [query.max_length, *(known.max_length for known in self._formats if not known.overlong)]
        return Language(
            _machines([*required, *query.patterns], outer=True),
            _machines([*query.not_patterns, *forbidden], outer=False),
            query.min_length,
            min((limit for limit in limits if limit is not None), default=None),
        )

    def _search(self, language: Language, oddest: Oddness, most_work: int, beam: int | None = None) -> StringAnswer:
        if self._work_left <= 0:
            return GAVE_UP
        search = Search(language, oddest, self._tick, min(most_work, self._work_left), beam)
        answer = search.run()
        self._work_left -= search.work
        return answer

    def _candidates(self, outer: Language, shortest: str | None) -> Iterator[str]:
        """Texts that may meet the query, the most presentable first."""
        if self._formats:
            for shapes in islice(product(*(known.inner for known in self._formats)), _MOST_SHAPES):
                yield from self._presentable(self._language(shapes, [known.outer for known in self._not_formats]))
        if shortest and all(oddness(character) is Oddness.PLAIN for character in set(shortest)):
            yield shortest
        yield from self._presentable(outer)
        if self._not_formats and not self._formats:
            yield from self._presentable(self._language((), [known.outer for known in self._not_formats]))
        if self._not_formats:
            # Length limits are what the bounds of a format most often leave out.
            for length in (64, 254):
                yield from self._presentable(replace(outer, min_length=max(outer.min_length, length)))
        if shortest is not None:
            yield shortest
            # A backreference needs a part of the text again.
            if len(shortest) <= _LONGEST_MUTATED:
                yield from (shortest + shortest[:end] for end in range(1, len(shortest) + 1))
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
        return self._search(language, oddest, _WORK_FOR_PROOF, _BEAM) if answer == GAVE_UP else answer

    def _refine(self, outer: Language) -> StringAnswer:
        """Take the texts that fail the query out of the outer language, one by one."""
        refuted = set(self._query.excluded)
        for _ in range(_MOST_REFINEMENTS):
            answer = self._search(_without(outer, refuted), Oddness.SURROGATE, _WORK_PER_ATTEMPT)
            if answer.value is None:
                return answer
            verdict = self._meets_query(answer.value) if is_candidate(self._query, answer.value) else None
            if verdict:
                return answer
            if verdict is None or len(answer.value) > _LONGEST_REFINED:
                break
            refuted.add(answer.value)
        return GAVE_UP

    def _first_valid(self, texts: Iterable[str]) -> str | None:
        return next((text for text in texts if is_candidate(self._query, text) and self._meets_query(text)), None)

    def _meets_query(self, text: str) -> bool | None:
        """Whether `text` meets the patterns and formats, or None if a pattern cannot tell."""
        self._tick()
        query = self._query
        if not all(self._holds(name, text) for name in query.formats):
            return False
        if any(self._holds(name, text) for name in query.not_formats):
            return False
        for sources, wanted in ((query.patterns, True), (query.not_patterns, False)):
            for source in sources:
                pattern = compile_pattern(source)
                verdict = None if pattern is None else pattern.decide(text, self._tick)
                if verdict is not wanted:
                    return None if verdict is None else False
        return True


def _outer_bound(known: Format, min_length: int) -> str:
    if known.overlong and known.max_length is not None and min_length > known.max_length:
        return known.overlong
    return known.outer


def _machines(sources: Iterable[str], outer: bool) -> list[Machine]:
    """Leaving out an invalid pattern only widens the language, so proofs stay sound."""
    patterns = map(compile_pattern, dict.fromkeys(sources))
    return [pattern.automaton(outer) for pattern in patterns if pattern is not None]


def _without(language: Language, words: Iterable[str]) -> Language:
    return replace(language, forbidden=[*language.forbidden, Trie(words)])


def _mutations(samples: Iterable[str]) -> Iterator[str]:
    for sample in samples:
        for index in range(len(sample), -1, -1):
            for character in _MUTATIONS:
                yield sample[:index] + character + sample[index:]
                yield sample[:index] + character + sample[index + 1 :]
