"""From the event that started the workflow to what must be checked, and where the result goes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driftgate.action.commits import Commits
from driftgate.action.github import Repository
from driftgate.action.settings import Settings
from driftgate.contract.documents import parse_json
from driftgate.contract.files import read_file
from driftgate.errors import EvolutionError
from driftgate.repository.base import Base
from driftgate.repository.trees import Tree
from driftgate.text import say

_DRIFT_EVENTS = ("push", "schedule", "workflow_dispatch", "repository_dispatch", "release")
_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")

# The base, if there is one, and the change's files, unless they are the ones in the workspace.
Sides = tuple[Base | None, Tree | None]


class NothingToCheck(Exception):
    """The event has no commit that needs a verdict."""


@dataclass(frozen=True)
class Target:
    event: str
    commit: str  # gets the status
    context: str
    sides: Callable[[Commits], Sides]
    pull_request: int | None = None
    is_fork: bool = False

    @property
    def is_privileged(self) -> bool:
        """These events hold a write token and secrets even for a fork's change."""
        return self.event in ("pull_request_target", "workflow_run")


def find_target(settings: Settings, repository: Repository) -> Target:
    event, path = settings.variable("GITHUB_EVENT_NAME"), settings.variable("GITHUB_EVENT_PATH")
    payload = parse_json(read_file(Path(path)), path)
    try:
        return _target(event, payload, settings, repository)
    except (KeyError, TypeError, AttributeError) as error:
        message = say("The payload of the {} event is not as expected: {}.", event, repr(error))
        raise EvolutionError("INVALID_EVENT", message, suggestion=say("Check how the workflow was started.")) from None


def _target(event: str, payload: Any, settings: Settings, repository: Repository) -> Target:
    if event in _DRIFT_EVENTS:
        if payload.get("deleted"):
            raise NothingToCheck("The push deleted its branch.")
        return Target(event, _commit(settings.variable("GITHUB_SHA")), f"{settings.context}/drift", _no_base)
    if event == "merge_group":
        group = payload["merge_group"]
        branch, base = str(group.get("base_ref") or "the base").removeprefix("refs/heads/"), _commit(group["base_sha"])
        return Target(
            event, _commit(group["head_sha"]), settings.context, lambda c: (c.merged_onto(branch, base), None)
        )
    if event not in ("pull_request", "pull_request_target", "workflow_run"):
        advice = say("Use {}, {}, {} or {}.", "pull_request", "merge_group", "push", "schedule")
        raise EvolutionError("INVALID_EVENT", say("driftgate does not run on {} events.", event), suggestion=advice)
    pull = _pull_of_run(payload["workflow_run"], repository) if event == "workflow_run" else payload["pull_request"]
    head, base = _commit(pull["head"]["sha"]), _commit(pull["base"]["sha"])
    branch = pull["base"].get("ref") or "the base"

    def sides(commits: Commits) -> Sides:
        if event == "pull_request":
            return _checked_out_base(commits, branch, base, head, settings.environ.get("GITHUB_SHA")), None
        return _fetched_sides(commits, branch, base, head, pull.get("merge_commit_sha"))

    is_fork = (pull["head"].get("repo") or {}).get("full_name") != repository.name
    return Target(event, head, settings.context, sides, int(pull.get("number") or payload["number"]), is_fork)


def _no_base(_commits: Commits) -> Sides:
    return None, None


def _checked_out_base(commits: Commits, branch: str, base: str, head: str, test_merge: str | None) -> Base:
    """The event's own `base.sha` can lag. The first parent of the test merge is what the change was merged onto."""
    checked_out = commits.git.commit("HEAD") or test_merge or head
    parents = commits.parents(checked_out) if checked_out != head else []
    if parents[1:] == [head]:
        return commits.merged_onto(branch, parents[0])
    merge_parents = commits.parents(test_merge) if test_merge and test_merge != head else []
    newest = merge_parents[0] if merge_parents[1:] == [head] else base

    def builds_on(commit: str | None) -> bool:
        return commits.git.run("merge-base", "--is-ancestor", commit or head, checked_out) is not None

    if merge_parents[1:] == [head] and builds_on(test_merge):
        return commits.merged_onto(branch, newest)
    if checked_out == head or builds_on(head):
        return commits.unmerged(branch, newest, head)
    message = say("The checkout is at {}, which does not hold the pull request's head {}.", checked_out[:7], head[:7])
    advice = say("Check out the pull request: leave out {} in the checkout step, or push again.", "ref")
    raise EvolutionError("INVALID_EVENT", message, suggestion=advice)


def _fetched_sides(commits: Commits, branch: str, base: str, head: str, test_merge: str | None) -> Sides:
    """The change is never checked out here. Its files are read from GitHub, as data."""
    if test_merge and (parents := commits.parents(_commit(test_merge)))[1:] == [head]:
        return commits.merged_onto(branch, parents[0]), commits.tree(test_merge)
    return commits.unmerged(branch, base, head), commits.tree(head)


def _pull_of_run(run: Any, repository: Repository) -> Any:
    """Found from what GitHub recorded about the run. The run's own list of pull requests is empty for a fork."""
    if run.get("event", "pull_request") != "pull_request":
        raise NothingToCheck("The run was not for a pull request.")
    source = run["head_repository"]
    owner = (source.get("owner") or {}).get("login") or source["full_name"].partition("/")[0]
    pulls = [
        pull
        for pull in repository.pages("pulls", state="open", head=f"{owner}:{run['head_branch']}")
        if pull["head"]["sha"] == run["head_sha"]
    ]
    if not pulls:
        raise NothingToCheck("The run's commit is no longer the head of an open pull request.")

    def is_elsewhere(pull: Any) -> bool:
        return bool(pull["base"].get("ref") != (pull["base"].get("repo") or {}).get("default_branch"))

    # A status belongs to a commit. A second pull request onto a laxer branch must not set it for the main one.
    return min(pulls, key=is_elsewhere)


def _commit(value: Any) -> str:
    if not isinstance(value, str) or not _COMMIT_ID.fullmatch(value):
        raise TypeError(f"{value!r} is not a commit id")
    return value
