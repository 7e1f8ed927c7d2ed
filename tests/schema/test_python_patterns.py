"""The Python spellings of patterns mean what they do in pydantic, which is run here as the judge."""

import itertools
import random
import re
from typing import Annotated

import pytest
from pydantic import StringConstraints, TypeAdapter, ValidationError
from regress import Regex

from driftgate import check_inclusion, diff_tool_snapshots
from driftgate.schema.strings import compiles_in_javascript, is_python_spelling, matches

TEXTS = ["".join(text) for length in range(4) for text in itertools.product("aAb1-] \n", repeat=length)]
TEXTS += ["\u212a", "\u017f", "é", "É", "λ", "😀", "\a", "{a}"]


def pydantic_accepts(pattern):
    adapter = TypeAdapter(Annotated[str, StringConstraints(pattern=pattern)])

    def accepts(text):
        try:
            adapter.validate_python(text)
        except ValidationError:
            return False
        return True

    return accepts


@pytest.mark.parametrize(
    "pattern",
    [
        *("(?i)^ab?$", "(?i)^[a-z]+$", "(?i)^[^a]$", "(?i)^é$", "^a(?i)a$|^b$", "^(a(?i)a)a$", "(?i)^a(?-i)a$"),
        *("(?i)^(?-i:a)a$", "(?s)^a.b$", "(?m)^a$", r"(?m)\Aa$", r"(?m)^a\z", "(?is)^a.$", "(?U)^a+$"),
        *("(?x)^ a b? # and no more\n $", r"(?x)^a\ b$", "^(?x: a ) b$", "^(?P<first>a+)(?P<second>b)$"),
        *("^[[:alpha:][:digit:]]+$", "^[^[:punct:]]$", "^[]a]+$", r"^\pL$", r"^\p{Greek}$", r"^\p{Lu}\-?$"),
        *(r"^\x{41}$", r"^\U0001F600$", r"^\a$", r"(?i)^\{a}$", r"(?i)^[a\-1]+$"),
    ],
)
def test_a_pattern_means_what_it_does_in_pydantic(pattern):
    accepts = pydantic_accepts(pattern)
    accepted = [text for text in TEXTS if accepts(text)]
    assert is_python_spelling(pattern)
    assert [text for text in TEXTS if matches(pattern, text)] == accepted != []


@pytest.mark.parametrize("pattern", [r"\Aa+\Z", "^a{,2}$", "^(?P<x>a|b)(?P=x)$", "^a(?#why)b$", "(?a)^a$"])
def test_a_pattern_that_only_re_takes_means_what_it_does_there(pattern):
    texts = [text for text in TEXTS if not (pattern.endswith("$") and text.endswith("\n"))]
    assert [text for text in texts if matches(pattern, text)] == [text for text in texts if re.search(pattern, text)]


def test_flags_agree_with_regress():
    rng = random.Random(0)
    atoms = ["a", "K", "[^a]", "[r-t]", r"\w", r"\W", r"\P{Lu}", ".", "^", "$", r"\b", "(?-i:a)", "(?s:.)"]
    for _ in range(150):
        pattern = f"(?{rng.choice(['i', 'm', 'is', 'im'])}:{''.join(rng.choices(atoms, k=3))})"
        regex = Regex(pattern, "u")
        for _ in range(20):
            text = "".join(rng.choices("aAkS\u212a\u017f-\n", k=rng.randint(0, 4)))
            assert matches(pattern, text) == (regex.find(text) is not None), (pattern, text)


@pytest.mark.parametrize(
    ("old", "new", "evidence"),
    [
        ("(?i)^[a-z]+$", "^[a-z]+$", "witness"),
        ("^[a-z]+$", "(?i)^[a-z]+$", "proof"),
        ("^(?P<year>[0-9]{2,4})$", "^(?P<year>[0-9]{4})$", "witness"),
        ("^([a-z]+)$", "^(?P<slug>[a-z]+)$", "proof"),
        (r"\A[a-z]+\Z", r"\A[a-y]+\Z", "witness"),
        (r"\A[a-z]+\Z", "^[a-z]+$", "proof"),
        ("(?s)^a.$", "^a.$", "rule"),  # jsonschema-rs misreads the flag, so no plain validator confirms it
    ],
)
def test_an_edit_to_such_a_pattern_is_decided(old, new, evidence):
    fields = [{"type": "string", "pattern": pattern} for pattern in (old, new)]
    tools = [[{"name": "t", "inputSchema": {"type": "object", "properties": {"x": field}}}] for field in fields]
    (change,) = diff_tool_snapshots(*tools).value
    assert (change.evidence, change.type == "breaking") == (evidence, evidence != "proof")
    if evidence == "witness":
        assert re.search(old, change.witness["x"]) and not re.search(new, change.witness["x"])
    if evidence == "proof":
        assert check_inclusion(*fields).included


def test_javascript_refuses_what_is_not_ecma_under_the_unicode_flag():
    refused = ["(?i)a", "(?P<n>a)", r"\Aa", "a++", "[[:alpha:]]", r"\p{Han}", r"[\w-.]", "a{", r"\_", r"a\-", "(" * 999]
    accepted = ["^[a-z]+$", r"(?<n>a)\k<n>", r"\p{Script=Han}", r"[\-]", r"\/", "\ud800", "a|" * 300_000]
    assert [pattern for pattern in refused if compiles_in_javascript(pattern)] == []
    assert all(map(compiles_in_javascript, accepted))
