"""Pull requests as GitHub describes them, and what a shallow or old checkout cannot tell about their branches."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from driftgate.action.github.api import GitHubApi
from driftgate.repository.git import COMMIT_ID


@dataclass(frozen=True)
class PullRequest:
    number: int
    head: str
    head_branch: str
    base: str  # can lag behind the base branch
    base_branch: str
    default_branch: str
    test_merge: str | None  # the head merged onto the base, once GitHub has made that commit
    is_fork: bool
    is_open: bool

    @property
    def is_onto_default(self) -> bool:
        return self.base_branch == self.default_branch


def read_pull(described: Any, repository: str) -> PullRequest:
    head, base = described["head"], described["base"]
    base_branch = base.get("ref") or "the base"
    # A fork that was deleted has no repository.
    head_repository = head.get("repo") or {}
    base_repository = base.get("repo") or {}
    test_merge = None
    if described.get("merge_commit_sha"):
        test_merge = commit_id(described["merge_commit_sha"])
    return PullRequest(
        number=int(described["number"]),
        head=commit_id(head["sha"]),
        head_branch=head.get("ref") or "",
        base=commit_id(base["sha"]),
        base_branch=base_branch,
        default_branch=base_repository.get("default_branch") or base_branch,
        test_merge=test_merge,
        is_fork=head_repository.get("full_name") != repository,
        is_open=described.get("state") != "closed",
    )


def fetch_pull(api: GitHubApi, number: int) -> PullRequest:
    return read_pull(api.get(f"pulls/{number}"), api.name)


def commit_id(value: Any) -> str:
    """An id goes into addresses and git's arguments, so nothing else may pass for one."""
    if not isinstance(value, str) or not COMMIT_ID.fullmatch(value):
        raise TypeError(f"{value!r} is not a commit id")
    return value


def branch_tip(api: GitHubApi, branch: str) -> str | None:
    reference = api.find(f"git/ref/heads/{quote(branch)}")
    if reference is None:
        return None
    return commit_id(reference["object"]["sha"])


def base_tip(api: GitHubApi, pull: PullRequest) -> str:
    """The newest commit of the pull request's base branch."""
    if tip := branch_tip(api, pull.base_branch):
        return tip
    # The branch is gone, or the server lacks that route.
    if pull.test_merge and (merge := api.find(f"git/commits/{pull.test_merge}")):
        return commit_id(merge["parents"][0]["sha"])
    return pull.base


def contains(api: GitHubApi, commit: str, ancestor: str) -> bool:
    """The ancestor's id may be shortened."""
    if commit.startswith(ancestor):
        return True
    return fork_point(api, ancestor, commit).startswith(ancestor)


def fork_point(api: GitHubApi, base: str, head: str) -> str:
    """Empty where the server does not name it, as Gitea does not."""
    comparison = api.find(f"compare/{base}...{head}", per_page=1) or {}
    return str(comparison.get("merge_base_commit", {}).get("sha", ""))
