import itertools
import random

import pytest

from driftgate.schema.formats import has_format as holds
from driftgate.schema.strings import FORMATS, STANDARD_FORMATS, StringQuery, find_string, matches
from driftgate.schema.strings.formats import KNOWN_FORMATS
from driftgate.schema.strings.parser import parse
from driftgate.schema.strings.syntax import Chars, Choice, Concat, Repeat

NOISE = [*'aAfFgTtZzPWYMDHS0123456789-+_.,:/?#@%~[]{}<>()"\\ *!\n\0é中\u200d', "::", "//", "%41", "xn--", "60", "--"]
STRICT_UUID = "^[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[1-8][0-9a-fA-F]{3}-[89abAB][0-9a-fA-F]{3}-[0-9a-fA-F]{12}$"
DOTTED_EMAIL = r"^(?!\.)(?!.*\.\.)[\w.+-]+@(?:[a-zA-Z0-9-]+\.)+[a-zA-Z]{2,}$"


def generate(node, rng):
    """A text along a random path through the pattern, ignoring its assertions."""
    match node:
        case Chars(members):
            start, stop = rng.choice(members)
            code_point = rng.choice([start, stop - 1, rng.randrange(start, stop)])
            return "a" if 0xD800 <= code_point < 0xE000 else chr(code_point)
        case Concat(items):
            return "".join(generate(item, rng) for item in items)
        case Choice(items):
            return generate(rng.choice(items), rng)
        case Repeat(body, least, most):
            most = least + 4 if most is None else most
            return "".join(generate(body, rng) for _ in range(rng.choice([least, most, rng.randint(least, most)])))
    return ""


def mutate(text, rng):
    index = rng.randint(0, len(text))
    return text[:index] + rng.choice(["", rng.choice(NOISE), rng.choice(NOISE)]) + text[index + rng.randint(0, 2) :]


def texts_near(known, rng, rounds):
    trees = [parse(pattern, unicode=True) for pattern in (known.outer, *known.inner)]
    for _ in range(rounds):
        for text in (rng.choice(known.samples), generate(rng.choice(trees), rng)):
            yield from (text, mutate(text, rng), mutate(mutate(text, rng), rng))


def test_every_format_has_valid_samples():
    assert KNOWN_FORMATS.keys() == FORMATS
    invalid = [(name, text) for name, known in KNOWN_FORMATS.items() for text in known.samples if not holds(name, text)]
    assert invalid == []


@pytest.mark.parametrize("name", sorted(FORMATS))
def test_the_bounds_bracket_the_validator(name):
    known = KNOWN_FORMATS[name]
    for text in texts_near(known, random.Random(name), 60):
        if holds(name, text):
            assert matches(known.outer, text), text
            if known.max_length is not None and len(text) > known.max_length:
                assert known.overlong and matches(known.overlong, text), text
            assert all(holds(wider, text) for wider in known.within), text
        else:
            assert not any(matches(inner, text) for inner in known.inner), text


def test_replacing_one_format_by_another_is_decided():
    for old, new in itertools.permutations(sorted(STANDARD_FORMATS), 2):
        value, exhausted = find_string(StringQuery(formats=(old,), not_formats=(new,)), holds)
        if value is None:
            assert exhausted or (old, new) == ("idn-hostname", "iri-reference"), (old, new)
            assert all(holds(new, sample) for sample in KNOWN_FORMATS[old].samples)
        else:
            assert holds(old, value) and not holds(new, value)


@pytest.mark.parametrize(
    "query",
    [
        StringQuery(formats=("uuid",), min_length=37),
        StringQuery(formats=("date",), max_length=9),
        StringQuery(formats=("hostname",), min_length=254),
        StringQuery(formats=("email",), max_length=0),
        StringQuery(formats=("email",), patterns=(DOTTED_EMAIL,), min_length=321),
        StringQuery(formats=("email",), not_patterns=("@",)),
        StringQuery(formats=("date",), not_patterns=(r"^\d{4}-\d\d-\d\d$",)),
        StringQuery(formats=("uri",), not_formats=("iri-reference",)),
        StringQuery(formats=("uuid", "ipv4")),
        StringQuery(patterns=(STRICT_UUID,), not_formats=("uuid",)),
        StringQuery(patterns=(r"^https://[a-z]+\.com/\w*$",), not_formats=("uri",)),
    ],
)
def test_proofs(query):
    assert find_string(query, holds) == (None, True)


@pytest.mark.parametrize(
    ("query", "value"),
    [
        (StringQuery(formats=("email",)), "user@example.com"),
        (StringQuery(formats=("email",), not_patterns=(DOTTED_EMAIL,)), "user@localhost"),
        (StringQuery(formats=("uuid",), not_patterns=(STRICT_UUID,)), "12345678-1234-1234-1234-123456789012"),
        (StringQuery(formats=("date-time",), not_patterns=("Z$",)), "2024-01-15T09:30:00+02:00"),
        (StringQuery(formats=("uri",), min_length=101, max_length=2048), "https://example.com/".ljust(101, "a")),
        (StringQuery(formats=("date",), patterns=("^2031-02-2[89]",)), "2031-02-28"),
        (StringQuery(not_formats=("email",)), "a"),
        (StringQuery(patterns=("^[a-z]+$",), not_formats=("hostname",)), "a" * 64),
    ],
)
def test_values_are_plausible(query, value):
    assert find_string(query, holds).value == value


@pytest.mark.parametrize(("name", "length"), [("email", 255), ("email", 321), ("hostname", 253), ("uri", 100_001)])
def test_long_values_keep_their_format(name, length):
    value = find_string(StringQuery(formats=(name,), min_length=length), holds).value
    assert len(value) == length
    assert holds(name, value)


def test_the_bounds_allow_for_a_display_name():
    assert holds("email", "Ann <user@example.com> ")
    assert not find_string(StringQuery(formats=("email",), patterns=("> $",)), holds).exhausted


def test_an_unknown_format_is_left_to_the_check():
    query = StringQuery(formats=("shout",), patterns=("^[a-c]$|^X$",))
    assert find_string(query, lambda name, text: text.isupper()).value == "X"
    assert find_string(query, lambda name, text: False) == (None, True)
