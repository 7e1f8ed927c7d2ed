"""What a run may publish once its pull request has moved on.

A run judges one head on one base. Runs overlap and are re-run, and a base that moves starts no new one. So:

- The result of a run on a newer base is never overwritten.
- A run for an old head, or for another base branch, does not pass.
- Where the base merely moved, a pass stands if it also holds against the base's new tip.
"""

from dataclasses import dataclass, replace

from driftgate.action.checking import check_again
from driftgate.action.github import GitHubError
from driftgate.action.history import base_tip, contains
from driftgate.action.pulls import PullRequest, fetch_pull
from driftgate.action.sides import Sides
from driftgate.action.statuses import Status, latest_statuses
from driftgate.action.step import Step
from driftgate.errors import EvolutionError
from driftgate.policy.verdict import Verdict
from driftgate.repository.base import Base
from driftgate.text import Sentence, say

_STALE = "STALE_RUN"
_CHECK_AGAIN = say("Update the branch or push a commit, so that it is checked as it is now.")


@dataclass(frozen=True)
class Conclusion:
    verdict: Verdict
    sets_status: bool = True
    comments: bool = True


@dataclass(frozen=True)
class _Present:
    """The pull request as it is now."""

    has_newer_head: bool
    is_retargeted: bool
    base_tip: str
    is_open: bool = True


class Freshness:
    def __init__(self, step: Step, pull: PullRequest, sides: Sides, base: Base) -> None:
        self._step = step
        self._pull = pull
        self._sides = sides
        self._base = base

    def may_set_pending(self) -> bool:
        """Not over a result that this run may have to leave standing."""
        try:
            latest = self._latest_status()
            if latest is None:
                return True
            present = self._present()
            if not self._has_base_moved(present):
                return True
            return not self._is_newer(latest, present) and not self._is_earlier_pass(latest, present)
        except GitHubError:
            return False

    def conclude(self, verdict: Verdict) -> Conclusion:
        try:
            return self._conclude(verdict, self._present())
        except EvolutionError as error:
            if verdict.passed:
                return Conclusion(replace(verdict, error=error))
            return Conclusion(verdict)

    def _conclude(self, verdict: Verdict, present: _Present) -> Conclusion:
        latest = None
        if self._has_base_moved(present):
            latest = self._latest_status()
        if verdict.passed:
            verdict = self._confirmed(verdict, present)

        if latest and self._is_newer(latest, present):
            self._notice("A run on a newer base has set the status, so the status and the comment are left to it.")
            if verdict.passed and latest.state != "success":
                message = say("A run on a newer base has the last word, and it has not passed.")
                verdict = _withheld(verdict, message, say("See that run."))
            return Conclusion(verdict, sets_status=False, comments=False)

        is_undecided = verdict.error is not None and verdict.error.code == _STALE
        if latest and is_undecided and self._is_earlier_pass(latest, present):
            self._notice("This commit passed before the base moved, so its status is left as it was.")
            return Conclusion(verdict, sets_status=False, comments=False)

        if present.has_newer_head:
            self._notice("The pull request has a newer commit, so the comment is left to its run.")
        return Conclusion(verdict, comments=not present.has_newer_head)

    def _confirmed(self, passed: Verdict, present: _Present) -> Verdict:
        """The pass if it still holds, and otherwise what takes its place."""
        if present.has_newer_head:
            return _withheld(passed, say("The pull request has a newer commit."), say("See the run for that commit."))
        # The base of a merged pull request holds the change itself, and has used its acceptances up.
        if not self._has_base_moved(present) or not present.is_open:
            return passed
        if present.is_retargeted:
            return _withheld(passed, say("The pull request has moved to another base branch."), _CHECK_AGAIN)

        tip = self._sides.commits.tree(present.base_tip)
        new_policy = replace(self._base, newest_commit=present.base_tip, newest=tip)
        under_new_policy = check_again(self._step.settings, self._sides, passed, new_policy)
        if not under_new_policy.passed:
            return under_new_policy

        # A server that was not built on the base's tip never answered to that tip's baselines.
        if self._base.commit != self._base.newest_commit:
            return passed
        new_baselines = replace(new_policy, commit=present.base_tip, baselines=tip)
        if check_again(self._step.settings, self._sides, passed, new_baselines).passed:
            return passed
        # The server lacks what the base gained, and only a new merge can show whether the change is at fault.
        message = say("{} has changed the baseline since this run's merge was made.", self._pull.base_branch)
        return _withheld(passed, message, _CHECK_AGAIN)

    def _present(self) -> _Present:
        try:
            now = fetch_pull(self._step.api, self._pull.number)
            tip = base_tip(self._step.api, now)
        except GitHubError as error:
            if not error.is_forbidden and not error.is_missing:
                raise
            self._notice("The token may not read the pull request, so this run takes it to be unchanged.")
            return _Present(has_newer_head=False, is_retargeted=False, base_tip=self._base.newest_commit)
        return _Present(now.head != self._pull.head, now.base_branch != self._pull.base_branch, tip, now.is_open)

    def _latest_status(self) -> Status | None:
        return latest_statuses(self._step.api, self._pull.head).get(self._step.settings.context.lower())

    def _has_base_moved(self, present: _Present) -> bool:
        return present.base_tip != self._base.newest_commit

    def _is_newer(self, status: Status, present: _Present) -> bool:
        api, our_base = self._step.api, self._base.newest_commit
        if our_base.startswith(status.base) or not contains(api, present.base_tip, status.base):
            return False
        if present.is_retargeted or not contains(api, present.base_tip, our_base):
            return True
        return not contains(api, our_base, status.base)

    def _is_earlier_pass(self, status: Status, present: _Present) -> bool:
        """A pass outlives a move of the base when nobody runs the check again, so running it must not cost that."""
        is_same_base = self._base.newest_commit.startswith(status.base) and not present.is_retargeted
        return is_same_base and status.state == "success"

    def _notice(self, message: str) -> None:
        self._step.runner.annotate("notice", message)


def conclude_without_base(step: Step, pull: PullRequest, verdict: Verdict) -> Conclusion:
    """For a run that failed before it found its base."""
    try:
        return Conclusion(verdict, comments=fetch_pull(step.api, pull.number).head == pull.head)
    except GitHubError:
        return Conclusion(verdict, comments=False)


def _withheld(verdict: Verdict, message: Sentence, advice: Sentence) -> Verdict:
    return replace(verdict, error=EvolutionError(_STALE, message, suggestion=advice))
