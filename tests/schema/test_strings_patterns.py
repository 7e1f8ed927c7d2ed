import itertools
import random

import pytest
from regress import Regex

from driftgate.schema.strings import StringQuery, find_string, is_valid_pattern, matches

ATOMS = ["a", "a", "b", "1", "-", ".", "[ab]", "[^a]", r"\d", r"\w", r"\W", r"\s", "[^]", r"\n", "😀"]
ASSERTIONS = ["^", "$", r"\b", r"\B"]
QUANTIFIERS = ["", "", "", "*", "+", "?", "*?", "{2}", "{0,2}", "{2,3}", "{2,}"]
LETTERS = "ab1-\n😀"
SHORT_TEXTS = ["".join(text) for length in range(4) for text in itertools.product(LETTERS, repeat=length)]


def no_format(name, text):
    raise AssertionError("the query has no format")


def random_pattern(rng, depth=2):
    def term():
        roll = rng.random()
        if roll < 0.15:
            return rng.choice(ASSERTIONS)
        if roll < 0.3 and depth:
            return f"({rng.choice(['?=', '?!', '?<=', '?<!'])}{random_pattern(rng, depth - 1)})"
        if roll < 0.5 and depth:
            # Only outermost groups repeat: regress can run out of memory on nested empty loops.
            return f"({random_pattern(rng, depth - 1)}){rng.choice(QUANTIFIERS) if depth == 2 else ''}"
        return rng.choice(ATOMS) + rng.choice(QUANTIFIERS)

    return "|".join("".join(term() for _ in range(rng.randint(1, 3))) for _ in range(rng.choice([1, 1, 2])))


def random_whole_pattern(rng):
    return rng.choice(["{}", "^(?:{})$", "^(?:{})$", r"^({})\1$"]).format(random_pattern(rng))


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("b", "abc", "ac"),
        ("^a$", "a", "a\n"),
        ("^.$", "😀", "\r"),
        ("^.$", "\ud800", "\u2028"),
        (r"^\d\w$", "1_", "٣é"),
        (r"^\s$", "\ufeff", "\x85"),
        (r"\bcat\b", "écat", "_cat"),
        (r"^\ud83d\ude00\u{1F600}$", "😀😀", "😀"),
        (r"^\cJ\x41\0[\b]$", "\nA\0\b", "cJA0b"),
        (r"^\p{Lu}\P{L}$", "É1", "é1"),
        (r"^[^\p{Script=Greek}]$", "a", "λ"),
        (r"^(?<year>\d{2,4}?)$", "123", "12345"),
        (r"^(?=.*\d)(?!.*_).{3}$", "a1b", "a1_"),
        (r"(?<!-)$", "-a", "a-"),
        (r"(?<=a(?=b).)c", "abc", "acc"),
        (r"^(a|b)\1$", "bb", "ab"),
        (r"^(?<x>a|b)\k<x>$", "bb", "ab"),
        ("^(?i:a)b$", "Ab", "AB"),
        (r"^a\-\_[\w-.]{$", "a-_-{", "a-_,{"),
        ("^(?:a|(?=b)){3}b$", "ab", "aaaab"),
        ("^[ab]{2,200}$", "a" * 200, "a" * 201),
        ("^(?:(?:a?)+)*b$", "aab", "aac"),
        ("(" * 100 + "a" + ")" * 100, "a", "b"),
    ],
)
def test_patterns_have_their_ecma_meaning(pattern, matching, other):
    assert matches(pattern, matching)
    assert not matches(pattern, other)


@pytest.mark.parametrize(
    "pattern",
    [
        *("(", ")", "[b-a]", "a{2,1}", "[a-z&&[^b]]", r"(a)\2", r"\k<a>", "\ud800", r"\h", "[[:nope:]]"),
        *("(?i)a++", "(?>a)", "(?L)a", "(?x)[a b]", r"(?i)\<a", "a|" * 300_000),
    ],
    ids=lambda pattern: ascii(pattern[:20]),
)
def test_patterns_of_uncertain_meaning_are_invalid_and_decide_nothing(pattern):
    assert not is_valid_pattern(pattern)
    assert find_string(StringQuery(patterns=(pattern,)), no_format) == (None, False)
    assert find_string(StringQuery(not_patterns=(pattern,)), no_format) == (None, False)
    with pytest.raises(ValueError, match="not an ECMA-262 pattern"):
        matches(pattern, "a")


@pytest.mark.parametrize("pattern", ["^(a+)+$", "^(a|aa)*$", r"^(?=(a*)*$)\w+$", r"^(a+)+\1$", "^(a+)+(?<!b)$"])
def test_catastrophic_patterns_do_not_hang(pattern):
    assert not matches(pattern, "a" * 50_000 + "!")
    assert matches(pattern, "aaaa")


def test_matching_survives_more_states_than_the_cache_holds():
    rng = random.Random(0)
    noise = "".join(rng.choices("ab", k=9_000))
    # The first character must be remembered through every clearing of the cache.
    assert matches("^x.*a.{40}$", "x" + noise + "a" + "b" * 40)
    assert not matches("^x.*a.{40}$", "xa" + "b" * 41)


def test_matching_agrees_with_regress():
    rng = random.Random(1)
    for _ in range(400):
        pattern = random_whole_pattern(rng)
        regex = Regex(pattern, "u")
        for _ in range(15):
            text = "".join(rng.choices(LETTERS, k=rng.randint(0, 5)))
            assert matches(pattern, text) == (regex.find(text) is not None), (pattern, text)


def test_no_short_string_refutes_a_proof_and_every_value_is_real():
    rng = random.Random(2)
    proofs = values = 0
    for _ in range(200):
        query = StringQuery(
            min_length=rng.choice([0, 0, 1, 3]),
            max_length=rng.choice([None, None, 2, 3]),
            patterns=(random_whole_pattern(rng),),
            not_patterns=(random_whole_pattern(rng),),
            excluded=frozenset(rng.sample(SHORT_TEXTS[:10], 2)),
        )
        wanted, unwanted = Regex(query.patterns[0], "u"), Regex(query.not_patterns[0], "u")
        answer = find_string(query, no_format)
        meeting = [
            text
            for text in (SHORT_TEXTS if answer.value is None else [answer.value])
            if query.min_length <= len(text) <= (query.max_length or len(text)) and text not in query.excluded
            if wanted.find(text) and not unwanted.find(text)
        ]
        if answer.exhausted:
            proofs += 1
            assert meeting == [], query
        elif answer.value is not None:
            values += 1
            assert meeting == [answer.value], query
        else:
            assert any(mark in query.patterns[0] + query.not_patterns[0] for mark in (r"\1", "(?<")), query
    assert min(proofs, values) > 50
