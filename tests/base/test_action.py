"""The base server in the action, whose checkout has one commit and no credentials."""

import os
from pathlib import Path

import pytest
from action.fake_github import TOKEN
from base.projects import EXPORT, files, first_doing, serving
from repos import baseline, inside, search

RECORDED = {".driftgate/tracker.json": baseline(search())}


def unrecorded_tool(**keys):
    return files(**keys) | RECORDED | serving(search(), EXPORT)


def rules(run):
    return [change["rule"] for change in run.changes]


def test_base_runs_in_a_monorepos_folder_with_its_links_and_modes(hub):
    script = {"start": "#!/bin/sh\nexec ../tools/python server.py listing.json"}
    hub.repo.write(inside("mcp", unrecorded_tool(command="./start") | script))
    (hub.repo.path / "mcp/start").chmod(0o755)
    hub.repo.commit({"tools/python": Path("/usr/bin/python3")})
    hub.push(inside("mcp", serving(search())))
    run = hub.check(working_directory="mcp")
    assert (rules(run), "which ran beside it" in hub.comment) == (["tool-removed"], True)


def test_many_edited_files_come_in_one_tarball_and_what_it_lacks_one_by_one(hub):
    many = {f"docs/{number}.md": f"old {number}" for number in range(40)}
    hub.main(unrecorded_tool() | many | {".gitattributes": "listing.json export-ignore"})
    hub.push(dict.fromkeys(many, "new") | serving(search()))
    assert rules(hub.check()) == ["tool-removed"]
    assert sum("git/blobs" in request for request in hub.api.requests) < 5


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can drop to another user")
def test_base_gets_the_changes_isolation(hub):
    prying = first_doing(
        f"if os.getuid() == 0 or {TOKEN[::-1]!r}[::-1] in str(os.environ): raise SystemExit('not isolated')"
    )
    hub.main(unrecorded_tool() | prying)
    hub.push({"README.md": ""})
    assert hub.check().report["results"][0]["base_server"] == {"ran": True}
    assert hub.api.comments == []


def test_forks_snapshot_carries_the_base_server_and_the_release(hub):
    hub.main(unrecorded_tool(top={"users-run": "releases"}))
    hub.repo.git("tag", "v1.0.0")
    hub.main(serving(search(), EXPORT, search(name="unreleased")))
    hub.push(serving(search()))
    first = hub.check(fork=True)
    assert [(change["toolName"], change["type"]) for change in first.changes] == [
        ("export", "breaking"),
        ("unreleased", "non-breaking"),
    ]

    source = {"full_name": "forker/tracker", "owner": {"login": "forker"}}
    head = {"head_sha": hub.open(fork=True)["head"]["sha"], "head_branch": "change", "head_repository": source}
    payload = {"workflow_run": {"event": "pull_request", "pull_requests": [], **head}}
    job = hub.job(
        "workflow_run", payload, hub.repo.git("rev-parse", "main"), None, snapshot=first.outputs["snapshot-path"]
    )
    assert job.run().changes == first.changes
