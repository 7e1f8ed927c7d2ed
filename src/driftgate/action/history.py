"""Questions about branches that a checkout cannot answer, since it is shallow and may be old."""

from urllib.parse import quote

from driftgate.action.github import GitHubApi
from driftgate.action.pulls import PullRequest, commit_id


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
    comparison = api.find(f"compare/{ancestor}...{commit}", per_page=1) or {}
    fork_point: str = comparison.get("merge_base_commit", {}).get("sha", "")
    return fork_point.startswith(ancestor)
