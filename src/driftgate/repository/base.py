"""The commits that a change is judged against."""

from dataclasses import dataclass, replace
from pathlib import Path

from driftgate.errors import EvolutionError
from driftgate.repository.checkout import Checkout, find_checkout
from driftgate.repository.commit_tree import CommitTree
from driftgate.text import Sentence, say


@dataclass(frozen=True)
class Base:
    name: str
    commit: str
    # What the running server was built on. For a branch that is not merged, later additions are not its removals.
    baselines: CommitTree
    newest_commit: str
    newest: CommitTree  # the base branch as it is now, which gives the policy
    origin: CommitTree  # what the change's files were edited from

    @property
    def label(self) -> Sentence:
        short = self.commit[:7]
        label = say("{}", short) if self.commit.startswith(self.name) else say("{} at {}", self.name, short)
        if self.commit == self.newest_commit:
            return label
        return say("{}, where this branch left it, under the policy at {}", label, self.newest_commit[:7])

    def in_folder(self, prefix: str) -> "Base":
        """The base of a project that the change has moved away from this folder."""
        return replace(
            self,
            baselines=self.baselines.in_folder(prefix),
            newest=self.newest.in_folder(prefix),
            origin=self.origin.in_folder(prefix),
        )


def local_base(root: Path, reference: str | None) -> Base:
    """The base at a reference, or at the repository's default branch."""
    checkout = find_checkout(root)
    if checkout is None:
        message = say("{} is not in a git repository, or git is not installed.", root)
        raise EvolutionError("GIT_ERROR", message, suggestion=say("Run this in a checkout, or give {}.", "--root"))
    name = reference or checkout.git.default_branch()
    if name is None:
        advice = say("Name it with {}.", "--base")
        raise EvolutionError("GIT_ERROR", say("The default branch could not be found."), suggestion=advice)
    return base_of(checkout, name)


def base_of(checkout: Checkout, name: str) -> Base:
    git = checkout.git
    tip = git.commit(name)
    if tip is None:
        advice = say("Check the spelling, or fetch it: a shallow clone has no other branches.")
        raise EvolutionError("GIT_ERROR", say("git knows no commit named {}.", name), suggestion=advice)

    heads = ["HEAD"]
    if git.commit("MERGE_HEAD"):
        # During a merge of the base into the branch, the files on disk already hold both.
        heads.append("MERGE_HEAD")
    fork_point = git.line("merge-base", tip, *heads) or tip
    origin = checkout.tree(fork_point)
    return Base(name, fork_point, origin, tip, checkout.tree(tip), origin)
