"""One check of one commit, from its pending status to the one verdict that is reported everywhere."""

from dataclasses import replace

from driftgate.action.annotations import with_heads_lines
from driftgate.action.change_and_base import find_change_and_base
from driftgate.action.checking import check
from driftgate.action.commands.offer import answerable_commit
from driftgate.action.events import Target
from driftgate.action.freshness import Conclusion, Freshness, conclude_without_base
from driftgate.action.outputs import write_outputs
from driftgate.action.publisher import Publisher
from driftgate.action.servers import server_source
from driftgate.action.settings import Action, Settings
from driftgate.errors import EvolutionError, unexpected
from driftgate.policy.verdict import Verdict
from driftgate.text import say

_FORK_NOTE = say(
    "The fork's own run supplied the snapshot, and the verdict is computed here from the base's baseline. "
    "If the base has moved since that run, update the branch."
)


class CheckRun:
    def __init__(self, action: Action, target: Target) -> None:
        self._action = action
        self._target = target
        self._wants_comment = False
        # Both learn of a pull request's base once it is found. A fault before that is reported all the same.
        self._publisher = Publisher(action, target, base=None)
        self._freshness: Freshness | None = None

    def run(self) -> int:
        try:
            verdict = self._check()
        except (Exception, KeyboardInterrupt) as error:
            verdict = could_not_check(error, self._action.settings)
            # The runner kills a cancelled step in a few seconds, which leaves time for the status alone.
            if isinstance(error, KeyboardInterrupt):
                self._wants_comment = False
        conclusion = self._conclude(verdict)
        self._report(conclusion)
        return conclusion.verdict.exit_code

    def _check(self) -> Verdict:
        action, target = self._action, self._target
        self._wants_comment = action.settings.wants_comment
        compared = find_change_and_base(action, target)
        if target.pull and compared.base:
            self._publisher = Publisher(action, target, compared.base.newest_commit)
            self._freshness = Freshness(action, target.pull, compared, compared.base)
        if self._freshness is None or self._freshness.may_set_pending():
            self._publisher.set_pending()

        verdict = check(action.settings, target, compared, server_source(action, target))
        if target.pull and compared.checkout:
            verdict = with_heads_lines(verdict, compared, target.pull.head)
        if not target.may_run_servers:
            return replace(verdict, origin=_FORK_NOTE)
        return replace(verdict, answerable_commit=answerable_commit(action, target, compared, verdict))

    def _conclude(self, verdict: Verdict) -> Conclusion:
        if self._target.pull is None:
            return Conclusion(verdict)
        try:
            if self._freshness is None:
                return conclude_without_base(self._action, self._target.pull, verdict)
            return self._freshness.conclude(
                verdict, has_set_pending=self._publisher.has_set_status, is_status_refused=self._publisher.is_refused
            )
        except (Exception, KeyboardInterrupt) as error:
            # The status must not stay pending.
            return Conclusion(could_not_check(error, self._action.settings), comments=False)

    def _report(self, conclusion: Conclusion) -> None:
        runner, verdict = self._action.runner, conclusion.verdict
        if conclusion.sets_status:
            with runner.carrying_on("The status"):
                self._set_result(verdict)
        elif conclusion.restores:
            with runner.carrying_on("The status"):
                self._publisher.restore(conclusion.restores)
        write_outputs(self._action.settings, runner, verdict)
        if conclusion.comments and self._wants_comment:
            with runner.carrying_on("The comment"):
                self._publisher.comment(verdict)

    def _set_result(self, verdict: Verdict) -> None:
        try:
            self._publisher.set_result(verdict)
        except KeyboardInterrupt:  # cancelled while waiting to retry, with a few seconds left
            self._publisher.set_result(verdict)


def could_not_check(error: BaseException, settings: Settings) -> Verdict:
    if isinstance(error, KeyboardInterrupt):
        return Verdict([], error=EvolutionError("INTERRUPTED", say("The run was cancelled.")))
    if settings.environ.get("DRIFTGATE_DEBUG"):
        raise error
    if isinstance(error, EvolutionError):
        return Verdict([], error=error)
    return Verdict([], error=unexpected(error))
