"""Merge queues, drift on the default branch, and forks."""

import json
import shutil
from pathlib import Path

import pytest
from repos import COMMAND, baseline, config, listing, project, search

from driftgate.action.events import Target

BREAK = {"listing.json": listing(search(50))}


def accept(hub, cli, branch="change"):
    hub.repo.switch(branch)
    assert cli("accept", "--reason", "Large pages overload the index").code == 0
    return hub.push({}, branch)


def queued(hub, base, branch):
    head = hub.repo.merge(base, branch, f"refs/heads/queue/{branch}")
    payload = {
        "merge_group": {"head_sha": head, "base_sha": hub.repo.git("rev-parse", base), "base_ref": "refs/heads/main"}
    }
    return head, hub.job("merge_group", payload, head, head).run()


def test_accepted_break_is_green_in_the_pull_request_and_the_queue_until_another_comes(hub, cli):
    hub.push(BREAK)
    accept(hub, cli)
    assert (hub.check().code, hub.states[-1]) == (0, "success")
    assert hub.api.statuses[-1]["description"].startswith("1 breaking change accepted")
    assert "fell from `100` to `50`" in hub.comment and "Large pages overload the index" in hub.comment
    head, run = queued(hub, "main", "change")
    assert (run.code, hub.api.statuses[-1]["sha"], hub.api.statuses[-1]["context"]) == (0, head, "driftgate")
    hub.push({"listing.json": listing(search(40))})
    assert (hub.check().code, hub.states[-1]) == (1, "failure")


def test_two_changes_that_pass_alone_are_caught_together_in_the_queue(empty_hub):
    hub = empty_hub
    server = project()["server.py"].replace(
        "serve(load(sys.argv[1]))",
        "import os\n    serve({'tools': []} if {'a', 'b'} <= set(os.listdir()) else load(sys.argv[1]))",
    )
    hub.main(project() | {"server.py": server})
    for name in "ab":
        hub.push({name: ""}, name)
    (first, alone_a), (_, alone_b) = (queued(hub, "main", name) for name in "ab")
    _, together = queued(hub, first, "b")
    assert (alone_a.code, alone_b.code, together.code) == (0, 0, 1)
    assert [change["rule"] for change in together.changes] == ["tool-removed"] and not hub.api.comments


@pytest.mark.parametrize("event", ["push", "schedule", "workflow_dispatch"])
def test_drift_is_checked_against_the_commits_own_baseline(hub, event):
    commit = hub.main(BREAK)
    assert hub.job(event, {}, commit, commit).run().code == 1
    assert [(s["sha"], s["context"], s["state"]) for s in hub.api.statuses][-1] == (
        commit,
        "driftgate/drift",
        "failure",
    )
    assert not hub.api.comments


def test_queue_entry_that_is_not_checked_out_is_an_error(hub):
    head = hub.repo.merge("main", hub.push(BREAK), "refs/heads/queue")
    payload = {"merge_group": {"head_sha": head, "base_sha": hub.repo.git("rev-parse", "main")}}
    assert (hub.job("merge_group", payload, head, "main").run().code, hub.states[-1]) == (2, "error")


def test_retargeted_change_is_judged_against_its_new_base_despite_the_old_merge(hub):
    lower = hub.push(project(search(50)))
    head = hub.push({"README.md": "stacked"})
    payload = {"action": "edited", "changes": {"base": {}}, "pull_request": hub.open()}
    old_merge = hub.repo.merge(lower, head, "refs/heads/old-merge")
    assert hub.job("pull_request", payload, old_merge, old_merge).run().code == 1


def test_snapshot_needs_no_checkout(hub):
    hub.push(BREAK)
    pull = hub.open()
    job = hub.job("pull_request", {"pull_request": pull}, pull["merge_commit_sha"], None, snapshot="live.json")
    (job.workspace / "live.json").write_text(baseline(search(50)))
    assert [change["rule"] for change in job.run().changes] == ["constraint-tightened"]


def test_unsupported_event_is_an_error(hub):
    commit = hub.repo.git("rev-parse", "main")
    run = hub.job("pull_request_review", {"pull_request": {}}, commit, commit).run()
    assert (run.code, hub.states) == (2, []) and "does not run on pull_request_review" in run.log


def follow_up(hub, artifact, head=None, facts=None, **inputs):
    """The `workflow_run` job: no checkout, and the artifact unpacked in the runner's temporary folder."""
    run = {
        "event": "pull_request",
        "head_sha": head or hub.open(fork=True)["head"]["sha"],
        "head_branch": "change",
        "head_repository": {"full_name": "forker/tracker", "owner": {"login": "forker"}},
        "pull_requests": [],
        **(facts or {}),
    }
    job = hub.job("workflow_run", {"workflow_run": run}, hub.repo.git("rev-parse", "main"), None, **inputs)
    folder = job.temporary / "snapshot"
    if artifact is not None:
        folder.mkdir()
        (folder / "tracker.json").symlink_to(artifact) if isinstance(artifact, Path) else (
            folder / "tracker.json"
        ).write_text(artifact)
    return job._replace(environ={"INPUT_SNAPSHOT": str(folder)} | job.environ).run()


def test_fork_gets_its_comment_and_status_from_the_second_workflow(hub):
    head = hub.push(BREAK | {".driftgate.yml": config("fail-on: never")})
    hub.api.may_write = False
    artifact = Path(hub.check(fork=True).outputs["snapshot-path"]).read_text()
    hub.api.may_write = True
    assert follow_up(hub, artifact).code == 1
    assert [(s["sha"], s["state"]) for s in hub.api.statuses] == [(head, "pending"), (head, "failure")]
    assert "fork's own run supplied the snapshot" in hub.comment and "fell from `100` to `50`" in hub.comment


def test_fork_is_not_blamed_for_the_base_while_github_has_no_merge_commit(hub):
    hub.push({"README.md": "hello"})
    newest = hub.main(project(search(50)))
    pull = hub.open(fork=True)
    pull["merge_commit_sha"], pull["base"]["sha"] = None, newest
    run = follow_up(hub, baseline(search(50)), head=pull["head"]["sha"])
    assert (run.code, run.outputs["verdict"], hub.api.comments) == (0, "unchanged", [])


def test_one_server_error_while_finding_a_forks_pull_request_changes_nothing(hub):
    hub.push(BREAK)
    hub.api.fail("GET pulls$", 502)
    assert (follow_up(hub, baseline(search(50))).code, hub.states[-1], hub.api.faults) == (1, "failure", [])


def test_forks_acceptance_is_honoured(hub, cli):
    hub.push(BREAK)
    accept(hub, cli)
    assert (follow_up(hub, baseline(search(50))).code, hub.states[-1]) == (0, "success")


@pytest.mark.parametrize(
    "artifact",
    [None, "{", '{"passed": true}', listing(search()), json.dumps({"prompts": []}), Path(shutil.which("git"))],
    ids=["missing", "not JSON", "a verdict", "tools only", "no tools", "a link"],
)
def test_missing_or_invalid_artifact_sets_error(hub, artifact):
    hub.push(BREAK)
    assert (follow_up(hub, artifact).code, hub.states) == (2, ["pending", "error"])


@pytest.mark.parametrize("part", ["prompts", "resources", "capabilities", "protocolVersion", "revisions", "stdout"])
def test_forks_snapshot_that_leaves_a_part_out_sets_error(hub, part):
    hub.in_process = True
    hub.push({"README.md": "hello"})
    snapshot = json.loads(baseline(search()))
    del snapshot[part]
    snapshot["unrecorded"] = [*snapshot.get("unrecorded", []), part]
    assert (follow_up(hub, json.dumps(snapshot)).code, hub.states) == (2, ["pending", "error"])
    assert "does not record the whole contract" in hub.comment


def test_fork_cannot_escape_its_baseline_by_renaming_the_server(empty_hub):
    empty_hub.main(project() | {".driftgate.yml": None})
    empty_hub.push(BREAK | {".driftgate.yml": config(name="other")})
    run = follow_up(empty_hub, baseline(search(50)))
    assert (run.code, [change["rule"] for change in run.changes]) == (1, ["server-removed", "constraint-tightened"])


def test_nothing_is_posted_for_a_commit_that_is_no_longer_the_head(hub):
    old = hub.push(BREAK)
    hub.push({"README.md": "newer"})
    hub.open(fork=True)
    assert (follow_up(hub, baseline(search(50)), head=old).code, hub.states, hub.api.comments) == (0, [], [])


@pytest.mark.parametrize("conclusion", ["action_required", "skipped"])
def test_forks_run_that_awaits_approval_or_was_skipped_is_no_error(hub, conclusion):
    hub.push(BREAK)
    hub.in_process = True
    run = follow_up(hub, None, facts={"conclusion": conclusion})
    assert (run.code, hub.states, hub.api.comments) == (0, [], [])


@pytest.mark.parametrize(
    ("later", "states"),
    [
        ({}, []),
        ({"conclusion": "action_required"}, ["pending", "success"]),
        ({"head_repository": {"full_name": "another/tracker"}}, ["pending", "success"]),
    ],
    ids=["has reported", "may never report", "is another fork's"],
)
def test_forks_old_snapshot_gives_way_to_a_later_run(hub, later, states):
    head = hub.push({"README.md": "hello"})
    hub.in_process = True
    same = {"workflow_id": 3, "event": "pull_request", "head_sha": head, "head_branch": "change"}
    hub.api.runs[9] = (
        same | {"id": 9, "conclusion": "failure", "head_repository": {"full_name": "forker/tracker"}} | later
    )
    follow_up(hub, baseline(search()), facts=same | {"id": 8})
    assert hub.states == states


def test_event_that_the_action_learns_later_starts_no_server_until_it_is_listed_as_safe():
    assert not Target("pull_request_review", "0" * 40, "driftgate").may_run_servers


@pytest.mark.parametrize("event", ["pull_request_target", "workflow_run"])
def test_privileged_events_refuse_to_run_anything(hub, tmp_path, event):
    hub.push(BREAK)
    inputs = {"command": COMMAND, "setup": f"touch {tmp_path}/ran", "snapshot": ""}
    run = follow_up(hub, None, **inputs) if event == "workflow_run" else hub.check(event=event, **inputs)
    assert (run.code, hub.states[-1]) == (2, "error") and f"refuses to start or contact a server on {event}" in run.log
    assert "Starting" not in run.log and not (tmp_path / "ran").exists()
