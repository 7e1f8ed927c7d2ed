"""A pull request from `develop` to `main` carries breaks that were accepted one after the other."""

import pytest
from repos import baseline, listing, project, search


@pytest.fixture
def develop(hub, cli, monkeypatch):
    """Merges a listing into the branch `change`, which stands for `develop`, with its breaks accepted."""
    hub.main(project())
    hub.repo.switch("change")
    monkeypatch.chdir(hub.repo.path)

    def merge(tool, reason):
        hub.repo.write({"listing.json": listing(tool)})
        assert cli("accept", "--base", "change", "--reason", reason).code == 0
        hub.push({})

    return merge


def test_two_accepted_changes_to_one_field_pass_together(hub, develop):
    develop(search(50), "First cut")
    develop(search(20), "Second cut")
    run = hub.check()
    (change,) = run.changes
    assert (run.code, change["accepted"], change["reason"]) == (0, True, "First cut; Second cut")


def test_a_step_that_nobody_accepted_still_fails(hub, cli, develop):
    develop(search(50), "First cut")
    develop(search(20), "Second cut")
    hub.push({"listing.json": listing(search(10)), ".driftgate/tracker.json": baseline(search(10))})
    assert cli("check", "--base", "main").code == 1


def test_an_unaccepted_first_step_is_not_covered_by_the_second(hub, cli, develop):
    hub.push({"listing.json": listing(search(50)), ".driftgate/tracker.json": baseline(search(50))})
    develop(search(20), "Second cut")
    assert cli("check", "--base", "main").code == 1


def test_another_break_on_the_same_tool_is_the_only_one_that_fails(hub, cli, develop):
    for maximum in (80, 50, 20):
        develop(search(maximum), "Smaller pages")
    hub.push({"listing.json": listing(search(20, query={"type": "integer"}))})
    accepted = {change["rule"]: change["accepted"] for change in cli("check", "--base", "main", "--json").changes}
    assert accepted == {"constraint-tightened": True, "type-narrowed": False}


def test_release_notes_give_the_reason_of_each_step(cli, develop):
    develop(search(50), "First cut")
    develop(search(20), "Second cut")
    assert "First cut; Second cut" in cli("diff", "main", "HEAD", "--format", "changelog").out


def test_deprecation_that_only_a_step_on_the_way_announced_allows_no_removal(hub, cli, monkeypatch):
    old = search(name="find_issues")
    hub.main(project(search(), old, extra="allow-deprecated-removal: true"))
    announced = search(), old | {"description": "Deprecated: use search instead."}
    hub.push({"listing.json": listing(*announced), ".driftgate/tracker.json": baseline(*announced)})
    monkeypatch.chdir(hub.repo.path)
    hub.repo.write({"listing.json": listing(search(50))})
    cli("accept", "--base", "change", "--reason", "Smaller pages")
    accepted = {change["rule"]: change["accepted"] for change in cli("check", "--base", "main", "--json").changes}
    assert accepted == {"constraint-tightened": True, "tool-removed": False}


def test_squashed_steps_pass_until_the_commit_between_them_is_lost(hub, cli, develop):
    for maximum in (50, 20):
        develop(search(maximum), "Smaller pages")
    between = hub.repo.git("rev-parse", "change~")
    hub.repo.git("reset", "--soft", "main")
    hub.push({})
    assert hub.check().code == 0
    hub.repo.git("reflog", "expire", "--expire=now", "--all")
    hub.repo.git("prune")
    assert not hub.repo.git("cat-file", "-t", between, check=False) and hub.check().code == 1
