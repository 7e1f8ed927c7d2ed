"""Reading commits: from the checkout where it has them, and otherwise from GitHub."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from driftgate.action.github import GitHubApi, GitHubError
from driftgate.errors import EvolutionError
from driftgate.repository.base import Base
from driftgate.repository.git import Git
from driftgate.repository.trees import CommitTree, Entry, blob_id
from driftgate.text import say

_MODES = {"dir": "040000", "symlink": "120000"}
_LISTING_LIMIT = 1000  # the contents API silently stops there


class Commits:
    def __init__(self, git: Git, api: GitHubApi, prefix: str) -> None:
        self.git = git
        self._api = api
        self._prefix = prefix
        self._trees: dict[str, CommitTree] = {}

    def tree(self, commit: str) -> CommitTree:
        if commit not in self._trees:
            self._trees[commit] = _FetchingTree(self.git, self._api, commit, self._prefix)
        return self._trees[commit]

    def parents(self, commit: str) -> list[str]:
        """Empty if neither the checkout nor GitHub has the commit."""
        if parents := self.git.parents(commit):
            return parents
        for path in ("git/commits", "commits"):
            with _unless_missing():
                return [parent["sha"] for parent in self._api.get(f"{path}/{commit}")["parents"]]
        return []

    def merged_onto(self, branch: str, commit: str) -> Base:
        return Base(branch, commit, self.tree(commit), commit, self.tree(commit), self.tree(commit))

    def unmerged(self, branch: str, newest: str, head: str) -> Base:
        """The base for a head that lacks the base's latest commits."""
        fork_point = self.git.line("merge-base", "--end-of-options", newest, head)
        if fork_point is None:
            with _unless_missing():
                comparison = self._api.get(f"compare/{newest}...{head}", per_page=1)
                fork_point = comparison.get("merge_base_commit", {}).get("sha")  # Gitea does not name it
        origin = self.tree(fork_point or newest)
        return Base(branch, fork_point or newest, origin, newest, self.tree(newest), origin)


class _FetchingTree(CommitTree):
    def __init__(self, git: Git, api: GitHubApi, commit: str, prefix: str) -> None:
        super().__init__(prefix)
        self._git = git
        self._api = api
        self._commit = commit

    def _list(self, folder: str, folder_id: str | None) -> dict[str, Entry]:
        # What the change leaves alone is in the checkout under the same id, even at depth 1.
        if (entries := self._git.folder(folder_id or self._commit)) is not None:
            return entries
        try:
            items = self._api.get(f"contents/{quote(folder)}", ref=self._commit)
        except GitHubError as error:
            message = say("The commit {} cannot be read. {}", self._commit[:7], error.message)
            advice = error.suggestion if error.wait is not None else say("The token needs {}.", "contents: read")
            raise EvolutionError(error.code, message, suggestion=advice) from None
        if not isinstance(items, list):
            raise GitHubError(f"listing {folder or '/'}", None, "the answer is no folder", None)
        if len(items) < _LISTING_LIMIT:
            return {item["name"]: Entry.of(_MODES.get(item["type"], "100644"), item["sha"]) for item in items}
        items = self._api.get(f"git/trees/{folder_id or self._commit}")["tree"]
        return {item["path"]: Entry.of(item["mode"], item["sha"]) for item in items}

    def _fetch(self, path: str, file_id: str) -> bytes:
        if (data := self._git.blob(file_id)) is not None:
            return data
        data = base64.b64decode(self._api.get(f"git/blobs/{file_id}").get("content") or "")
        if len(file_id) == len(blob_id(data)) and blob_id(data) != file_id:
            raise GitHubError(f"reading {path}", None, "the content is not the file's", 0)
        return data


@contextmanager
def _unless_missing() -> Iterator[None]:
    try:
        yield
    except GitHubError as error:
        if error.status not in (404, 422):
            raise
