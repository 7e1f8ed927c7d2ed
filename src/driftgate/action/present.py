"""How a pull request has moved on since a run's event, as far as the token and the server can tell."""

from dataclasses import dataclass

from driftgate.action.github.api import GitHubError
from driftgate.action.github.commits import Commits
from driftgate.action.github.history import branch_tip
from driftgate.action.github.pulls import PullRequest, fetch_pull
from driftgate.action.step import Step


@dataclass(frozen=True)
class Present:
    base_tip: str
    has_base_moved: bool
    has_newer_head: bool
    is_retargeted: bool
    is_open: bool


def read_present(step: Step, then: PullRequest, commits: Commits, judged_on: str, *, is_exact: bool) -> Present:
    """Unless `is_exact` is set, a base that moved goes unnoticed while no newer run can have been made on it."""
    try:
        now = fetch_pull(step.api, then.number)
    except GitHubError as error:
        if not error.is_unavailable:
            raise
        step.runner.annotate("notice", "The token may not read the pull request, so its head is taken to be the same.")
        now, is_exact = then, True

    tip = judged_on
    if is_exact or not _is_same_merge(then, now, commits, judged_on):
        tip = _asked_tip(step, now) or _described_tip(then, now, commits) or judged_on
    return Present(
        base_tip=tip,
        has_base_moved=tip != judged_on,
        has_newer_head=now.head != then.head,
        is_retargeted=now.base_branch != then.base_branch,
        is_open=now.is_open,
    )


def _is_same_merge(then: PullRequest, now: PullRequest, commits: Commits, judged_on: str) -> bool:
    """A run on a newer base needs a newer test merge."""
    if now.test_merge is None or (now.base, now.base_branch) != (then.base, then.base_branch):
        return False
    return commits.git.parents(now.test_merge) == [judged_on, then.head]


def _asked_tip(step: Step, now: PullRequest) -> str | None:
    try:
        return branch_tip(step.api, now.base_branch)
    except GitHubError as error:
        if not error.is_unavailable:
            raise
        return None


def _described_tip(then: PullRequest, now: PullRequest, commits: Commits) -> str | None:
    """What GitHub says of a pull request's base can lag, so it counts only where it has changed since the event."""
    if now.test_merge and now.test_merge != then.test_merge and (parents := commits.parents(now.test_merge)):
        return parents[0]
    if now.base != then.base:
        return now.base
    return None
