"""Questions about branches that a checkout cannot answer, since it is shallow and may be old."""

from urllib.parse import quote

from driftgate.action.github.api import GitHubApi
from driftgate.action.github.pulls import PullRequest, commit_id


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
