"""How long the comment is: before anything is unfolded, and in all."""

from dataclasses import replace

import pytest
from report.pages import MAIN, Page, failed_call, removed, result, verdict, verdict_of
from repos import search

from driftgate.compare.changes import SourceLine, change
from driftgate.compare.location import Location
from driftgate.errors import EvolutionError
from driftgate.policy.model import Policy
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.report.markdown import COMMENT_BYTES, render_markdown
from driftgate.text import listing, say

LONG = "a_rather_long_name_" * 6


def unrelated(count, rule="constraint-tightened", value="x"):
    changes = []
    for number in range(count):
        location = Location("tools", f"tool{number}", "inputSchema", ("properties", "limit"))
        description = say("The maximum of {} is now {}.", "limit", f"{number}{value}")
        changes.append(change(rule, location, description, evidence="witness", witness={"limit": value}))
    return changes


def many_hazards():
    tools = [search(name=f"tool{n}", **{f"odd name {n}": {"format": "uuid"}}) for n in range(40)]
    return Verdict([result([], tools)], base=MAIN)


def many_servers():
    results = []
    for number, found in enumerate(unrelated(40)):
        state = ("outdated", "edited", "deleted", "absent")[number % 4]
        changes = [found, removed(f"gone{number}")]
        results.append(ServerResult(f"server{number}", changes, baseline=state, notes=[f"{LONG}{number}"]))
    return Verdict(results, base=MAIN)


def many_errors():
    errors = [EvolutionError("X", f"{LONG} {number}", log=f"{LONG}\n" * 200) for number in range(30)]
    return Verdict([ServerResult(f"server{number}", error=error) for number, error in enumerate(errors)])


def everything():
    calls = [failed_call(f"call{number}", after=LONG * number) for number in range(9)]
    mentioned = [removed(f"t{number}", mentions=(SourceLine(LONG, 1),) * 9) for number in range(9)]
    results = [*many_errors().results, *many_hazards().results, ServerResult("more", [*calls, *mentioned])]
    return Verdict([*results, *many_servers().results], base=MAIN)


CROWDED = {
    "200 unrelated breaks": lambda: verdict_of(*unrelated(200)),
    "long values": lambda: verdict_of(*unrelated(20, value=LONG * 20)),
    "many failed calls": lambda: verdict_of(*(failed_call(f"t{n}", after=LONG * n) for n in range(20))),
    "many notes": lambda: verdict_of(*unrelated(5), notes=[f"{number}{LONG * 9}" for number in range(60)]),
    "a strict fail-on": lambda: verdict_of(*unrelated(50, "constraint-relaxed"), policy=Policy("non-breaking")),
    "many hazards": many_hazards,
    "many servers": many_servers,
    "many errors": many_errors,
    "everything": everything,
}


@pytest.mark.parametrize("case", CROWDED)
def test_the_unfolded_part_is_short_and_every_break_keeps_its_id(case):
    found = CROWDED[case]()
    markdown = render_markdown(found)
    page = Page(markdown)
    assert len(page.lines_on_top) <= 30
    assert len(page.on_top) <= 3000
    assert len(markdown.encode()) < COMMENT_BYTES
    assert [change.id for change in found.changes if change.type == "breaking" and change.id not in page.text] == []


def test_folded_notes_are_all_there():
    notes = [f"note {number}." for number in range(40)]
    page = Page(render_markdown(verdict_of(notes=notes)))
    assert all(note in page.text for note in notes)
    assert "More notes (37)" in page.on_top


def test_a_short_report_is_whole_without_unfolding():
    found = verdict([search()], [search(50)])
    page = Page(render_markdown(found))
    assert page.on_top == page.text
    assert found.changes[0].id in page.text


def test_the_fold_says_how_many_breaks_are_not_on_top():
    page = Page(render_markdown(verdict_of(*unrelated(12))))
    assert page.on_top.count("The maximum of") == 5
    assert "7 more breaking changes" in page.on_top


def test_a_break_with_a_very_long_description_starts_on_top_and_is_whole_in_the_fold():
    values = [f"value{number}" for number in range(500)]
    lost = change("constraint-tightened", Location("tools", "search"), say("It lost {}.", listing(values, 500)))
    page = Page(render_markdown(verdict_of(lost)))
    assert "It lost value0, value1" in page.on_top
    assert "value499" not in page.on_top
    assert "value499" in page.text


def test_errors_past_the_first_few_are_counted():
    page = Page(render_markdown(many_errors()))
    assert "More errors (27)" in page.on_top
    assert "20 more left out" in page.text


def test_a_few_changes_that_fail_a_strict_check_are_unfolded():
    changes = unrelated(2, "constraint-relaxed")
    assert "The maximum of" in Page(render_markdown(verdict_of(*changes, policy=Policy("non-breaking")))).on_top
    assert "The maximum of" not in Page(render_markdown(verdict_of(*changes))).on_top


def test_names_of_removed_things_are_never_cut_and_crowd_nothing_out():
    names = [f"{LONG[:30]}{number:03}" for number in range(600)]
    page = Page(render_markdown(verdict_of(*map(removed, names), *unrelated(2))))
    assert all(name in page.on_top for name in names)
    assert page.on_top.partition("Removed tools")[0].count("The maximum of") == 2
    assert len(page.on_top) - len("".join(names)) <= 3000


def test_removed_fields_are_named_on_top():
    old = [search(name=f"t{number}", **{f"field{number:02}": {}}) for number in range(40)]
    page = Page(render_markdown(verdict(old, [search(name=tool["name"]) for tool in old])))
    assert all(f"field{number:02}" in page.on_top for number in range(40))


def test_ids_outlast_their_entries():
    changes = unrelated(2000)
    markdown = render_markdown(verdict_of(*changes))
    assert len(markdown.encode()) < COMMENT_BYTES
    assert "more left out for length" in markdown
    assert all(change.id in markdown for change in changes)


def test_what_cannot_fit_at_all_is_counted():
    changes = [removed(f"{LONG}{number}") for number in range(700)]
    markdown = render_markdown(verdict_of(*changes), limit=5000)
    assert len(markdown.encode()) < 5000
    assert "700 breaking changes" in markdown
    assert "and 690 more" in markdown
    missing = sum(change.id not in markdown for change in changes)
    assert f"but for the last {missing}:" in markdown


@pytest.mark.parametrize("limit", range(2000, 6001, 1000))
def test_the_least_important_entries_are_cut_first_and_counted(limit):
    rules = {"breaks": "constraint-tightened", "relaxes": "constraint-relaxed", "rewords": "description-changed"}
    changes = []
    for word, rule in rules.items():
        changes += [replace(found, evidence="rule") for found in unrelated(10, rule, word + "." * 99)]
    markdown = render_markdown(verdict_of(*changes), limit)
    folded = markdown.partition("<details>")[2]
    breaks, relaxes, rewords = (folded.count(f"{word}...") for word in rules)
    assert len(markdown.encode()) < limit
    assert f"_{10 - rewords} more left out" in markdown
    assert rewords == 0 or relaxes == 10
    assert relaxes == 0 or breaks == 10
