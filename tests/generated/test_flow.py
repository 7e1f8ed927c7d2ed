"""Generated calls wherever a finding goes: the settings, the reports, acceptance, forks, `diff --run` and packages."""

import json
from pathlib import Path

import pytest
from action.hub import Hub
from action.test_events import follow_up
from generated.projects import config
from package import projects
from package.conftest import on_main, python_project, registry, tools

from driftgate.text import say

__all__ = ["on_main", "python_project", "registry", "tools"]


def notes(done):
    return " ".join(done.json["results"][0]["notes"])


def cannot_seal(monkeypatch):
    monkeypatch.setattr("driftgate.launch.seal.proof._what_the_system_lacks", lambda: say("Sealing needs Linux."))


def test_comment_shows_the_requests_and_what_was_not_reached(change, cli):
    change("ignores_limit", "needs_a_real_code")
    comment = cli("check", "--base", "main", "--format", "markdown").out
    assert '  call: ignores_limit {"query": "sample query", "limit": 12}' in comment
    assert "- GET api.shop.test/items?q=sample query&limit=12&at=" in comment
    assert "sealed calls reached 1 of 2 tools." in comment
    assert "That code is not known." in comment and "give `needs_a_real_code.code` under" in comment


def test_the_bases_settings_decide(change, check, repo):
    settings = {"values": {"needs_a_real_code.code": "open sesame"}, "skip": ["ignores_*"]}
    change("ignores_limit", "needs_a_real_code", generated_calls=settings)
    repo.write(config(generated_calls=False))
    done = check()
    assert [found["toolName"] for found in done.changes] == ["needs_a_real_code"]
    assert done.json["results"][0]["generated_calls"]["unreached"][0]["reason"] == "the config skips it"
    assert "edits generated-calls" in notes(done)


@pytest.mark.parametrize(
    "settings, flags, reason",
    [
        ({"generated_calls": False}, [], "generated-calls is false"),
        ({}, ["--no-generated-calls"], "they were skipped"),
        ({"top": {"run-base": False}}, [], "they need the base server"),
        ({}, [], "Sealing needs Linux"),
    ],
)
def test_no_call_is_made_unsealed_or_unwanted(change, check, repo, monkeypatch, settings, flags, reason):
    change("create_note", **settings)
    if "Linux" in reason:
        cannot_seal(monkeypatch)
    done = check(*flags)
    assert (done.code, done.json["results"][0]["generated_calls"], list(repo.path.glob("*.note"))) == (0, None, [])
    assert f"No generated calls were made: {reason}" in notes(done)


def test_a_run_that_reached_nothing_says_so(change, check):
    change("needs_a_real_code")
    assert "reached no tool" in notes(check())


def test_a_change_that_does_not_start_under_the_seal_could_not_be_checked(change, check):
    change("loses_field", files={"needs-a-real-token": ""}, env={"SHOP_TOKEN": "a1b2c3d4e5f6a7b8x9"})
    done = check()
    assert done.code == 2 and "No licence." in done.json["results"][0]["error_detail"]["log"]


def test_a_machine_that_cannot_seal_accepts_the_ids_of_the_comment(change, cli, check, repo, monkeypatch):
    change("loses_field")
    command = cli("check", "--base", "main").out.split("Intended? Run driftgate ")[1].split(" --reason")[0].split()
    assert cli("accept", "0123abcd", "--base", "main", "--reason", "A slip").code == 2
    with monkeypatch.context() as elsewhere:
        cannot_seal(elsewhere)
        assert cli(*command, "--base", "main", "--reason", "Nobody counts letters").code == 0
    done = check()
    assert (done.code, [found["accepted"] for found in done.changes]) == (0, [True])

    # The id covers that field, and no other.
    repo.write({"server.py": (repo.path / "server.py").read_text().replace('{"words"', '{"tokens"')})
    assert [found["accepted"] for found in check().changes if found["type"] == "breaking"].count(False) == 1


def test_diff_run_needs_no_baseline_and_takes_overrides(change, cli, repo):
    change("ignores_id", top={"rules": {"argument-ignored": "patch"}})
    repo.commit({".driftgate/shop.json": None})
    done = cli("diff", "main", "change", "--run", "--json")
    assert (done.code, [(found["rule"], found["type"]) for found in done.changes]) == (
        0,
        [("argument-ignored", "patch")],
    )


def test_a_forks_snapshot_carries_the_findings(tmp_path, repo, change):
    change("loses_version")
    hub = Hub(tmp_path / "hub")
    hub.main({name: (repo.path / name).read_text() for name in repo.git("ls-files").split()})
    hub.push({"new": ""})
    hub.api.may_write = False
    snapshot = json.loads(Path(hub.check(fork=True).outputs["snapshot-path"]).read_text())
    hub.api.may_write = hub.in_process = True
    assert [found["rule"] for found in follow_up(hub, json.dumps(snapshot)).changes] == ["request-header-lost"]

    snapshot["observed"]["generated"]["differences"] = "none"
    follow_up(hub, json.dumps(snapshot))
    assert "the snapshot records none" in hub.comment
    hub.api.close()


def test_drift_names_the_dependency_whose_release_breaks_a_handler(repo, on_main, registry, cli):
    working = f"{projects.PYTHON_SHAPES}\ndef tidy(text): return text"
    projects.install_in_source(repo, "shapes", "1.1", working)
    registry.publish_wheel("shapes", "1.1", working)
    server = projects.PYTHON_SERVER.replace(".read_text()", ".read_text() + shapes.tidy('')")
    on_main(projects.python_files() | {"notes/server.py": f"import shapes\n{server}"})
    registry.publish_wheel("shapes", "2.0", projects.PYTHON_SHAPES)
    done = cli("check", "--no-base", "--json")
    (found,) = done.changes
    assert (done.code, found["rule"], found["path"]) == (1, "dependency-broke-package", "package.shapes")
    assert "has no attribute 'tidy'" in found["call"]["after"]
    assert done.json["results"][0]["generated_calls"]["reached"] == 1
