"""What a run may publish once its pull request has moved on.

A run judges one head on one base. Runs overlap and are re-run, and a base that moves starts no new one. So:

- The result of a run on a newer base has the last word.
- A run for an old head, or for another base branch, does not pass.
- Where the base merely moved, a pass stands if it also holds against the base's new tip.
- GitHub keeps a test merge until the next push, or for 12 hours. So a re-run or an edited title judges the old base
  again, and must not cost the pass that the commit has there.
"""

from dataclasses import dataclass, replace

from driftgate.action.change_and_base import ChangeAndBase
from driftgate.action.checking import check_again
from driftgate.action.github.api import GitHubError
from driftgate.action.github.commits import Commits
from driftgate.action.github.pulls import PullRequest, branch_tip, contains, fetch_pull
from driftgate.action.github.statuses import Status, our_statuses
from driftgate.action.settings import Action
from driftgate.errors import ErrorCode, EvolutionError
from driftgate.policy.verdict import Verdict
from driftgate.repository.base import Base
from driftgate.text import Sentence, say

_STALE: ErrorCode = "STALE_RUN"
_CHECK_AGAIN = say("Update the branch or push a commit, so that it is checked as it is now.")


@dataclass(frozen=True)
class Conclusion:
    verdict: Verdict
    sets_status: bool = True
    comments: bool = True
    restores: Status | None = None  # another run's result, which a pending status has covered


@dataclass(frozen=True)
class CurrentPull:
    """How a pull request has moved on since a run's event, as far as the token and the server can tell."""

    base_tip: str
    has_base_moved: bool
    has_newer_head: bool
    is_retargeted: bool
    is_open: bool


class Freshness:
    """Decides what one run on a pull request may publish."""

    def __init__(self, action: Action, pull: PullRequest, compared: ChangeAndBase, base: Base) -> None:
        self._action = action
        self._pull = pull
        self._compared = compared
        self._base = base

    def may_set_pending(self) -> bool:
        """Not over a result that must stand. A first attempt rarely meets one, so it does not ask, and restores it."""
        if not self._action.settings.is_rerun:
            return True
        try:
            current = self._current_pull(is_exact=True)
            if not current.has_base_moved:
                return True
            statuses = self._statuses()
            if statuses is None:
                return False
            standing = self._standing(statuses, current)
            return standing is None or not self._is_newer(standing, current)
        except GitHubError:
            return False

    def conclude(self, verdict: Verdict, *, has_set_pending: bool, is_status_refused: bool) -> Conclusion:
        try:
            current = self._current_pull(is_exact=verdict.passed or self._action.settings.is_rerun)
            statuses = self._statuses() if current.has_base_moved else []
            if verdict.passed:
                verdict = self._confirmed(verdict, current, statuses or [])
            if statuses is not None:
                return self._among_other_runs(verdict, current, statuses)
        except EvolutionError as error:
            if verdict.passed:
                return Conclusion(replace(verdict, error=error))
            return Conclusion(verdict)

        # Nothing shows whether a run on the newer base has spoken, so no pass may take its place.
        if not verdict.passed and not _is_stale(verdict):
            return Conclusion(verdict, comments=not current.has_newer_head)
        if verdict.passed and current.is_open and not is_status_refused:
            message = say("The base has moved, and the statuses of other runs cannot be read.")
            verdict = _withheld(verdict, message, _CHECK_AGAIN)
        return Conclusion(verdict, sets_status=has_set_pending, comments=False)

    def _among_other_runs(self, verdict: Verdict, current: CurrentPull, statuses: list[Status]) -> Conclusion:
        standing = self._standing(statuses, current)
        if standing and self._is_newer(standing, current):
            self._notice("A run on a newer base has set the status, so the status and the comment are left to it.")
            if verdict.passed and standing.state != "success":
                message = say("A run on a newer base has the last word, and it has not passed.")
                verdict = _withheld(verdict, message, say("See that run."))
            return _leaving(standing, statuses, verdict)

        if current.has_newer_head:
            self._notice("The pull request has a newer commit, so the comment is left to its run.")
        return Conclusion(verdict, comments=not current.has_newer_head)

    def _confirmed(self, passed: Verdict, current: CurrentPull, statuses: list[Status]) -> Verdict:
        """The pass if it still holds, and otherwise what takes its place."""
        if current.has_newer_head:
            return _withheld(passed, say("The pull request has a newer commit."), say("See the run for that commit."))
        # The base of a merged pull request holds the change itself, and has used its acceptances up.
        if not current.has_base_moved or not current.is_open:
            return passed
        if current.is_retargeted:
            return _withheld(passed, say("The pull request has moved to another base branch."), _CHECK_AGAIN)

        tip = self._compared.commits.tree(current.base_tip)
        new_policy = replace(self._base, newest_commit=current.base_tip, newest=tip)
        under_new_policy = check_again(self._action.settings, self._compared, passed, new_policy)
        if not under_new_policy.passed:
            return under_new_policy

        # A server that was not built on the base's tip never answered to that tip's baselines.
        if self._base.commit != self._base.newest_commit:
            return passed
        decided = [status for status in statuses if status.state in ("success", "failure")]
        if decided and self._is_earlier_pass(decided[0], current):
            return passed
        new_baselines = replace(new_policy, commit=current.base_tip, baselines=tip)
        if check_again(self._action.settings, self._compared, passed, new_baselines).passed:
            return passed
        # The server lacks what the base gained, and only a new merge can show whether the change is at fault.
        message = say("{} has changed the baseline since this run's merge was made.", self._pull.base_branch)
        return _withheld(passed, message, _CHECK_AGAIN)

    def _current_pull(self, *, is_exact: bool) -> CurrentPull:
        return _read_current_pull(
            self._action, self._pull, self._compared.commits, self._base.newest_commit, is_exact=is_exact
        )

    def _statuses(self) -> list[Status] | None:
        statuses = our_statuses(self._action.api, self._pull.head)
        if statuses is None:
            return None
        return [status for status in statuses if status.context.lower() == self._action.settings.context.lower()]

    def _standing(self, statuses: list[Status], current: CurrentPull) -> Status | None:
        """The latest status, apart from the pending ones of this run and of others that are no newer."""
        for status in statuses:
            if status.state != "pending" or self._is_newer(status, current):
                return status
        return None

    def _is_newer(self, status: Status, current: CurrentPull) -> bool:
        api, our_base = self._action.api, self._base.newest_commit
        if our_base.startswith(status.base) or not contains(api, current.base_tip, status.base):
            return False
        if current.is_retargeted or not contains(api, current.base_tip, our_base):
            return True
        return not contains(api, our_base, status.base)

    def _is_earlier_pass(self, status: Status, current: CurrentPull) -> bool:
        """A pass outlives a move of the base when nobody runs the check again, so running it must not cost that."""
        is_same_base = self._base.newest_commit.startswith(status.base) and not current.is_retargeted
        return is_same_base and status.state == "success"

    def _notice(self, message: str) -> None:
        self._action.runner.annotate("notice", message)


def conclude_without_base(action: Action, pull: PullRequest, verdict: Verdict) -> Conclusion:
    """For a run that failed before it found its base."""
    try:
        return Conclusion(verdict, comments=fetch_pull(action.api, pull.number).head == pull.head)
    except GitHubError:
        return Conclusion(verdict, comments=False)


def _leaving(standing: Status, statuses: list[Status], verdict: Verdict) -> Conclusion:
    conclusion = Conclusion(verdict, sets_status=False, comments=False)
    if standing is statuses[0] or standing.state == "pending":
        return conclusion
    return replace(conclusion, restores=standing)


def _is_stale(verdict: Verdict) -> bool:
    return verdict.error is not None and verdict.error.code == _STALE


def _withheld(verdict: Verdict, message: Sentence, advice: Sentence) -> Verdict:
    return replace(verdict, error=EvolutionError(_STALE, message, suggestion=advice))


def _read_current_pull(
    action: Action, then: PullRequest, commits: Commits, judged_on: str, *, is_exact: bool
) -> CurrentPull:
    """Unless `is_exact` is set, a base that moved goes unnoticed while no newer run can have been made on it."""
    try:
        now = fetch_pull(action.api, then.number)
    except GitHubError as error:
        if not error.is_unavailable:
            raise
        message = "The token may not read the pull request, so its head is taken to be the same."
        action.runner.annotate("notice", message)
        now, is_exact = then, True

    tip = judged_on
    if is_exact or not _is_same_merge(then, now, commits, judged_on):
        tip = _asked_tip(action, now) or _described_tip(then, now, commits) or judged_on
    return CurrentPull(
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


def _asked_tip(action: Action, now: PullRequest) -> str | None:
    try:
        return branch_tip(action.api, now.base_branch)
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
