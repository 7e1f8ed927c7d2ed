"""Slash commands, from the check that offers one to the status of the commit that it makes."""

import json
import re
import zipfile

import pytest
import yaml
from action.fake_github import BOT
from action.hub import NUMBER, RUN, zipped
from repos import baseline, config, listing, project, search

from driftgate import sizes
from driftgate.init.action_source import UNKNOWN
from driftgate.init.workflows import Workflow, workflow_files

BREAK = {"listing.json": listing(search(50)), "live.json": baseline(search(50))}
BASELINE = ".driftgate/tracker.json"


@pytest.fixture
def empty_hub(empty_hub):
    empty_hub.in_process = True
    return empty_hub


def set_up(folder=""):
    return workflow_files(Workflow(folder, "main", None, False, UNKNOWN), forks=False, commands=True)


def checked(hub, files=BREAK, **inputs):
    """A head whose check is done. No server is at stake, so a file stands for it."""
    head = hub.push(files)
    hub.upload(hub.check(snapshot="live.json", **inputs))
    return head


def bodies(hub, marker):
    return [c["body"] for c in hub.api.comments if c["body"].startswith(marker)]


def replies(hub):
    return bodies(hub, "<!-- driftgate-reply:")


def report(hub):
    (body,) = bodies(hub, "<!-- driftgate:driftgate -->")
    return body


def tip(hub):
    return hub.repo.git("rev-parse", "change")


def committed(hub):
    return hub.repo.git("diff", "--name-only", "change~", "change").splitlines()


def assert_refused(hub, line, words, code=0, **options):
    before = tip(hub), list(hub.api.statuses)
    run = hub.say(line, **options)
    assert (run.code, tip(hub), hub.api.statuses) == (code, *before), run.log
    assert words in replies(hub)[-1]


def test_offered_line_commits_what_the_cli_writes_and_turns_the_new_commit_green(hub, cli, tmp_path):
    hub.in_process = False
    hub.main(set_up())
    head = hub.push(BREAK)
    hub.upload(hub.check())
    line = re.search(r"`(/driftgate accept \w+) why`", report(hub))[1]

    inputs = {"setup": f"touch {tmp_path}/ran", "command": f"touch {tmp_path}/ran"}
    run = hub.say(f"{line} Large pages overload the index\r\n\r\nThanks!", **inputs)
    assert (run.code, hub.repo.git("rev-parse", "change~")) == (0, head) and not (tmp_path / "ran").exists()
    assert (hub.api.statuses[-1]["sha"], hub.states[-1], run.outputs["passed"]) == (tip(hub), "success", "true")
    assert "1 breaking change accepted" in report(hub) and "Large pages overload the index" in report(hub)
    assert tip(hub)[:7] in replies(hub)[0] and "approve their runs" in replies(hub)[0]
    assert "maintainer" in hub.repo.git("log", "-1", "--format=%b", "change")

    by_bot = {path: (hub.repo.path / path).read_text() for path in committed(hub)}
    assert hub.check().code == 0
    hub.repo.git("reset", "-q", "--hard", head)
    cli("accept", "--reason", "Large pages overload the index")
    hub.push({})
    assert committed(hub) == list(by_bot) and len(by_bot) == 2
    for path, text in by_bot.items():
        without_name = "".join(line for line in text.splitlines(keepends=True) if "maintainer" not in line)
        assert (hub.repo.path / path).read_text() == without_name
        assert (text != without_name) == ("accepted" in path)


def test_snapshot_commits_the_baseline_alone_and_the_break_stays_red(hub):
    hub.api.login = "own-app[bot]"
    hub.say(f"/driftgate snapshot {checked(hub)}")
    assert (committed(hub), (hub.repo.path / BASELINE).read_text()) == ([BASELINE], baseline(search(50)))
    assert (hub.api.statuses[-1]["sha"], hub.states[-1]) == (tip(hub), "failure")
    assert "approve" not in replies(hub)[0]
    assert_refused(hub, f"/driftgate accept {tip(hub)} Intended", "has not run on this commit")


def test_accepting_a_removed_server_deletes_its_baseline(hub):
    second = config(name="second").removeprefix("servers:\n")
    hub.main({".driftgate.yml": config(second), ".driftgate/second.json": baseline(search(name="other"))})
    head = checked(hub, {".driftgate.yml": config(), "live.json": baseline(search())})
    hub.say(f"/driftgate accept {head} Retired")
    assert hub.states[-1] == "success" and not (hub.repo.path / ".driftgate/second.json").exists()


@pytest.mark.parametrize(
    ("on_main", "on_branch", "options"),
    [({}, set_up(), {}), (set_up("other"), {}, {}), (set_up(), {}, {"fork": True})],
    ids=["only in the pull request", "for another project", "a fork"],
)
def test_line_is_not_offered_where_nothing_would_answer(hub, on_main, on_branch, options):
    hub.main(on_main)
    checked(hub, BREAK | on_branch, **options)
    assert "/driftgate accept" not in report(hub) and "driftgate accept --reason" in report(hub)


def test_line_is_offered_on_another_base_when_the_default_branch_has_the_workflow(hub):
    hub.push({}, "release")
    hub.push(BREAK)
    hub.main(set_up())
    hub.base_branch = "release"
    head = checked(hub)
    assert f"/driftgate accept {head[:7]}" in report(hub)


@pytest.mark.parametrize("permission", ["read", "none", None], ids=["read", "none", "404"])
def test_reader_is_declined_before_anything_is_fetched(hub, permission):
    hub.api.access["reader"] = permission
    head = checked(hub)
    assert_refused(hub, f"/driftgate accept {head} Trust me", "write access", by="reader")
    assert not any("actions/" in request for request in hub.api.requests)


def test_comments_that_are_no_new_command_cost_no_request(hub):
    runs = [hub.say("> /driftgate accept 1234567 quoted"), hub.say("/driftgate snapshot 1234567", action="edited")]
    assert ([run.code for run in runs], hub.api.requests) == ([0, 0], [])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("/driftgate accept all of it", "on one line"),
        ("/driftgate accept 1234567 why", "Say why"),
        ("/driftgate accept 1234567 " + "x" * 501, "longer than 500"),
    ],
    ids=["no commit", "the placeholder", "too long"],
)
def test_malformed_command_is_explained(hub, line, words):
    hub.push(BREAK)
    assert_refused(hub, line, words)


def test_reason_full_of_markup_stays_text(hub):
    reason = '@everyone ``` </details><img src=x> --> "a": #1 [skip ci] ../../x ##[error]y ${{ github.token }}'
    run = hub.say(f"/driftgate accept {checked(hub)} {reason}")
    (path,) = set(committed(hub)) - {BASELINE}
    assert re.fullmatch(r"\.driftgate/accepted/[a-z0-9-]+\.yml", path)
    assert yaml.safe_load((hub.repo.path / path).read_text())["reason"] == reason
    outside_code = re.sub(r"(`+).*?\1", "", report(hub) + replies(hub)[0])
    assert "@everyone" in report(hub) and "@everyone" not in outside_code and "<img" not in outside_code
    assert "skip ci" not in hub.repo.git("log", "-1", "change") and "##[" not in run.log
    assert hub.states[-1] == "success"


def test_newer_head_is_declined(hub):
    old = checked(hub)
    checked(hub, {"live.json": baseline()})
    assert_refused(hub, f"/driftgate accept {old[:7]} Intended", "not this pull request's latest commit")


def test_push_that_races_the_commit_wins(hub):
    head = checked(hub)
    hub.api.before("POST .*graphql", lambda: hub.push({"live.json": baseline()}))
    run = hub.say(f"/driftgate accept {head} Intended")
    assert (run.code, committed(hub), hub.states) == (0, ["live.json"], ["pending", "failure"])
    assert "nothing was committed" in replies(hub)[0]


def test_push_right_after_the_commit_keeps_the_report_red(hub):
    head = checked(hub)
    hub.api.before("GET git/ref/heads/change", lambda: hub.push({"live.json": baseline()}))
    hub.say(f"/driftgate accept {head} Intended")
    assert hub.states == ["pending", "failure"] and "accepted" not in report(hub)
    assert "A newer commit has followed" in replies(hub)[0]


def test_commit_whose_answer_is_lost_is_made_once_and_gets_its_status(hub):
    head = checked(hub)
    hub.api.fail("POST .*graphql", 502, after_acting=True)
    hub.say(f"/driftgate accept {head} Intended")
    assert (hub.repo.git("rev-parse", "change~"), hub.states[-1]) == (head, "success")


def test_fork_is_declined(hub):
    assert_refused(hub, f"/driftgate accept {checked(hub, fork=True)} Intended", "cannot commit to a fork")


def test_missing_permission_is_named(hub):
    hub.api.may_commit = False
    assert_refused(hub, f"/driftgate accept {checked(hub)} Intended", "`contents: write`", code=2)


def test_expired_artifact_is_declined(hub):
    line = f"/driftgate accept {checked(hub)} Intended"
    hub.api.before("GET actions/artifacts/0/zip", lambda: hub.api.artifacts[0].update(expired=True))
    for _ in ("as it is fetched", "before"):
        assert_refused(hub, line, "has expired")
    assert len(replies(hub)) == 2


def test_artifact_must_come_from_this_pull_requests_check(hub):
    line = f"/driftgate accept {checked(hub)} Intended"
    true_run = hub.api.runs[RUN]
    for facts in (
        {"event": "workflow_dispatch"},
        {"head_sha": hub.repo.git("rev-parse", "main")},
        {"head_repository": {"full_name": "forker/tracker"}},
        {"pull_requests": [{"number": NUMBER + 1}]},
    ):
        hub.api.runs[RUN] = true_run | facts
        assert_refused(hub, line, "has not run on this commit")


def test_unusable_artifact_commits_nothing(hub):
    line = f"/driftgate accept {checked(hub)} Intended"
    whole = baseline(search(50))
    complaints = {
        b"not a ZIP file": "is no ZIP file",
        zipped({"tracker.json": b" " * (sizes.MAX_BYTES + 1)}): "larger than the limit",
        zipped({"tracker.json": whole}, zipfile.ZIP_BZIP2): "compressed in a way",
        zipped({"tracker.json": whole}, zipfile.ZIP_STORED).replace(b"limit", b"LIMIT"): "is damaged",
        zipped({"../tracker.json": whole}): "no snapshot at",
        zipped({"tracker.json": listing(search(50))}): "does not record the whole contract",
    }
    for archive, complaint in complaints.items():
        hub.api.add_artifact(RUN, "driftgate-snapshot", archive)
        assert_refused(hub, line, complaint, code=2)
    hub.api.artifacts[-1]["size_in_bytes"] = sizes.MAX_BYTES + 1
    downloads = hub.api.requests.count("GET /storage/6")
    assert_refused(hub, line, "larger than the limit", code=2)
    assert hub.api.requests.count("GET /storage/6") == downloads == 1


@pytest.mark.parametrize("path", [".github/workflows/ci.yml", ".driftgate/../setup.py", ".driftgate.yml"])
def test_bot_writes_nothing_outside_its_folder(hub, monkeypatch, path):
    monkeypatch.setattr("driftgate.action.commands.answer.fresh_baselines", lambda verdict: {path: b"planted"})
    assert_refused(hub, f"/driftgate snapshot {checked(hub)}", "is outside", code=2)


def test_other_files_in_the_artifact_are_never_written(hub):
    head = checked(hub)
    strays = dict.fromkeys(["../../.github/workflows/x.yml", "accepted/all.yml", "other.json"], json.dumps({}))
    hub.api.add_artifact(RUN, "driftgate-snapshot", zipped({"tracker.json": baseline(search(50)), **strays}))
    hub.say(f"/driftgate snapshot {head}")
    assert committed(hub) == [BASELINE]


def test_branch_that_lacks_the_bases_newer_baseline_must_be_updated_first(hub):
    head = checked(hub)
    hub.main(project(search(), search(name="newer")))
    assert_refused(hub, f"/driftgate accept {head} Intended", "has changed the baseline")


def test_check_that_ran_on_another_base_is_not_used(hub):
    hub.push({"other.txt": ""}, "release")
    hub.base_branch = "release"
    head = checked(hub)
    hub.base_branch = "main"
    hub.open()
    assert_refused(hub, f"/driftgate accept {head} Intended", "ran on another base")


def test_command_with_nothing_to_commit_says_so(hub):
    head = checked(hub, {"live.json": baseline(search())})
    assert_refused(hub, f"/driftgate accept {head} Intended", "nothing to commit")


def two_projects(hub, maximums):
    """One run checks both, as a matrix does, and each job uploads an artifact that is named after its context."""
    hub.main({f"{folder}/{name}": text for folder in "ab" for name, text in project().items()})
    head = hub.push({f"{folder}/live.json": baseline(search(maximum)) for folder, maximum in maximums.items()})
    for folder in "ab":
        run = hub.check(snapshot="live.json", working_directory=folder, status_context=f"mcp/{folder}")
        hub.upload(run, f"driftgate-snapshot-mcp-{folder}")
    return head


def both_hear(hub, line):
    issue = {"number": NUMBER, "pull_request": {"url": "pulls/7"}}
    payload = {"action": "created", "issue": issue, "comment": hub.api.add_comment(line, "maintainer")}
    return [hub.hear(payload, working_directory=folder, status_context=f"mcp/{folder}").code for folder in "ab"]


def test_plain_command_reaches_the_one_project_that_fails(empty_hub):
    head = two_projects(empty_hub, {"a": 50, "b": 200})
    assert both_hear(empty_hub, f"/driftgate accept {head} Intended") == [0, 0]
    assert len(replies(empty_hub)) == 1 and all(path.startswith("a/.driftgate/") for path in committed(empty_hub))
    assert (empty_hub.api.statuses[-1]["context"], empty_hub.states[-1]) == ("mcp/a", "success")


def test_two_failing_projects_must_be_told_apart(empty_hub):
    head = two_projects(empty_hub, {"a": 50, "b": 40})
    both_hear(empty_hub, f"/driftgate accept {head[:7]} Intended")
    (question,) = replies(empty_hub)
    assert tip(empty_hub) == head
    line = re.search(r"`(/driftgate accept \w+:mcp/b) REASON`", question)[1]
    both_hear(empty_hub, f"{line} Intended")
    assert all(path.startswith("b/.driftgate/") for path in committed(empty_hub))
    assert (empty_hub.repo.path / "b" / BASELINE).read_text() == baseline(search(40))
    assert [c["user"]["login"] for c in empty_hub.api.comments].count(BOT) == 4


def test_plainly_named_artifact_is_nobodys_where_one_run_checks_several_projects(empty_hub):
    head = two_projects(empty_hub, {"a": 50, "b": 200})
    empty_hub.api.artifacts[0]["name"] = "another"
    empty_hub.api.artifacts[1]["name"] = "driftgate-snapshot"
    inputs = {"working_directory": "a", "status_context": "mcp/a"}
    assert_refused(empty_hub, f"/driftgate accept {head} Intended", "`driftgate-snapshot-mcp-a`", **inputs)


def test_a_comment_accepts_a_hazard(hub):
    hub.repo.commit(set_up(), "main")
    tools = search(), search(name="tagged", tags={"type": "array"})
    head = checked(hub, {"listing.json": listing(*tools), "live.json": baseline(*tools)})
    assert hub.states[-1] == "failure" and f"/driftgate accept {head[:7]}" in report(hub)
    hub.say(f"/driftgate accept {head[:7]} Our users are not on VS Code")
    assert hub.states[-1] == "success" and "1 client hazard accepted" in report(hub)
