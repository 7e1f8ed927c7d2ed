"""The commits that a change is judged against."""

from pathlib import Path
from typing import NamedTuple

from driftgate.errors import EvolutionError
from driftgate.repository.git import Git, GitTree
from driftgate.repository.trees import Tree
from driftgate.text import Sentence, say


class Base(NamedTuple):
    name: str
    commit: str  # of the baselines
    # Where a branch that is checked out unmerged left the base. Later additions there are not its removals.
    baselines: Tree
    policy: Tree  # the base's newest commit
    newest_commit: str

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
    prefix = git.line("rev-parse", "--show-prefix")
    if prefix is None:
        message = say("{} is not in a git repository, or git is not installed.", root)
        raise EvolutionError("GIT_ERROR", message, suggestion=say("Run this in a checkout, or give {}.", "--root"))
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
    return Base(name, fork_point, GitTree(git, fork_point, prefix), GitTree(git, tip, prefix), tip)
