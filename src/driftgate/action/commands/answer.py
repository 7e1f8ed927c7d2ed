"""Carrying a command out: who asks, for which commit, what to commit, and what the verdict is afterwards."""

from dataclasses import replace
from urllib.parse import quote

from driftgate.action.change_and_base import ChangeAndBase, CommitFinder, following_move
from driftgate.action.checking import check, request_for
from driftgate.action.commands.artifact import fetch_snapshots, finished_status
from driftgate.action.commands.committing import can_commit_to, commit_files, newer_head
from driftgate.action.commands.conversation import (
    Command,
    Comment,
    Declined,
    parse_command,
    read_comment,
    reply,
    require_addressed,
)
from driftgate.action.events import Event, Target
from driftgate.action.github.api import ACTIONS_BOT
from driftgate.action.github.pulls import PullRequest, base_tip, branch_tip, contains, fetch_pull
from driftgate.action.github.statuses import latest_statuses
from driftgate.action.outputs import write_outputs
from driftgate.action.publisher import Publisher
from driftgate.action.settings import Action
from driftgate.action.snapshots import supplied
from driftgate.check.accepting import Files, accepting_files, changes_to_accept, fresh_baselines
from driftgate.check.gate import check_against
from driftgate.check.request import Obtain
from driftgate.errors import EvolutionError, PassedOver
from driftgate.policy.verdict import Verdict
from driftgate.report.summary import status_line
from driftgate.repository.base import Base
from driftgate.repository.project import find_baseline
from driftgate.text import Sentence, say

_WRITERS = ("admin", "write")
_UPDATE_BRANCH = say("Update the branch, and comment again when the check is done.")
_OTHER_CHECKS = say(
    "Other required checks do not start by themselves on a bot's commit: approve their runs, or push again. "
    "With an app's token as {}, they do.",
    "github-token",
)


def answer_comment(action: Action, event: Event) -> int:
    """The exit code says whether something went wrong. The verdict is in the new commit's status."""
    comment = read_comment(event)
    try:
        words = _Answer(action, comment).carry_out()
    except Declined as declined:
        words = declined.reason
    except EvolutionError as error:
        with action.runner.carrying_on("The reply"):
            words = say("Nothing was committed. {} {}", error.message, error.suggestion or say(""))
            reply(action.api, comment.pull_number, comment.id, words)
        raise
    action.runner.annotate("notice", words)
    with action.runner.carrying_on("The reply"):
        reply(action.api, comment.pull_number, comment.id, words)
    return 0


class _Answer:
    def __init__(self, action: Action, comment: Comment) -> None:
        self._action = action
        self._api = action.api
        self._comment = comment
        self._wants_comment = action.settings.wants_comment

    def carry_out(self) -> Sentence:
        self._require_writer()
        command = parse_command(self._comment.first_line)
        pull = self._writable_pull()
        statuses = latest_statuses(self._api, command.commit)
        require_addressed(command, self._action.settings.context, statuses)
        if not pull.head.startswith(command.commit):
            raise newer_head(command.commit)

        status = finished_status(statuses, self._action.settings.context)
        obtain = supplied(fetch_snapshots(self._api, pull, status, statuses), must_be_whole=True)
        tip = base_tip(self._api, pull)
        if not contains(self._api, tip, status.base):
            raise Declined(say("The check ran on another base than {}. {}", pull.base_branch, _UPDATE_BRANCH))

        # As the CLI would see it, in a checkout of the head.
        finder = CommitFinder(self._action)
        base = finder.commits.unmerged(pull.base_branch, tip, pull.head)
        compared = following_move(finder.fetched(base, pull.head))
        if not can_commit_to(compared.commits.tree(pull.head)):
            words = "driftgate cannot commit into a submodule or through a link. Run {} or {}, and push the files."
            raise Declined(say(words, "driftgate accept", "driftgate snapshot"))
        files = self._files(command, compared, base, obtain)
        commit = commit_files(self._api, pull, compared, files, _headline(command), self._credit())
        return self._report(pull, replace(compared, files=compared.commits.tree(commit)), commit, tip, obtain)

    def _require_writer(self) -> None:
        access = self._api.find(f"collaborators/{quote(self._comment.author, safe='')}/permission") or {}
        if access.get("permission") not in _WRITERS:
            raise Declined(say("Only someone with write access to this repository can use {}.", "/driftgate"))

    def _writable_pull(self) -> PullRequest:
        pull = fetch_pull(self._api, self._comment.pull_number)
        if not pull.is_open:
            raise Declined(say("This pull request is closed."))
        if pull.is_fork:
            words = "driftgate cannot commit to a fork. Its author can run {} or {}, and push the files."
            raise Declined(say(words, "driftgate accept", "driftgate snapshot"))
        return pull

    def _files(self, command: Command, compared: ChangeAndBase, base: Base, obtain: Obtain) -> Files:
        """`base` is in the folder that the workflow names, which the change may have left."""
        request = request_for(self._action.settings, compared, obtain)
        verdict = check_against(request, base.in_folder(compared.folder), is_refreshing=True)
        _require_same_baselines(verdict, base)
        if verdict.errors:
            raise verdict.errors[0]
        if command.reason is None:
            wanted = fresh_baselines(verdict)
        else:
            changes = changes_to_accept(verdict, [])
            wanted = accepting_files(verdict, changes, command.reason, base.commit, asked_by=self._comment.author)
        files = {path: content for path, content in wanted.items() if compared.files.read(path) != content}
        if not files:
            raise Declined(say("There is nothing to commit: the files in {} are up to date.", ".driftgate/"))
        return files

    def _credit(self) -> str:
        """The reason is left out: in a commit message, it could mention people, close issues or skip workflows."""
        return f"Asked for by {self._comment.author}, in a comment on the pull request."

    def _report(self, pull: PullRequest, compared: ChangeAndBase, commit: str, base: str, obtain: Obtain) -> Sentence:
        """A commit made with the workflow's token starts no check, so its status is set from here."""
        action = self._action
        committed = say("Committed {} for {}.", commit[:7], self._comment.author)
        target = Target("issue_comment", commit, action.settings.context, replace(pull, head=commit))
        try:
            # The pull request can take a moment to show the new head. The branch does not.
            if branch_tip(self._api, pull.head_branch) not in (commit, pull.head):
                return say("{} A newer commit has followed it, and gets its own check.", committed)
            verdict = check(action.settings, target, compared, obtain)
        except EvolutionError as error:
            verdict = Verdict([], error=error)

        publisher = Publisher(action, target, base)
        publisher.set_result(verdict)
        write_outputs(action.settings, action.runner, verdict)
        if self._wants_comment:
            publisher.comment(verdict)
        words = say("{} {}: {}.", committed, action.settings.context, say(status_line(verdict)))
        if self._starts_workflows():
            return words
        return say("{} {}", words, _OTHER_CHECKS)

    def _starts_workflows(self) -> bool:
        with PassedOver("the token's login"):
            return self._api.login() not in (None, ACTIONS_BOT)
        return False


def _require_same_baselines(verdict: Verdict, base: Base) -> None:
    """The snapshot is of the merge. On a branch that lacks what the base has recorded since, it would be untrue."""
    for result in verdict.results:
        if find_baseline(base.origin, result.server) != find_baseline(base.newest, result.server):
            raise Declined(say("{} has changed the baseline since this branch left it. {}", base.name, _UPDATE_BRANCH))


def _headline(command: Command) -> str:
    if command.reason is None:
        return "Refresh the MCP baseline"
    return "Accept changes to the MCP contract"
