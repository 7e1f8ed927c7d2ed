"""From the event that started the workflow to what must be checked, and where the result goes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driftgate.action.commits import Commits
from driftgate.action.github import GitHubApi
from driftgate.action.settings import Settings
from driftgate.errors import EvolutionError
from driftgate.files.disk import read_file
from driftgate.files.documents import parse_json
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
    is_onto_default: bool = True  # whether the base is the default branch of the author's own clone

    @property
    def is_privileged(self) -> bool:
        """These events hold a write token and secrets even for a fork's change."""
        return self.event in ("pull_request_target", "workflow_run")


def find_target(settings: Settings, api: GitHubApi) -> Target:
    event, path = settings.variable("GITHUB_EVENT_NAME"), settings.variable("GITHUB_EVENT_PATH")
    payload = parse_json(read_file(Path(path)), path)
    try:
        return _target(event, payload, settings, api)
    except (KeyError, TypeError, AttributeError) as error:
        message = say("The payload of the {} event is not as expected: {}.", event, repr(error))
        raise EvolutionError("INVALID_EVENT", message, suggestion=say("Check how the workflow was started.")) from None


def _target(event: str, payload: Any, settings: Settings, api: GitHubApi) -> Target:
    if event in _DRIFT_EVENTS:
        if payload.get("deleted"):
            raise NothingToCheck("The push deleted its branch.")
        return Target(event, _commit(settings.variable("GITHUB_SHA")), f"{settings.context}/drift", _no_base)
    if event == "merge_group":
        group = payload["merge_group"]
        branch, base = str(group.get("base_ref") or "the base").removeprefix("refs/heads/"), _commit(group["base_sha"])
        head = _commit(group["head_sha"])
        return Target(event, head, settings.context, lambda commits: _queued_sides(commits, branch, base, head))
    if event not in ("pull_request", "pull_request_target", "workflow_run"):
        advice = say("Use {}, {}, {} or {}.", "pull_request", "merge_group", "push", "schedule")
        raise EvolutionError("INVALID_EVENT", say("driftgate does not run on {} events.", event), suggestion=advice)
    pull = _pull_of_run(payload["workflow_run"], api) if event == "workflow_run" else payload["pull_request"]
    head, base = _commit(pull["head"]["sha"]), _commit(pull["base"]["sha"])
    branch = pull["base"].get("ref") or "the base"

    def sides(commits: Commits) -> Sides:
        if event != "pull_request":
            return _fetched_sides(commits, branch, base, head, pull.get("merge_commit_sha"))
        test_merge = settings.environ.get("GITHUB_SHA")
        if settings.input("snapshot") and commits.git.commit("HEAD") is None:
            return _fetched_sides(commits, branch, base, head, test_merge)
        merged_onto = _checked_out_base(commits, branch, base, head, test_merge)
        # After a change of base, the test merge can still be the one onto the earlier branch.
        is_retargeted = "base" in (payload.get("changes") or {}) and merged_onto.newest_commit != base
        return commits.unmerged(branch, base, head) if is_retargeted else merged_onto, None

    is_fork = (pull["head"].get("repo") or {}).get("full_name") != api.name
    is_onto_default = not is_fork and not _is_elsewhere(pull)
    number = int(pull.get("number") or payload["number"])
    return Target(event, head, settings.context, sides, number, is_fork, is_onto_default)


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

    if merge_parents[1:] == [head] and commits.git.contains(checked_out, test_merge or head):
        return commits.merged_onto(branch, newest)
    if checked_out == head or commits.git.contains(checked_out, head):
        return commits.unmerged(branch, newest, head)
    raise _wrong_checkout(checked_out, head)


def _queued_sides(commits: Commits, branch: str, base: str, head: str) -> Sides:
    checked_out = commits.git.commit("HEAD")
    if checked_out and not commits.git.contains(checked_out, head):
        raise _wrong_checkout(checked_out, head)
    return commits.merged_onto(branch, base), None if checked_out else commits.tree(head)


def _wrong_checkout(checked_out: str, head: str) -> EvolutionError:
    message = say("The checkout is at {}, which does not hold the commit to check, {}.", checked_out[:7], head[:7])
    advice = say("Leave out {} in the checkout step, or push again.", "ref")
    return EvolutionError("INVALID_EVENT", message, suggestion=advice)


def _fetched_sides(commits: Commits, branch: str, base: str, head: str, test_merge: str | None) -> Sides:
    """The change is never checked out here. Its files are read from GitHub, as data."""
    if test_merge and (parents := commits.parents(_commit(test_merge)))[1:] == [head]:
        return commits.merged_onto(branch, parents[0]), commits.tree(test_merge)
    # The snapshot is of a merge all the same, so it holds what the base had gained.
    return commits.unmerged(branch, base, head)._replace(commit=base, baselines=commits.tree(base)), commits.tree(head)


def _pull_of_run(run: Any, api: GitHubApi) -> Any:
    """Found from what GitHub recorded about the run. The run's own list of pull requests is empty for a fork."""
    if run.get("event", "pull_request") != "pull_request":
        raise NothingToCheck("The run was not for a pull request.")
    source = run["head_repository"]
    owner = (source.get("owner") or {}).get("login") or source["full_name"].partition("/")[0]
    pulls = [
        pull
        for pull in api.pages("pulls", state="open", head=f"{owner}:{run['head_branch']}")
        if pull["head"]["sha"] == run["head_sha"]
    ]
    if not pulls:
        raise NothingToCheck("The run's commit is no longer the head of an open pull request.")

    # A status belongs to a commit. A second pull request onto a laxer branch must not set it for the main one.
    return min(pulls, key=_is_elsewhere)


def _is_elsewhere(pull: Any) -> bool:
    return (pull["base"].get("repo") or {}).get("default_branch") not in (None, pull["base"].get("ref"))


def _commit(value: Any) -> str:
    if not isinstance(value, str) or not _COMMIT_ID.fullmatch(value):
        raise TypeError(f"{value!r} is not a commit id")
    return value
