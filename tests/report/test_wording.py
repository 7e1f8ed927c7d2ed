"""What the reports say about each kind of finding."""

import json
from dataclasses import replace

import pytest
from compare.inline import compare
from report.pages import MAIN, Page, failed_call, removed, result, verdict, verdict_of
from repos import search

from driftgate.compare.calls import CallCoverage
from driftgate.compare.changes import SourceLine, change
from driftgate.compare.location import Location
from driftgate.contract.model import Contract
from driftgate.errors import EvolutionError
from driftgate.policy.apply import DEPRECATED_REASON
from driftgate.policy.model import Policy
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.report.formats import render
from driftgate.text import say

HEAD = "1a2b3c4d5e6f" + "0" * 28
FOR_PEOPLE = ["markdown", "text", "changelog"]


def read(found, format_name):
    if format_name == "text":
        return render(found, format_name)
    return Page(render(found, format_name)).text


def on_top(found):
    return Page(render(found, "markdown")).on_top


@pytest.mark.parametrize("format_name", ["markdown", "text"])
def test_a_witness_speaks_of_the_schemas(format_name):
    def tool(maximum, kind):
        return search(maximum) | {"outputSchema": {"type": "object", "properties": {"count": {"type": kind}}}}

    text = read(verdict([tool(100, "integer")], [tool(50, "number")]), format_name)
    assert 'The new schema rejects this call: {"query": ' in text
    assert 'The old schema ruled out this result: {"count": ' in text
    assert "worked" not in text
    assert "fails" not in text


@pytest.mark.parametrize("format_name", FOR_PEOPLE)
def test_a_call_that_really_failed_comes_first_with_both_outcomes(format_name):
    broken_package = change("schema-invalid", Location("package"), say("It does not start: {}", "No module named x"))
    text = read(verdict_of(removed("export"), broken_package, failed_call()), format_name)
    order = ['search {"limit": 80}', "limit must be at most 50", "No module named x", "export"]
    assert sorted(order, key=text.index) == order
    assert "before: worked" in text.lower()


def test_failed_calls_are_one_entry_with_the_outcome_of_each():
    found = verdict_of(*(failed_call(tool, after=f"error in {tool}.") for tool in "abcde"))
    assert on_top(found).count("A call that worked now fails.") == 1
    assert all(f"error in {tool}." in on_top(found) for tool in "abc")
    assert "and 2 more calls" in on_top(found)
    for format_name in FOR_PEOPLE:
        assert all(f"error in {tool}." in read(found, format_name) for tool in "abcde")


def test_a_call_that_shows_a_change_in_many_tools_is_the_evidence_for_all():
    first, second = verdict([search(name=n) for n in "ab"], [search(50, name=n) for n in "ab"]).changes
    text = on_top(verdict_of(first, replace(second, evidence="run", call=failed_call("b").call)))
    assert text.count("The maximum of") == 1
    assert 'b {"limit": 80}' in text


@pytest.mark.parametrize("format_name", FOR_PEOPLE)
def test_a_removal_says_where_its_name_still_stands_and_that_it_was_announced(format_name):
    mentions = (SourceLine("README.md", 41), Location("tools", "search", steps=("description",)))
    text = read(verdict_of(removed("export_csv", was_deprecated=True, mentions=mentions)), format_name)
    assert "export_csv is still named in README.md:41 and search.description." in text
    assert "deprecated before" in text.lower()


def test_the_line_of_removed_tools_tells_them_apart():
    accepted = replace(removed("d"), accepted=True, reason="Unused.")
    found = verdict_of(removed("a"), removed("b", was_deprecated=True), removed("c", was_deprecated=True), accepted)
    assert "Removed tools: a; b and c (both deprecated before); d (accepted: Unused.)\n" in on_top(found)


@pytest.mark.parametrize("format_name", FOR_PEOPLE)
def test_a_removal_that_the_config_allows_says_once_that_it_was_announced(format_name):
    found = verdict_of(replace(removed("a", was_deprecated=True), accepted=True, reason=DEPRECATED_REASON))
    entry = read(found, format_name).partition("The tool was removed.")[2]
    assert entry.lower().count("deprecated before") == 1
    assert "a (deprecated before, allowed by the config)" in on_top(found)


def test_each_kind_of_thing_that_is_gone_has_a_line():
    prompts = [{"name": "triage", "arguments": [{"name": "issue"}]}, {"name": "greet"}]
    old = Contract([search(page={})], prompts=prompts, capabilities={"tools": {"listChanged": True}})
    new = Contract([search()], prompts=[{"name": "triage"}], capabilities={"tools": {}})
    lines = Page(render(verdict_of(*compare(old, new)), "markdown")).lines_on_top
    assert [line for line in lines if line.startswith(("Removed", "Withdrawn"))] == [
        "Removed field: page (from search)",
        "Removed prompt: greet",
        "Removed prompt argument: issue (from triage)",
        "Withdrawn capability: tools.listChanged",
    ]


def test_a_hazard_says_where_in_the_tool_it_is():
    found = Verdict([result([search()], [search(owner={"type": "string", "format": "uuid"})])])
    for format_name in ("markdown", "text"):
        assert "It is at inputSchema.properties.owner." in read(found, format_name)


def test_a_renamed_tool_shows_both_names_and_the_confidence():
    found = verdict([search()], [search(name="search_issues")])
    assert f"Renamed tool: search → search_issues ({found.changes[0].confidence:.0%} sure)" in on_top(found)


@pytest.mark.parametrize("format_name", FOR_PEOPLE)
def test_an_accepted_break_gives_its_reason_and_no_fix(format_name):
    (tightened,) = verdict([search()], [search(50)]).changes
    text = read(verdict_of(replace(tightened, accepted=True, reason="Large pages time out.")), format_name)
    assert "Large pages time out." in text
    assert "Fix" not in text


def test_the_changelog_has_the_whole_of_a_long_reason():
    reason = "Because. " * 200 + "The end."
    assert reason in read(verdict_of(replace(removed("a"), reason=reason)), "changelog")


def inherited_and_own():
    own, inherited = verdict([search(name=n) for n in "ab"], [search(name=n, description=n) for n in "ab"]).changes
    return verdict_of(own, replace(inherited, inherited=say("This was on {} already.", "main")))


@pytest.mark.parametrize("format_name", ["markdown", "text"])
def test_inherited_changes_stand_apart(format_name):
    text = read(inherited_and_own(), format_name)
    own, _, inherited = text.partition("Inherited from the base (1)")
    assert "1 patch · 1 inherited" in own
    assert own.count("description of the tool") == inherited.count("description of the tool") == 1
    assert "This was on main already." in inherited


def test_an_inherited_change_that_fails_the_check_is_not_hidden():
    text = on_top(replace(inherited_and_own(), policy=Policy("patch")))
    assert "2 patch changes" in text
    assert "This was on main already." in text


def test_slash_commands_are_offered_only_where_they_are_set_up():
    found = Verdict([ServerResult("tracker", [removed("a")], baseline="outdated")], base=MAIN)
    assert "/driftgate accept" not in on_top(found)
    assert "/driftgate snapshot" not in on_top(found)
    assert "driftgate accept --reason" in on_top(found)

    text = on_top(replace(found, answerable_commit=HEAD))
    assert "/driftgate accept 1a2b3c4 why" in text
    assert "snapshot" not in text

    edited = Verdict([ServerResult("tracker", baseline="edited")], base=MAIN, answerable_commit=HEAD)
    assert "/driftgate snapshot 1a2b3c4," in on_top(edited)


def test_coverage_is_one_line_for_people_and_a_key_in_json():
    results = [ServerResult("a", calls=CallCoverage(3, 2, 9)), ServerResult("b", calls=CallCoverage(2, 2, 10))]
    found = Verdict([*results, ServerResult("c")])
    for format_name in ("markdown", "text"):
        assert "5 calls cover 4 of 19 tools." in read(found, format_name)
    calls = [server["calls"] for server in json.loads(render(found, "json"))["results"]]
    assert calls == [{"made": 3, "tools": 2, "of": 9}, {"made": 2, "tools": 2, "of": 10}, None]


def test_a_fold_says_what_is_in_it():
    found = verdict([search()], [search(200, label={}), search(name="a"), search(name="b")])
    assert "Non-breaking (4): 2 new tools, 1 new optional field and 1 relaxed constraint" in on_top(found)


def test_a_failed_start_shows_the_end_of_its_output_and_folds_the_rest():
    log = "".join(f"line {number}.\n" for number in range(50))
    page = Page(render(Verdict([ServerResult("a", error=EvolutionError("X", say("It ended."), log=log))]), "markdown"))
    assert "line 49." in page.on_top
    assert "line 0." not in page.on_top
    assert "line 0." in page.text


def test_reworded_description_is_a_word_diff_with_hidden_characters_shown():
    words = "one two three four five six seven eight nine ten"
    found = verdict([search(description=f"{words} old")], [search(description=f"{words} new\u200b")])
    assert "`… six seven eight nine ten` <del>`old`</del> <ins>`new\\u200b`</ins>" in render(found, "markdown")


def test_long_witness_is_abridged_for_people_and_whole_in_json():
    found = verdict([search(query={"type": "string"})], [search(query={"type": "string", "maxLength": 5000})])
    assert "(5,001 characters)" in render(found, "markdown")
    assert "a" * 5001 in render(found, "json")
