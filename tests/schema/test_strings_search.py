import string
import subprocess
import sys

import pytest

from driftgate.schema.budget import Budget, OutOfBudget
from driftgate.schema.strings import StringQuery, find_string

PASSWORD = r"^(?=.*[a-z])(?=.*[A-Z])(?=.*\d).{8,64}$"


def no_format(name, text):
    raise AssertionError("the query has no format")


def difference(old, new, **others):
    return StringQuery(patterns=(old,), not_patterns=(new,), **others)


@pytest.mark.parametrize(
    ("query", "value"),
    [
        (StringQuery(), "a"),
        (StringQuery(max_length=0), ""),
        (StringQuery(min_length=3, excluded=frozenset({"aaa"})), "aab"),
        (StringQuery(max_length=1, excluded=frozenset(string.ascii_letters + string.digits)), "-"),
        (StringQuery(patterns=("^a*$",)), "a"),
        (StringQuery(patterns=("^[ab]$",), excluded=frozenset("a")), "b"),
        (StringQuery(patterns=(PASSWORD,)), "aaaaaaA1"),
        (StringQuery(patterns=(r"""^(["'])\w+\1$""",)), "'a'"),
        (StringQuery(patterns=(r"^(\d{3})-\1$",)), "111-111"),
        (StringQuery(not_patterns=("^.*$",)), "\n"),
        (difference("^a*$", "^a+$"), ""),
        (difference("^[a-z0-9]+$", "^[a-z]+$"), "1"),
        (difference(r"^[\0a]$|^bb$", "a"), "bb"),
        (difference(r"^\p{L}+$", "^[a-zA-Z]+$"), "é"),
        (difference(r"^[A-Z]{2,5}-\d+$", r"^[A-Z]{2,4}-\d+$"), "AAAAA-1"),
        (difference("a.{30}$", "a.{29}$"), "ab" + "a" * 29),
    ],
)
def test_values_are_short_and_plain(query, value):
    assert find_string(query, no_format) == (value, False)


@pytest.mark.parametrize(
    "query",
    [
        StringQuery(min_length=2, max_length=1),
        StringQuery(max_length=0, excluded=frozenset({""})),
        StringQuery(patterns=("^[ab]$",), excluded=frozenset("ab")),
        StringQuery(patterns=("^(ab)+c$",), min_length=2**53, max_length=2**53),
        StringQuery(patterns=("^a{1,9}$",), min_length=2**53),
        difference("^[a-z]+$", r"^\w+$"),
        difference("^[a-z]+$", "^[a-z]{1,5}$", max_length=5),
        difference("^.{1,50000}$", "^.{0,60000}$"),
        difference("^a{150}$", "^[ab]{100,}$"),
        difference("^a+$", "^a{101,200}$", min_length=101, max_length=200),
        difference(PASSWORD, r"^(?=.*\d).{6,}$"),
        difference("^[a-z-]+(?<!-)$", "[a-z]$"),
        difference(r"^([a-z])\1$", "^[a-z]+$"),
        difference("^aa$", r"^(.)\1$"),
        difference("(?P<n>a)", "(?P<n>a)"),
    ],
)
def test_proofs(query):
    assert find_string(query, no_format) == (None, True)


@pytest.mark.parametrize(
    ("query", "length"),
    [
        (StringQuery(min_length=100_001), 100_001),
        (StringQuery(patterns=("^x(abc)+y$",), min_length=100_002), 100_004),
        (difference("^(aa)+$", "^(aaa)+$", min_length=60_000), 60_002),
        (difference("^[a-z]{1,30000}$", "^[a-z]{1,20000}$"), 20_001),
        (difference("^a+$", "^a{101,200}$", min_length=101), 201),
        (difference("^a{100,200}$", "^a{101,200}$"), 100),
        (difference("^[ab]{150}$", "^a{101,200}$"), 150),
    ],
)
def test_long_values_are_as_short_as_they_can_be(query, length):
    assert len(find_string(query, no_format).value) == length


@pytest.mark.parametrize(
    "query",
    [
        StringQuery(min_length=2**53),
        StringQuery(min_length=2**53, patterns=("a",)),
        StringQuery(patterns=("^[\\ud800-\\udbff]$",)),
        StringQuery(patterns=(r"^(a+)+\1b$",), not_patterns=(r"^(a+)+\1+b$",), min_length=60),
    ],
)
def test_giving_up_is_not_a_proof(query):
    assert find_string(query, no_format) == (None, False)


@pytest.mark.parametrize("query", [StringQuery(min_length=2), StringQuery(patterns=("^..",))])
def test_the_first_hint_that_fits_wins(query):
    assert find_string(query, no_format, hints=["x", "\ud800\ud800", "PROJ-1", "other"]).value == "PROJ-1"


def test_the_budget_ends_a_search_and_spoils_nothing():
    query = difference("^a{99}b?$", "^a{99}$")
    with pytest.raises(OutOfBudget):
        find_string(query, no_format, budget=Budget(steps=100))
    assert find_string(query, no_format).value == "a" * 99 + "b"


def test_a_remembered_answer_costs_what_it_first_did():
    query = difference("^c{77}b?$", "^c{77}$")
    first, again = Budget(), Budget()
    assert find_string(query, no_format, budget=first) == find_string(query, no_format, budget=again)
    assert first.used == again.used > 100
    with pytest.raises(OutOfBudget):
        find_string(query, no_format, budget=Budget(steps=first.used - 1))


def test_a_plain_query_loads_no_regex_machinery():
    script = (
        "import sys; from driftgate.schema.strings import *; find_string(StringQuery(), None);"
        "print('driftgate.schema.strings.pattern' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
