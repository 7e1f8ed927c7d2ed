"""What a run may publish once its pull request has moved on.

A run judges one head on one base. Runs overlap and are re-run, and a base that moves starts no new one. So:

- The result of a run on a newer base has the last word.
- A run for an old head, or for another base branch, does not pass.
- Where the base merely moved, a pass stands if it also holds against the base's new tip.
"""

from dataclasses import dataclass, replace

from driftgate.action.checking import check_again
from driftgate.action.github.api import GitHubError
from driftgate.action.github.history import contains
from driftgate.action.github.pulls import PullRequest, fetch_pull
from driftgate.action.github.statuses import Status, status_history
from driftgate.action.present import Present, read_present
from driftgate.action.sides import Sides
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
    restores: Status | None = None  # another run's result, which a pending status has covered


class Freshness:
    def __init__(self, step: Step, pull: PullRequest, sides: Sides, base: Base) -> None:
        self._step = step
        self._pull = pull
        self._sides = sides
        self._base = base

    def may_set_pending(self) -> bool:
        """Not over a result that must stand. A first attempt rarely meets one, so it does not ask, and restores it."""
        if not self._step.settings.is_rerun:
            return True
        try:
            present = self._present(is_exact=True)
            if not present.has_base_moved:
                return True
            history = self._history()
            if history is None:
                return False
            standing = self._standing(history, present)
            return standing is None or not (
                self._is_newer(standing, present) or self._is_earlier_pass(standing, present)
            )
        except GitHubError:
            return False

    def conclude(self, verdict: Verdict, *, has_set_pending: bool, is_status_refused: bool) -> Conclusion:
        try:
            present = self._present(is_exact=verdict.passed or self._step.settings.is_rerun)
            history = self._history() if present.has_base_moved else []
            if verdict.passed:
                verdict = self._confirmed(verdict, present)
            if history is not None:
                return self._among_other_runs(verdict, present, history)
        except EvolutionError as error:
            if verdict.passed:
                return Conclusion(replace(verdict, error=error))
            return Conclusion(verdict)

        # Nothing shows whether a run on the newer base has spoken, so no pass may take its place.
        if not verdict.passed and not _is_stale(verdict):
            return Conclusion(verdict, comments=not present.has_newer_head)
        if verdict.passed and present.is_open and not is_status_refused:
            message = say("The base has moved, and the statuses of other runs cannot be read.")
            verdict = _withheld(verdict, message, _CHECK_AGAIN)
        return Conclusion(verdict, sets_status=has_set_pending, comments=False)

    def _among_other_runs(self, verdict: Verdict, present: Present, history: list[Status]) -> Conclusion:
        standing = self._standing(history, present)
        if standing and self._is_newer(standing, present):
            self._notice("A run on a newer base has set the status, so the status and the comment are left to it.")
            if verdict.passed and standing.state != "success":
                message = say("A run on a newer base has the last word, and it has not passed.")
                verdict = _withheld(verdict, message, say("See that run."))
            return _leaving(standing, history, verdict)

        if standing and _is_stale(verdict) and self._is_earlier_pass(standing, present):
            self._notice("This commit passed before the base moved, so its status is left as it was.")
            return _leaving(standing, history, verdict)

        if present.has_newer_head:
            self._notice("The pull request has a newer commit, so the comment is left to its run.")
        return Conclusion(verdict, comments=not present.has_newer_head)

    def _confirmed(self, passed: Verdict, present: Present) -> Verdict:
        """The pass if it still holds, and otherwise what takes its place."""
        if present.has_newer_head:
            return _withheld(passed, say("The pull request has a newer commit."), say("See the run for that commit."))
        # The base of a merged pull request holds the change itself, and has used its acceptances up.
        if not present.has_base_moved or not present.is_open:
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

    def _present(self, *, is_exact: bool) -> Present:
        return read_present(self._step, self._pull, self._sides.commits, self._base.newest_commit, is_exact=is_exact)

    def _history(self) -> list[Status] | None:
        history = status_history(self._step.api, self._pull.head)
        if history is None:
            return None
        return [status for status in history if status.context.lower() == self._step.settings.context.lower()]

    def _standing(self, history: list[Status], present: Present) -> Status | None:
        """The latest status, apart from the pending ones of this run and of others that are no newer."""
        for status in history:
            if status.state != "pending" or self._is_newer(status, present):
                return status
        return None

    def _is_newer(self, status: Status, present: Present) -> bool:
        api, our_base = self._step.api, self._base.newest_commit
        if our_base.startswith(status.base) or not contains(api, present.base_tip, status.base):
            return False
        if present.is_retargeted or not contains(api, present.base_tip, our_base):
            return True
        return not contains(api, our_base, status.base)

    def _is_earlier_pass(self, status: Status, present: Present) -> bool:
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


def _leaving(standing: Status, history: list[Status], verdict: Verdict) -> Conclusion:
    conclusion = Conclusion(verdict, sets_status=False, comments=False)
    if standing is history[0] or standing.state == "pending":
        return conclusion
    return replace(conclusion, restores=standing)


def _is_stale(verdict: Verdict) -> bool:
    return verdict.error is not None and verdict.error.code == _STALE


def _withheld(verdict: Verdict, message: Sentence, advice: Sentence) -> Verdict:
    return replace(verdict, error=EvolutionError(_STALE, message, suggestion=advice))
