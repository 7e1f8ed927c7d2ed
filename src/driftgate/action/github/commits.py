"""The commits of the workflow's repository, and the bases that they make."""

import copy
from dataclasses import replace
from pathlib import Path

from driftgate.action.github.api import GitHubApi
from driftgate.action.github.pulls import fork_point
from driftgate.action.github.store import GitHubStore
from driftgate.errors import EvolutionError
from driftgate.repository.base import Base
from driftgate.repository.checkout import Checkout
from driftgate.repository.commit_tree import CommitTree
from driftgate.repository.git import Git
from driftgate.repository.trees import DiskTree, Tree
from driftgate.text import say


class Commits:
    def __init__(self, git: Git, api: GitHubApi, prefix: str) -> None:
        self.git = git
        self._api = api
        self._checkout = Checkout(git, GitHubStore(git, api), prefix)

    def checkout(self) -> Checkout:
        return self._checkout

    def in_folder(self, prefix: str) -> "Commits":
        other = copy.copy(self)
        other._checkout = replace(self._checkout, prefix=prefix)
        return other

    def tree(self, commit: str) -> CommitTree:
        return self._checkout.tree(commit)

    def working_files(self, root: Path, workspace: Path) -> Tree:
        """The project as it is checked out."""
        self._refuse_foreign_clone()
        return self._checkout.files(DiskTree(root, boundary=workspace))

    def parents(self, commit: str) -> list[str]:
        """Empty if neither the checkout nor GitHub has the commit."""
        if parents := self.git.parents(commit):
            return parents
        for path in ("git/commits", "commits"):
            if described := self._api.find(f"{path}/{commit}"):
                return [parent["sha"] for parent in described["parents"]]
        return []

    def merged_onto(self, branch: str, commit: str) -> Base:
        tree = self.tree(commit)
        return Base(branch, commit, tree, commit, tree, tree)

    def unmerged(self, branch: str, newest: str, head: str) -> Base:
        """The base for a head that lacks the base's latest commits."""
        left_at = self.git.line("merge-base", "--end-of-options", newest, head)
        left_at = left_at or fork_point(self._api, newest, head) or newest
        origin = self.tree(left_at)
        return Base(branch, left_at, origin, newest, self.tree(newest), origin)

    def _refuse_foreign_clone(self) -> None:
        """No base holds a clone that is not a submodule, so every pull request would pass as its first."""
        prefix = Path(self._checkout.prefix)
        for folder in (*reversed(prefix.parents), prefix):
            if not folder.parts or not (self.git.path / folder / ".git").exists():
                continue
            if not self.git.line("ls-tree", "HEAD", "--", folder.as_posix()):
                message = say("{} is a clone of another repository, which the base does not hold.", folder.as_posix())
                advice = say("Run driftgate in that repository, or add it as a submodule.")
                raise EvolutionError("INVALID_CONFIG", message, suggestion=advice)
            return
