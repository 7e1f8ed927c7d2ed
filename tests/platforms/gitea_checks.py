"""The whole action against Gitea, whose API follows GitHub's and was not written by us. `make gitea-test` runs this."""

import pytest
from action.fake_github import NAME
from action.hub import Hub
from platforms.gitea import API, running_gitea, until
from platforms.network import loopback_only
from repos import baseline, listing, project, search


@pytest.fixture
def gitea():
    with loopback_only(), running_gitea(NAME) as gitea:
        yield gitea


@pytest.fixture
def hub(gitea, tmp_path):
    hub = Hub(tmp_path)
    yield hub
    hub.api.close()
    assert hub.api.requests == []


def push_and_check(hub, gitea, files):
    """Gitea has no test merge, so the job checks out the head, and must fetch the base's baseline through the API."""
    head = hub.push(files)
    hub.repo.git("push", "-q", gitea.remote, "main", "change")
    if not until(lambda: [gitea.call("GET", "pulls")])[0]:
        until(lambda: gitea.call("POST", "pulls", title="A change", head="change", base="main"))
    until(lambda: gitea.call("GET", "pulls/1")["head"]["sha"] == head)
    job = hub.job("pull_request", {"number": 1, "pull_request": gitea.call("GET", "pulls/1")}, head, head)
    job.environ.update({"GITHUB_API_URL": API, "INPUT_GITHUB-TOKEN": gitea.token})
    run = job.run()
    assert gitea.token not in run.log and "::warning" not in run.log, run.log
    statuses = sorted(gitea.call("GET", f"statuses/{head}"), key=lambda status: status["id"])
    assert {status["context"] for status in statuses} == {"driftgate"}
    return run, [status["status"] for status in statuses], gitea.call("GET", "issues/1/comments")


def test_break_is_reported_and_the_same_comment_is_edited_once_it_is_fixed(hub, gitea):
    hub.main(project())
    broken = {"listing.json": listing(search(50)), ".driftgate/tracker.json": baseline(search(50))}
    run, states, (first,) = push_and_check(hub, gitea, broken)
    assert (run.code, states) == (1, ["pending", "failure"]), run.log
    assert first["body"].startswith("<!-- driftgate:driftgate -->") and "limit" in first["body"]

    run, states, (second,) = push_and_check(hub, gitea, project())
    assert (run.code, states) == (0, ["pending", "success"]), run.log
    assert second["id"] == first["id"] and "limit" not in second["body"]
