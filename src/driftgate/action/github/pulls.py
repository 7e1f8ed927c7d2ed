"""Pull requests as GitHub describes them, in an event or in an answer."""

from dataclasses import dataclass
from typing import Any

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
