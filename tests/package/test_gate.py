"""The base's config says how users start the package, and a change cannot edit its way out of that."""

import os
from pathlib import Path

import pytest
from action.hub import Hub
from package import projects
from package.projects import PYTHON_SERVER, python_config
from package.registry import settings

BROKEN = {"MANIFEST": "notes/__init__.py"}


def test_removed_flag(python_project, check):
    done = check({"notes/server.py": PYTHON_SERVER.replace("--stdio", "--pipe")} | python_config("notes --pipe"))
    assert (done.code, done.rules) == (1, ["launch-changed"])
    assert "(notes --stdio)" in done.changes[0]["description"]
    assert "unrecognized arguments: --stdio" in done.changes[0]["description"]


def test_removed_flag_that_the_config_still_passes(python_project, check):
    assert check({"notes/server.py": PYTHON_SERVER.replace("--stdio", "--pipe")}).rules == ["launch-changed"]


def test_newly_required_variable(python_project, check):
    secret = "tok3n4dummy5value6"
    server = "import os; os.environ['NOTES_KEY']\n" + PYTHON_SERVER
    done = check({"notes/server.py": server} | python_config(env={"NOTES_KEY": secret}))
    assert done.rules == ["launch-changed"]
    assert "without NOTES_KEY" in done.changes[0]["description"]
    assert secret not in done.out


def test_flag_that_is_now_ignored_without_complaint(python_project, on_main, check):
    source = ".venv/bin/python -m notes.server"
    on_main(python_config("notes --tools read,write", f"{source} --tools read,write"))
    from_variable = PYTHON_SERVER.replace("parser.parse_args().tools", "__import__('os').getenv('TOOLS', 'read')")
    done = check({"notes/server.py": from_variable} | python_config("notes", env={"TOOLS": "read,write"}))
    assert done.rules == ["launch-changed"]
    assert "write" in done.changes[0]["description"].partition("the package")[2]


def test_new_flag_and_a_variable_that_is_no_longer_set_are_no_break(python_project, on_main, check, monkeypatch):
    monkeypatch.setenv("RETIRED", "x")
    on_main(python_config(env={"OLD": "${RETIRED}"}))
    monkeypatch.delenv("RETIRED")
    flag = "--tools read,write"
    assert check(python_config(f"notes {flag}", f".venv/bin/python -m notes.server {flag}")).rules == ["tool-added"]


def test_fixture_that_only_the_bases_script_needs_may_move(python_project, on_main, check):
    calls = [{"tool": "read"}]
    on_main({"old.txt": ""} | python_config(calls=calls, before_calls="test -f old.txt"))
    moved = {"old.txt": None, "new.txt": ""}
    assert check(moved | python_config("notes", calls=calls, before_calls="test -f new.txt")).code == 0


def test_dropping_the_package_hides_nothing(python_project, check):
    done = check(BROKEN | python_config(None))
    assert (done.code, sorted(done.rules)) == (1, ["package-broken", "package-removed"])


def test_package_is_retired_by_accepting_that(python_project, check, cli):
    assert check({"pyproject.toml": None} | python_config(None)).rules == ["package-removed"]
    assert cli("accept", "--base", "main", "--reason", "Docker only").code == 0
    assert check().code == 0


def test_pointing_the_package_at_the_source_hides_nothing(python_project, check):
    done = check(BROKEN | python_config(f"{python_project.path}/.venv/bin/python -m notes.server"))
    assert done.code != 0
    assert done.rules == ["package-broken"]
    assert "does not start an installed package" in done.out


def test_failing_call_does_not_hide_a_removed_flag(python_project, on_main, check):
    calls = [{"tool": "read"}]
    on_main(python_config(calls=calls))
    files = {"MANIFEST": "notes/*.py", "notes/server.py": PYTHON_SERVER.replace("--stdio", "--pipe")}
    assert sorted(check(files | python_config("notes --pipe", calls=calls)).rules) == [
        "launch-changed",
        "package-broken",
    ]


def test_failing_call_is_one_finding_however_the_package_is_started(python_project, on_main, check):
    calls = [{"tool": "read"}]
    on_main(python_config(calls=calls))
    assert check({"MANIFEST": "notes/*.py"} | python_config("notes", calls=calls)).rules == ["package-broken"]


def test_no_package_skips_the_trial(python_project, check):
    assert check(BROKEN, "--no-package").code == 0


@pytest.fixture
def hub(tmp_path):
    hub = Hub(tmp_path / "hub")
    yield hub
    hub.api.close()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can drop to another user")
def test_action_packs_installs_and_starts_as_the_sandboxs_user(hub, registry, repo, cli):
    refuse_root = 'node -e "process.exit(process.getuid() === 0 ? 1 : 0)"'
    manifest = projects.package_json(scripts={"prepack": refuse_root})
    files = projects.node_files() | {".gitignore": "", "package.json": manifest}
    repo.write(files)
    assert cli("snapshot").code == 0
    hub.main(files | {".driftgate/notes.json": (repo.path / ".driftgate/notes.json").read_text()})
    broken = {
        "tool.js": "if (__dirname.includes('@acme')) throw Error(`uid ${process.getuid()}`); exports.name = 'read'"
    }
    hub.push(broken)

    job = hub.pull_request()
    job.environ.update(settings(registry.url))
    run = job.run()
    assert (run.code, hub.states[-1]) == (1, "failure")
    assert [change["description"] for change in run.changes] == ["The package does not start: Error: uid 10001"]
    assert "uid 10001" in hub.comment

    # On a laptop the fault names another user, and has the same id.
    repo.commit({"package.json": projects.package_json()}, "main")
    repo.write(broken)
    accepted = cli("accept", "--base", "main", "--reason", "Known")
    assert f"Accepted {run.changes[0]['id']}" in accepted.out and "uid 10001" not in accepted.out

    # The second workflow of a fork's pull request starts nothing, and judges by what that run recorded.
    recorded = follow_up(hub, Path(run.outputs["snapshot-path"]).read_text())
    assert (recorded.code, recorded.changes) == (1, run.changes)
    without_trial = follow_up(hub, (repo.path / ".driftgate/notes.json").read_text())
    assert without_trial.code == 2 and "package" in without_trial.log


def follow_up(hub, snapshot):
    run = {
        "event": "pull_request",
        "head_sha": hub.open(fork=True)["head"]["sha"],
        "head_branch": "change",
        "head_repository": {"full_name": "forker/tracker", "owner": {"login": "forker"}},
        "pull_requests": [],
    }
    job = hub.job("workflow_run", {"workflow_run": run}, hub.repo.git("rev-parse", "main"), None)
    (job.temporary / "notes.json").write_text(snapshot)
    job.environ["INPUT_SNAPSHOT"] = str(job.temporary / "notes.json")
    return job.run()
