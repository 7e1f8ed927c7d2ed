"""Committing files to the pull request's branch, with no checkout, and only if its head has not moved."""

import base64
import posixpath

from driftgate.action.change_and_base import ChangeAndBase
from driftgate.action.commands.conversation import Declined
from driftgate.action.github.api import GitHubApi
from driftgate.action.github.pulls import PullRequest, branch_tip, commit_id
from driftgate.check.accepting import Files
from driftgate.errors import EvolutionError
from driftgate.repository.commit_tree import CommitTree
from driftgate.repository.project import BASELINES
from driftgate.text import say, shorten

# Unlike a REST update of the branch, this also refuses one that was rewound meanwhile.
_MUTATION = "mutation($input: CreateCommitOnBranchInput!) { createCommitOnBranch(input: $input) { commit { oid } } }"


def newer_head(commit: str) -> Declined:
    words = say("{} is not this pull request's latest commit, so nothing was committed.", commit[:12])
    return Declined(say("{} Read the report on the latest one, and use its line.", words))


def can_commit_to(project: CommitTree) -> bool:
    """A file that is committed below a submodule or a link would replace it with a plain folder."""
    baselines = project.in_folder(posixpath.join(project.prefix, BASELINES))
    return project.in_own_repository() == project and baselines.in_own_repository() == baselines


def commit_files(
    api: GitHubApi, pull: PullRequest, compared: ChangeAndBase, files: Files, headline: str, body: str
) -> str:
    """The new commit's id."""
    request = {
        "branch": {"repositoryNameWithOwner": api.name, "branchName": pull.head_branch},
        "expectedHeadOid": pull.head,
        "message": {"headline": headline, "body": body},
        "fileChanges": _file_changes(compared.folder, files),
    }
    answer = api.graphql(_MUTATION, input=request)
    if not answer.get("errors"):
        return commit_id(answer["data"]["createCommitOnBranch"]["commit"]["oid"])

    refusal = answer["errors"][0]
    if refusal.get("type") != "STALE_DATA":
        message = say("GitHub refused the commit: {}.", shorten(str(refusal.get("message")), 200))
        advice = say("The job needs {}, and the branch's rules must let it push.", "contents: write")
        raise EvolutionError("GITHUB_ERROR", message, suggestion=advice)
    # If the answer to a first try was lost, it is our own commit that moved the head.
    tip = branch_tip(api, pull.head_branch)
    if tip and compared.commits.parents(tip) == [pull.head] and _holds(compared, tip, files):
        return tip
    raise newer_head(pull.head[:7])


def _file_changes(folder: str, files: Files) -> dict[str, list[dict[str, str]]]:
    additions = []
    deletions = []
    for path, content in files.items():
        if not posixpath.normpath(path).startswith(f"{BASELINES}/"):
            raise EvolutionError("FILE_WRITE_ERROR", say("{} is outside {}, so it is not written.", path, BASELINES))
        in_repository = posixpath.join(folder, path)
        if content is None:
            deletions.append({"path": in_repository})
        else:
            additions.append({"path": in_repository, "contents": base64.b64encode(content).decode()})
    return {"additions": additions, "deletions": deletions}


def _holds(compared: ChangeAndBase, commit: str, files: Files) -> bool:
    tree = compared.commits.tree(commit)
    return all(tree.read(path) == content for path, content in files.items())
