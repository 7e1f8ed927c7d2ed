"""One cause is one entry, in the comment, the terminal and the changelog alike."""

from dataclasses import replace

import pytest
from compare.inline import compare
from report.pages import MAIN, Page, result, verdict, verdict_of
from repos import search

from driftgate.contract.model import Contract
from driftgate.policy.verdict import Verdict
from driftgate.report.entries import change_entries, describe_changes
from driftgate.report.formats import render

NAMES = [f"tool{number:02}" for number in range(20)]
STRING = {"type": "string"}
NULLABLE = {"type": ["string", "null"]}


def readings(found):
    """What a person reads in each format."""
    return Page(render(found, "markdown")).on_top, render(found, "text"), Page(render(found, "changelog")).text


def descriptions(found, change_type="breaking"):
    return [describe_changes(entry) for entry in change_entries(found, change_type)]


def test_same_finding_on_many_tools_is_one_entry():
    found = verdict([search(name=name) for name in NAMES], [search(50, name=name) for name in NAMES])
    for text in readings(found):
        assert text.count("The maximum of limit") == 1
        assert "20 tools" in text


@pytest.mark.parametrize("format_name", ["markdown", "text", "changelog"])
def test_an_entry_for_many_tools_still_names_each(format_name):
    old = [search(name=name) for name in NAMES] + [search(name=f"old_{name}", **{name: {}}) for name in NAMES]
    new = [search(50, name=name, description="New.", **{f"new_{name}": {}}) for name in NAMES]
    text = render(verdict(old, new), format_name)
    for name in NAMES:
        assert f"old_{name}" in text
        assert f"new_{name}" in text
        assert text.count(name) >= 5  # the two above, and its three changes
    assert " more" not in text


def test_same_edit_to_different_fields_is_one_entry():
    old = [search(name=name, **{f"{name}_id": NULLABLE}) for name in NAMES]
    new = [search(name=name, **{f"{name}_id": STRING}) for name in NAMES]
    (description,) = descriptions(verdict(old, new))
    assert description.startswith("The type of 20 fields changed")
    assert "tool07 (tool07_id)" in Page(render(verdict(old, new), "changelog")).text


def test_different_edits_stay_apart():
    found = verdict([search(name="a"), search(name="b")], [search(50, name="a"), search(60, name="b")])
    assert len(descriptions(found)) == 2


@pytest.mark.parametrize(
    ("fields", "expected"),
    [("ab", "The optional fields a and b were added."), ("abcde", "5 optional fields were added.")],
)
def test_several_fields_are_put_in_the_plural(fields, expected):
    found = verdict([search()], [search(**dict.fromkeys(fields, STRING))])
    assert descriptions(found, "non-breaking") == [expected]


def test_an_input_and_an_output_are_different_causes():
    def tool(description):
        schema = {"type": "object", "properties": {"id": {"description": description}}}
        return {"name": "get", "inputSchema": schema, "outputSchema": schema}

    assert len(descriptions(verdict([tool("Old.")], [tool("New.")]), "patch")) == 2


def test_a_shared_rename_shows_its_lowest_confidence():
    def tools(field, descriptions):
        return [search(name=text, **{field: STRING | {"description": text}}) for text in descriptions]

    new = tools("target", ["First.", "Second."])
    new[1]["inputSchema"]["properties"]["target"]["description"] = "Second. And more."
    found = verdict(tools("ref", ["First.", "Second."]), new)
    lowest, highest = sorted(change.confidence for change in found.changes if change.confidence)
    (description,) = descriptions(found)
    assert lowest < highest
    assert f"{lowest:.0%}" in description


def test_same_finding_in_several_servers_is_one_entry_that_keeps_every_id():
    results = [replace(result([search()], [search(50)], name), hazards=[]) for name in ("full", "lite")]
    found = Verdict(results, base=MAIN)
    for text in readings(found):
        assert text.count("The maximum of limit") == 1
        assert "search in full and lite" in text
    for format_name in ("markdown", "text"):
        assert all(change.id in render(found, format_name) for change in found.changes)


def test_the_changelog_says_which_server_lost_which_tool():
    found = Verdict([result([search(name="a")], [], "one"), result([search(name="b")], [], "two")])
    assert "In: a in one; b in two" in Page(render(found, "changelog")).text


def test_an_accepted_break_is_not_merged_with_an_open_one_and_comes_after_it():
    first, second = verdict([search(name=n) for n in "ab"], [search(50, name=n) for n in "ab"]).changes
    found = verdict_of(replace(first, accepted=True, reason="Too slow."), second)
    assert [entry.findings for entry in change_entries(found, "breaking")] == [[second], [found.changes[0]]]


def test_many_removed_resources_are_one_entry_with_every_name():
    uris = [f"t://{number:02}" for number in range(30)]
    found = verdict_of(*compare(Contract(resources=[{"uri": uri} for uri in uris]), Contract(resources=[])))
    assert len(descriptions(found)) == 1
    for text in readings(found):
        assert all(uri in text for uri in uris)


def test_the_same_hazard_in_many_places_is_one_entry():
    new = [search(name=name, **{f"id{name}": {"type": "string", "format": "uuid"}}) for name in NAMES]
    found = result([], new)
    hazards = [hazard for hazard in found.hazards if "uuid" in hazard.description]
    page = Page(render(Verdict([replace(found, hazards=hazards)]), "markdown"))
    assert len(hazards) == 20
    assert page.on_top.count("uuid") == 1
    assert all(hazard.path in page.text for hazard in hazards)


def test_a_refused_listing_is_told_once_as_a_break():
    found = result([search()], [search() | {"annotations": {"readOnlyHint": "yes"}}])
    (hazard,) = [hazard for hazard in found.hazards if "typescript-sdk" in hazard.clients]
    found = replace(found, hazards=[replace(hazard, clients=("typescript-sdk",))])
    assert "listing-refused" in [change.rule for change in found.changes]
    assert "Client hazard" not in render(Verdict([found]), "markdown")

    accepted = [replace(change, accepted=True, reason="Known.") for change in found.changes]
    assert "Client hazard" in render(Verdict([replace(found, changes=accepted)]), "markdown")
