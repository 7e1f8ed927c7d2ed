"""The commits that a change is judged against."""

import os
from pathlib import Path
from typing import NamedTuple

from driftgate.errors import EvolutionError
from driftgate.repository.git import Git, GitTree
from driftgate.repository.trees import Tree
from driftgate.text import Sentence, say


class Base(NamedTuple):
    name: str
    commit: str
    # What the running server was built on. For a branch that is not merged, later additions are not its removals.
    baselines: Tree
    newest_commit: str
    newest: Tree  # the base branch as it is now, which gives the policy
    origin: Tree  # what the change's files were edited from

    @property
    def label(self) -> Sentence:
        short = self.commit[:7]
        label = say("{}", short) if self.commit.startswith(self.name) else say("{} at {}", self.name, short)
        if self.commit == self.newest_commit:
            return label
        return say("{}, where this branch left it, under the policy at {}", label, self.newest_commit[:7])


def local_base(root: Path, reference: str | None) -> Base:
    """The base at a reference, or at the repository's default branch."""
    git = Git(root)
    if (top := git.line("rev-parse", "--show-toplevel")) is None:
        message = say("{} is not in a git repository, or git is not installed.", root)
        raise EvolutionError("GIT_ERROR", message, suggestion=say("Run this in a checkout, or give {}.", "--root"))
    prefix = _as_written(root, Path(top))
    name = reference or git.default_branch()
    if name is None:
        advice = say("Name it with {}.", "--base")
        raise EvolutionError("GIT_ERROR", say("The default branch could not be found."), suggestion=advice)
    if (tip := git.commit(name)) is None:
        advice = say("Check the spelling, or fetch it: a shallow clone has no other branches.")
        raise EvolutionError("GIT_ERROR", say("git knows no commit named {}.", name), suggestion=advice)
    # During a merge of the base into the branch, the files on disk already hold both.
    heads = ["HEAD", *(["MERGE_HEAD"] if git.commit("MERGE_HEAD") else [])]
    fork_point = git.line("merge-base", tip, *heads) or tip
    origin = GitTree(git, fork_point, prefix)
    return Base(name, fork_point, origin, tip, origin if tip == fork_point else GitTree(git, tip, prefix), origin)


def _as_written(root: Path, top: Path) -> str:
    """The project's folder in the repository. A link that the change made must not lead to another part of the base."""
    root = Path(os.path.abspath(root))
    outermost = next((folder for folder in (*reversed(root.parents), root) if folder.resolve() == top.resolve()), None)
    return "/".join((root.relative_to(outermost) if outermost else root.resolve().relative_to(top.resolve())).parts)
