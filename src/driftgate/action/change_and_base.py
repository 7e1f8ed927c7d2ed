"""What a check compares: the change's own files, and the base that it is held against."""

from dataclasses import dataclass, replace
from pathlib import Path

from driftgate.action.events import QueueEntry, Target
from driftgate.action.github.commits import Commits
from driftgate.action.github.pulls import PullRequest
from driftgate.action.settings import Action, Settings
from driftgate.check.identity.moves import later_folder
from driftgate.errors import EvolutionError
from driftgate.repository.base import Base
from driftgate.repository.checkout import Checkout
from driftgate.repository.commit_tree import CommitTree
from driftgate.repository.git import Git
from driftgate.repository.trees import Tree
from driftgate.text import say


@dataclass(frozen=True)
class ChangeAndBase:
    commits: Commits
    folder: str  # the project's, within the repository
    base: Base | None  # a drift check has none
    files: Tree
    checkout: Checkout | None  # without one, the files are read from GitHub, as data


def find_change_and_base(action: Action, target: Target) -> ChangeAndBase:
    finder = CommitFinder(action)
    if not action.settings.input("snapshot") and not action.settings.root.is_dir():
        message = say("The {} {} does not exist.", "working-directory", action.settings.prefix)
        advice = say("Correct it, or check the repository out first.")
        raise EvolutionError("INVALID_CONFIG", message, suggestion=advice)
    if target.queue_entry:
        return finder.of_queue_entry(target.queue_entry, target.commit)
    if target.pull is None:
        return finder.checked_out(None)
    if target.event != "pull_request":
        return following_move(finder.of_fetched_pull(target.pull, target.pull.test_merge))
    return finder.of_pull(target.pull, target.was_retargeted)


def following_move(compared: ChangeAndBase) -> ChangeAndBase:
    """For a workflow that comes from the default branch, and so does not know that the change moves the project."""
    assert compared.base is not None and isinstance(compared.files, CommitTree)
    folder = later_folder(compared.base.origin, compared.files)
    if folder is None:
        return compared
    commits, base, files = (
        compared.commits.in_folder(folder),
        compared.base.in_folder(folder),
        compared.files.in_folder(folder),
    )
    return ChangeAndBase(commits, folder, base, files, checkout=None)


class CommitFinder:
    def __init__(self, action: Action) -> None:
        self._settings = action.settings
        top = top_of_repository(action.settings)
        self._folder = "/".join(action.settings.root.relative_to(top).parts)
        self.commits = Commits(Git(top, trust_owner=True), action.api, self._folder)

    def checked_out(self, base: Base | None) -> ChangeAndBase:
        files = self.commits.working_files(self._settings.root, self._settings.workspace)
        return ChangeAndBase(self.commits, self._folder, base, files, self.commits.checkout())

    def fetched(self, base: Base, commit: str) -> ChangeAndBase:
        return ChangeAndBase(self.commits, self._folder, base, self.commits.tree(commit), checkout=None)

    def of_queue_entry(self, entry: QueueEntry, head: str) -> ChangeAndBase:
        base = self.commits.merged_onto(entry.base_branch, entry.base)
        checked_out = self.commits.git.commit("HEAD")
        if checked_out is None:
            return self.fetched(base, head)
        if not self.commits.git.contains(checked_out, head):
            raise _wrong_checkout(checked_out, head)
        return self.checked_out(base)

    def of_pull(self, pull: PullRequest, was_retargeted: bool) -> ChangeAndBase:
        test_merge = self._settings.environ.get("GITHUB_SHA")
        checked_out = self.commits.git.commit("HEAD")
        if checked_out is None and self._settings.input("snapshot"):
            return self.of_fetched_pull(pull, test_merge)
        base = self._base_of_checkout(pull, checked_out or test_merge or pull.head, test_merge)
        # After a change of base, the test merge can still be the one onto the earlier branch.
        if was_retargeted and base.newest_commit != pull.base:
            base = self.commits.unmerged(pull.base_branch, pull.base, pull.head)
        return self.checked_out(base)

    def of_fetched_pull(self, pull: PullRequest, test_merge: str | None) -> ChangeAndBase:
        merged_onto = self._merged_onto(test_merge, pull.head)
        if test_merge and merged_onto:
            return self.fetched(self.commits.merged_onto(pull.base_branch, merged_onto), test_merge)
        # The snapshot is of a merge all the same, so it holds what the base had gained.
        base = self.commits.unmerged(pull.base_branch, pull.base, pull.head)
        return self.fetched(replace(base, commit=pull.base, baselines=base.newest), pull.head)

    def _base_of_checkout(self, pull: PullRequest, checked_out: str, test_merge: str | None) -> Base:
        """The event's own base can lag. The first parent of the test merge is what the change was merged onto."""
        git, branch = self.commits.git, pull.base_branch
        if merged_onto := self._merged_onto(checked_out, pull.head):
            return self.commits.merged_onto(branch, merged_onto)

        # The workflow checked out the head, or committed something on top of the merge or the head.
        merged_onto = self._merged_onto(test_merge, pull.head)
        if test_merge and merged_onto and git.contains(checked_out, test_merge):
            return self.commits.merged_onto(branch, merged_onto)
        if checked_out == pull.head or git.contains(checked_out, pull.head):
            return self.commits.unmerged(branch, merged_onto or pull.base, pull.head)
        raise _wrong_checkout(checked_out, pull.head)

    def _merged_onto(self, commit: str | None, head: str) -> str | None:
        """The other parent, if the commit is a merge of the head."""
        if commit is None or commit == head:
            return None
        parents = self.commits.parents(commit)
        if parents[1:] != [head]:
            return None
        return parents[0]


def top_of_repository(settings: Settings) -> Path:
    """Checkout's `path` can put the repository in a subfolder of the workspace."""
    for folder in (*reversed(settings.root.parents), settings.root):
        if folder.is_relative_to(settings.workspace) and (folder / ".git").exists():
            return folder
    return settings.workspace


def _wrong_checkout(checked_out: str, head: str) -> EvolutionError:
    message = say("The checkout is at {}, which does not hold the commit to check, {}.", checked_out[:7], head[:7])
    advice = say("Leave out {} in the checkout step, or push again.", "ref")
    return EvolutionError("INVALID_EVENT", message, suggestion=advice)
