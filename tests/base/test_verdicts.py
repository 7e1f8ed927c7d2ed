"""With the base running beside it, a change answers for what it did, and for nothing else."""

import json

import pytest
from base.projects import CALL, EXPORT, base_server, files, first_doing, notes, reply, serving, settings
from repos import COMMAND, baseline, search

FAILING = reply("upstream 503 after 31 ms", isError=True)


def test_tool_that_the_baseline_never_recorded_is_guarded(repo, recorded, check, cli):
    recorded(files())
    repo.commit(serving(search(), EXPORT))

    harmless = check()
    assert (harmless.code, harmless.rules, base_server(harmless)) == (0, [], {"ran": True})
    assert "1 change is already on the base" in notes(harmless)
    assert harmless.json["results"][0]["baseline"] == "current"

    assert check(serving(search())).rules == ["tool-removed"]
    assert "driftgate snapshot" not in cli("check", "--base", "main").out
    cli("accept", "--reason", "Never finished")
    assert check().code == 0


def test_baseline_binds_though_the_base_has_the_break_too(repo, recorded, check):
    recorded(files())
    repo.commit(serving(search(50)))
    (change,) = check().changes
    assert (change["type"], "The base has this too" in change["inherited"]) == ("breaking", True)


def test_undoing_the_bases_break_of_the_baseline_is_no_break(repo, recorded, check):
    recorded(files())
    repo.commit(serving(search(name="search_issues")))
    done = check(serving(search()))
    assert (done.code, done.json["breaking"]) == (0, False)


def test_snapshot_that_lacks_only_what_the_base_gained_is_not_edited(repo, recorded, check):
    recorded(files())
    repo.commit(serving(search(), EXPORT))
    both = serving(search(200), EXPORT)
    assert check(both | {".driftgate/tracker.json": baseline(search(200))}).code == 0
    assert check({".driftgate/tracker.json": baseline(search(150))}).json["results"][0]["baseline"] == "edited"


def test_base_that_does_not_start_leaves_the_baseline_to_decide(repo, recorded, check):
    recorded(files())
    repo.commit({"server.py": "raise SystemExit('no database')"})
    done = check(files() | serving(search(50)))
    assert (done.rules, base_server(done)["ran"]) == (["constraint-tightened"], False)
    assert "no database" in base_server(done)["reason"] and "the baseline alone decides" in notes(done)


@pytest.mark.parametrize(
    ("on_base", "in_change", "flags", "ran"),
    [({"run-base": False}, {}, [], False), ({}, {"run-base": False}, [], True), ({}, {}, ["--no-run-base"], False)],
)
def test_only_the_base_branch_or_a_local_flag_turns_the_base_off(recorded, check, on_base, in_change, flags, ran):
    recorded(files(on_base))
    done = check(settings(in_change) | {"README.md": "x"}, *flags)
    assert (base_server(done)["ran"], "run-base" in base_server(done).get("reason", "run-base")) == (ran, True)


def down_while(flag, *, once=False):
    """The listed call fails while the flag exists."""
    repair = f"os.remove({str(flag)!r})" if once else "None"
    failing = f"lambda *_: ({repair}, {FAILING!r})[1] if os.path.exists({str(flag)!r}) else working"
    return first_doing(
        f"working = listing['replies']['search']\nlisting['replies'] = type('Replies', (), {{'get': {failing}}})()"
    )


def test_outage_is_a_warning_and_fails_the_drift_run(recorded, check, cli, tmp_path):
    recorded(files(calls=[CALL]) | down_while(tmp_path / "down"))
    (tmp_path / "down").touch()
    done = check()
    assert (done.code, done.rules) == (0, [])
    assert "on the base too" in notes(done) and "503" in notes(done)
    assert cli("check", "--no-base", "--json").rules == ["call-fails"]


def test_another_failure_during_an_outage_is_the_changes(recorded, check, tmp_path):
    recorded(files(calls=[CALL]) | down_while(tmp_path / "down"))
    (tmp_path / "down").touch()
    assert check(files(calls=[CALL]) | serving(answer=reply("TypeError: id", isError=True))).rules == ["call-fails"]


def test_call_that_fails_once_is_a_note(recorded, check, tmp_path):
    recorded(files(calls=[CALL]) | down_while(tmp_path / "down", once=True))
    (tmp_path / "down").touch()
    done = check()
    assert (done.code, done.rules, "once" in notes(done)) == (0, [], True)


def test_call_that_is_unstable_in_the_baseline_is_held_to_the_base_server(repo, recorded, check, tmp_path):
    (tmp_path / "down").touch()
    recorded(files(calls=[CALL]) | down_while(tmp_path / "down", once=True))
    assert "unstable" in (repo.path / ".driftgate/tracker.json").read_text()
    assert check(serving(answer=FAILING)).rules == ["call-fails"]


def test_call_that_the_base_lists_and_never_recorded_guards_though_the_change_drops_it(repo, recorded, check):
    recorded(files())
    repo.commit(settings(calls=[CALL]))
    assert check(settings() | serving(answer=FAILING)).rules == ["call-fails"]


def test_field_that_the_base_fills_from_the_same_data_is_not_lost(recorded, check):
    recorded(files(calls=[CALL]))
    assert check(serving(answer=reply({"hits": [{"id": 1, "title": "a"}, {"id": 2}]}))).rules == ["result-changed"]


@pytest.mark.parametrize(
    ("condition", "keys"),
    [("'--write' in sys.argv", {"command": f"{COMMAND} --write"}), ("os.getenv('WRITE')", {"env": {"WRITE": "1"}})],
    ids=["flag", "variable"],
)
def test_editing_the_config_hides_no_tool_that_users_lose(recorded, check, condition, keys):
    recorded(files() | serving(search(), EXPORT))
    done = check(first_doing(f"if not ({condition}): del listing['tools'][1]") | settings(**keys))
    assert (done.rules, "export" in done.changes[0]["description"]) == (["launch-changed"], True)


def test_command_that_no_longer_starts_the_server_is_a_note(recorded, check):
    recorded(files())
    required = first_doing("os.environ['KEY']") | settings(env={"KEY": "dummy"})
    done = check(required)
    assert (done.code, "With the base's env, the server no longer starts" in notes(done)) == (0, True)


def test_moving_a_fixture_changes_no_launch(recorded, check):
    reading = first_doing("if not os.path.exists(os.environ['DATA']): del listing['tools'][0]")
    recorded(files(env={"DATA": "tests/a.json"}) | reading | {"tests/a.json": "[]"})
    done = check(settings(env={"DATA": "fixtures/a.json"}) | {"tests/a.json": None, "fixtures/a.json": "[]"})
    assert (done.code, done.rules) == (0, [])


def version(number):
    return {"package.json": json.dumps({"name": "tracker", "version": number})}


def test_version_is_judged_by_what_the_last_release_really_served(repo, recorded, check):
    recorded(files(version_file="package.json") | version("1.3.0"))
    repo.commit(serving(search(), EXPORT) | version("1.4.0"))
    repo.git("tag", "v1.4.0")
    assert check(version("1.4.1")).code == 0


def test_last_release_is_the_last_final_one_of_this_line(repo, recorded, check):
    recorded(files(version_file="package.json") | version("1.4.0"))
    repo.git("tag", "v1.4.0")
    recorded(serving(search(50)) | version("1.5.0-rc.1"))
    for tag in ("v1.5.0-rc.1", "v1", "v3.0.0"):
        repo.git("tag", tag)
    (change,) = check(version("1.5.0")).changes
    assert change["rule"] == "version-too-small" and "since v1.4.0" in change["description"]


def test_what_no_release_had_may_change_freely(repo, recorded, check, cli):
    recorded(files({"users-run": "releases"}))
    repo.commit(serving(search(), search(name="unrecorded")))
    repo.git("tag", "v1.4.0")
    recorded(serving(search(tag={"type": "string"}), search(name="unrecorded"), EXPORT))

    done = check(serving(search(), search(name="unrecorded")))
    assert (done.code, {change["type"] for change in done.changes}) == (0, {"non-breaking"})
    assert all("v1.4.0" in change["description"] for change in done.changes)
    assert cli("check", "--no-base").code == 0

    breaks = [change["path"] for change in check(serving(search(50))).changes if change["type"] == "breaking"]
    assert breaks == ["search.inputSchema.properties.limit", "unrecorded"]


def test_every_break_counts_where_there_is_no_release(recorded, check):
    recorded(files({"users-run": "releases"}))
    done = check(serving(search(50)))
    assert (done.code, "the last release is not known" in notes(done)) == (1, True)


def test_two_revisions_are_compared_with_no_baseline_and_no_config(repo, cli):
    repo.commit(files() | {".driftgate.yml": None})
    repo.git("tag", "v1.0")
    repo.commit(serving(search(50)))
    repo.write(serving(search(10)))
    done = cli("diff", "v1.0", "HEAD", "--run", "--command", COMMAND, "--json")
    assert (done.code, done.rules, "to 50" in done.changes[0]["description"]) == (1, ["constraint-tightened"], True)


def test_revision_that_does_not_run_is_never_a_pass(repo, cli):
    repo.commit({"README.md": "No server yet."})
    repo.commit(files())
    done = cli("diff", "HEAD~1", "HEAD", "--run")
    assert done.code == 2 and "HEAD~1 could not be run" in done.out + done.err


@pytest.mark.parametrize("arguments", [["HEAD", "HEAD", "--command", "x"], ["listing.json", "HEAD", "--run"]])
def test_diff_refuses_what_it_cannot_run(repo, cli, arguments):
    repo.commit(files())
    done = cli("diff", *arguments)
    assert done.code == 2 and "--run" in done.out + done.err
