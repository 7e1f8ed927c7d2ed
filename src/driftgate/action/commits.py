"""The commits of the workflow's repository, and the bases that they make."""

from pathlib import Path

from driftgate.action.github import GitHubApi
from driftgate.action.store import GitHubStore, unless_missing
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
            with unless_missing():
                return [parent["sha"] for parent in self._api.get(f"{path}/{commit}")["parents"]]
        return []

    def merged_onto(self, branch: str, commit: str) -> Base:
        tree = self.tree(commit)
        return Base(branch, commit, tree, commit, tree, tree)

    def unmerged(self, branch: str, newest: str, head: str) -> Base:
        """The base for a head that lacks the base's latest commits."""
        fork_point = self._fork_point(newest, head) or newest
        origin = self.tree(fork_point)
        return Base(branch, fork_point, origin, newest, self.tree(newest), origin)

    def _fork_point(self, newest: str, head: str) -> str | None:
        fork_point = self.git.line("merge-base", "--end-of-options", newest, head)
        if fork_point is None:
            with unless_missing():
                comparison = self._api.get(f"compare/{newest}...{head}", per_page=1)
                fork_point = comparison.get("merge_base_commit", {}).get("sha")  # Gitea does not name it
        return fork_point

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
