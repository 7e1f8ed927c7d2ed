"""`snapshot`, `check` and `diff` on a working copy."""

import json
import os
import pty
import subprocess
import sys

import pytest
from repos import COMMAND, PYTHON, baseline, config, listing, project, search

BREAK = {"listing.json": listing(search(50))}


def test_snapshot_then_check_with_no_config(repo, cli):
    repo.write({name: project()[name] for name in ("server.py", "listing.json")})
    missing = cli("check", "--command", COMMAND, "--fail-on", "never", "--json")
    assert (missing.code, missing.json["results"][0]["missing_baseline"], missing.json["passed"]) == (1, True, False)
    assert cli("snapshot", "--command", COMMAND, "--json").json == {"snapshotted": {"default": 1}}
    assert (repo.path / ".driftgate/default.json").read_text() == baseline(search())
    assert cli("check", "--command", COMMAND) == (0, "No changes\n", "")


def test_command_that_may_hold_a_secret_is_not_repeated(repo, cli):
    repo.write(project())
    assert "snapshot --command COMMAND and" in cli("check", "--command", f"{COMMAND} --password hunter").out


def test_json_report(repo, cli):
    repo.write(project() | BREAK)
    done = cli("check", "--json")
    top = {key: done.json[key] for key in ("format", "verdict", "breaking", "passed", "bump")}
    assert (done.code, top) == (
        1,
        {"format": 1, "verdict": "breaking", "breaking": True, "passed": False, "bump": "major"},
    )
    (result,) = done.json["results"]
    assert [result[key] for key in ("server", "breaking", "error", "hazards")] == ["tracker", True, None, []]


@pytest.mark.parametrize(
    ("tool", "codes"),
    [(search(50), "0111"), (search(200), "0011"), (search(description="Other."), "0001"), (search(), "0000")],
)
def test_fail_on(repo, cli, tool, codes):
    repo.write(project(extra="fail-on: patch") | {"listing.json": listing(tool)})
    assert (
        "".join(str(cli("check", "--fail-on", level).code) for level in ("never", "breaking", "non-breaking", "patch"))
        == codes
    )


@pytest.mark.parametrize(
    ("policy", "code", "rules"),
    [
        ("rules: {constraint-tightened: non-breaking}", 0, ["constraint-tightened"]),
        ('ignore: ["se*"]', 0, []),
        ("ignore-paths: [search.inputSchema.properties.limit.maximum]", 0, []),
        ("ignore: [other]", 1, ["constraint-tightened"]),
    ],
)
def test_policy_applies_to_check_and_diff(repo, cli, policy, code, rules):
    repo.write(project(extra=policy) | BREAK)
    for done in (cli("check", "--json"), cli("diff", ".driftgate/tracker.json", "listing.json", "--json")):
        assert (done.code, done.rules) == (code, rules)


def test_rename_threshold(repo, cli):
    repo.write(project(search(tag={"type": "string"})) | {"listing.json": listing(search(tag_id={"type": "string"}))})
    assert cli("check", "--json").rules == ["field-renamed"]
    repo.write({".driftgate.yml": config("rename-threshold: 0.9")})
    assert cli("check", "--json").rules == ["field-removed", "optional-field-added"]


def test_one_failing_server_of_several_is_an_error_and_the_others_are_judged(repo, cli):
    repo.write(project(extra=f"  broken:\n    command: {PYTHON} server.py absent.json") | BREAK)
    done = cli("check", "--json", "--fail-on", "never")
    assert (done.code, done.json["verdict"], done.rules) == (2, "error", ["constraint-tightened"])
    assert "absent.json" in done.json["results"][1]["error_detail"]["log"]
    assert cli("check", "tracker").code == 1
    assert "Did you mean tracker?" in cli("check", "traker").err


def test_failed_snapshot_leaves_the_baseline(repo, cli):
    repo.write(project() | {"listing.json": "{"})
    done = cli("snapshot")
    assert (done.code, (repo.path / ".driftgate/tracker.json").read_text()) == (2, baseline(search()))
    assert "cannot load listing.json" in done.err


def test_snapshot_warns_about_invalid_schemas_and_an_empty_list(repo, cli):
    repo.write(project() | {"listing.json": listing(search(tag={"$ref": "#/no"}), {"name": "bare"})})
    warnings = cli("snapshot", "--output", "elsewhere.json").err
    assert "search.inputSchema.properties.tag is invalid" in warnings and "bare.inputSchema is invalid" in warnings
    assert (repo.path / ".driftgate/tracker.json").read_text() == baseline(search())
    repo.write({"listing.json": listing()})
    assert "lists no tools" in cli("snapshot").err


def test_verify_finds_values_that_differ_at_each_start_and_its_advice_works(repo, cli):
    server = project()["server.py"].replace(
        "serve(load(sys.argv[1]))",
        "import os\n    serve(json.loads(open(sys.argv[1]).read().replace('PID', str(os.getpid()))))",
    )
    repo.write(project() | {"server.py": server, "listing.json": listing(search(tag={"default": "PID"}))})
    done = cli("snapshot", "--verify")
    assert (done.code, (repo.path / ".driftgate/tracker.json").read_text()) == (1, baseline(search()))
    repo.write({".driftgate.yml": config(done.out[done.out.index("ignore-paths") :])})
    assert cli("snapshot", "--verify").code == cli("check", "--fail-on", "patch").code == 0
    assert cli("snapshot").out.startswith("Unchanged")


def test_setup_runs_unless_skipped(repo, cli):
    repo.write(project(extra="    setup: cp next.json listing.json") | {"next.json": listing(search(50))})
    assert (cli("check", "--no-setup").code, cli("check").code) == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["check"], "There is no server to check"),
        (["check", "--root", "absent"], "absent is not a folder"),
        (["check", "--command", "x", "--env", "NOVALUE"], "NAME=value"),
        (["check", "--command", "x", "--timeout", "soon"], "--timeout cannot be"),
        (["check", "--command", "x", "--base", "absent"], "no commit named absent"),
        (["snapshot", "../out", "--command", "x"], "cannot be used as a file name"),
        (["diff", "absent.json", "absent.json"], "no such file"),
        (["explain", "object-close"], "Did you mean object-closed?"),
    ],
)
def test_mistake_is_exit_two_with_its_cause_as_text_and_as_json(cli, arguments, complaint):
    text, data = cli(*arguments), cli(*arguments, "--json")
    assert (text.code, text.out, data.code, data.json["verdict"]) == (2, "", 2, "error")
    assert complaint in text.err and complaint in data.json["error"]


def test_diff_of_files_with_nothing_in_common_is_no_pass(repo, cli):
    repo.write({"old.json": listing(search()), "new.json": json.dumps({"prompts": []})})
    assert cli("diff", "old.json", "new.json").code == 2


def test_explain(cli):
    assert "object-closed" in cli("explain").out
    assert '"additionalProperties": false' in cli("explain", "object-closed").out


@pytest.mark.parametrize("arguments", [["--help"], ["explain"], ["diff", ".driftgate/tracker.json", "listing.json"]])
def test_offline_commands_import_neither_the_sdk_nor_pygithub(repo, arguments):
    repo.write(project() | BREAK)
    command = [sys.executable, "-X", "importtime", "-m", "driftgate", *arguments]
    lines = subprocess.run(command, cwd=repo.path, capture_output=True, text=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "driftgate.cli" in imported and not imported & {"mcp", "github", "jinja2"}


def on_a_terminal(repo, *arguments, **environ):
    ours, theirs = pty.openpty()
    environ = {"PATH": os.environ["PATH"], "TERM": "xterm", **environ}
    subprocess.run(
        [sys.executable, "-m", "driftgate", *arguments], cwd=repo.path, env=environ, stdout=theirs, stderr=theirs
    )
    try:
        return os.read(ours, 2**16).decode()
    finally:
        os.close(ours), os.close(theirs)


def test_colour_is_for_terminals_without_no_color(repo, cli):
    repo.write(project() | BREAK)
    diff = ["diff", ".driftgate/tracker.json", "listing.json"]
    outputs = [on_a_terminal(repo, *diff), on_a_terminal(repo, *diff, NO_COLOR="1"), cli(*diff).out]
    assert [("\x1b[" in output, "1 breaking" in output) for output in outputs] == [
        (True, True),
        (False, True),
        (False, True),
    ]


def test_progress_shows_while_a_slow_server_starts(repo):
    repo.write(project())
    assert "Starting tracker… 1 s" in on_a_terminal(
        repo, "check", "tracker", "--command", f"sh -c 'sleep 1.5; {COMMAND}'"
    )


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"], ids=["full", "closed"])
@pytest.mark.parametrize(
    "arguments", ["diff listing.json listing.json --json", "diff absent.json listing.json --json", "explain", "--help"]
)
def test_stdout_that_cannot_be_written_is_could_not_check(repo, arguments, redirection):
    repo.write(project())
    command = f"{sys.executable} -m driftgate {arguments} {redirection}"
    done = subprocess.run(command, shell=True, cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("error: The report could not be written to stdout")


def test_require_baseline_holds_with_no_base_too(repo, cli):
    repo.write(project(extra="require-baseline: true") | {"listing.json": listing(search(200))})
    done = cli("check", "--json")
    assert (done.code, done.json["results"][0]["baseline"]) == (1, "outdated")
    assert cli("diff", ".driftgate/tracker.json", "listing.json").code == 0
    cli("snapshot")
    assert cli("check").code == 0


def test_check_of_a_stdio_server_does_not_import_the_sdk(repo):
    repo.write(project())
    command = [sys.executable, "-X", "importtime", "-m", "driftgate", "check"]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "driftgate.client.stdio" in imported, "mcp" in imported) == (0, True, False)
