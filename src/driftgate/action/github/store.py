"""Reading commits: from the checkout where it has them, and otherwise from GitHub."""

import base64
import os
import posixpath
import re
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from http.client import HTTPException
from typing import Any
from urllib.parse import quote

from driftgate.action.github.api import GitHubApi, GitHubError
from driftgate.errors import EvolutionError
from driftgate.repository.git import Git, GitStore
from driftgate.repository.store import Entry, Kind, Store
from driftgate.repository.trees import blob_id
from driftgate.text import say

_KINDS: dict[str, Kind] = {"dir": "folder", "symlink": "link", "submodule": "submodule"}
_MOST_SINGLE_FILES = 20  # a job's token may make 1,000 requests an hour
_LISTING_LIMIT = 1000  # the contents API silently stops there
_OWNER_AND_NAME = re.compile(r"(?:^|[:/])(\w[\w.-]*/\.?\w[\w.-]*)$")


class GitHubStore(Store):
    def __init__(self, git: Git, api: GitHubApi) -> None:
        super().__init__()
        self._git = git
        self._api = api
        self._submodules: dict[str, Store] = {}

    def files(self, commit: str, ids: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
        """The checkout has all that the change leaves alone. For the rest, one tarball may spare many requests."""
        missing = dict(ids)
        for path, data in self._git.blobs(ids):
            del missing[path]
            yield path, data
        if len(missing) > _MOST_SINGLE_FILES:
            yield from self._files_in_tarball(commit, missing)
        yield from super().files(commit, missing)

    def _files_in_tarball(self, commit: str, missing: dict[str, str]) -> Iterator[tuple[str, bytes]]:
        """Takes what it finds out of `missing`. Git attributes can keep a file out of a tarball, or edit it."""
        with (
            suppress(OSError, HTTPException, tarfile.TarError, EOFError),
            self._api.open_download(f"tarball/{commit}") as download,
            tarfile.open(fileobj=download, mode="r|gz") as archive,
        ):
            for member in archive:
                path = member.name.partition("/")[2]
                content = archive.extractfile(member) if member.isfile() and path in missing else None
                if content and blob_id(data := content.read()) == missing[path]:
                    del missing[path]
                    yield path, data

    def tags(self) -> list[str]:
        """A checkout of depth 1 has none."""
        references = self._api.find("git/matching-refs/tags/") or []
        return [*self._git.tags(), *(reference["ref"].removeprefix("refs/tags/") for reference in references)]

    def _read_folder(self, commit: str, path: str, folder_id: str) -> dict[str, Entry]:
        # What the change leaves alone is in the checkout under the same id, even at depth 1.
        entries = self._git.folder(folder_id)
        if entries is not None:
            return entries

        items = self._list_contents(commit, path)
        if len(items) >= _LISTING_LIMIT:
            return _tree_entries(self._api.get(f"git/trees/{folder_id}"))
        return {item["name"]: Entry(_kind_of(item), item["sha"]) for item in items}

    def _list_contents(self, commit: str, path: str) -> list[Any]:
        try:
            items = self._api.get(f"contents/{quote(os.fsencode(path))}", ref=commit)
        except GitHubError as error:
            message = say("The commit {} cannot be read. {}", commit[:7], error.message)
            advice = error.suggestion
            if error.wait is None:
                advice = say("The token needs {} on {}.", "contents: read", self._api.name)
            raise EvolutionError(error.code, message, suggestion=advice) from None
        if not isinstance(items, list):
            raise GitHubError(f"listing {path or '/'}", None, "the answer is no folder", None)
        return items

    def _read_file(self, commit: str, path: str, file_id: str) -> bytes:
        data = self._git.blob(file_id)
        if data is not None:
            return data

        data = base64.b64decode(self._api.get(f"git/blobs/{file_id}").get("content") or "")
        is_sha1 = len(file_id) == len(blob_id(data))
        if is_sha1 and blob_id(data) != file_id:
            raise GitHubError(f"reading {path}", None, "the content is not the file's", 0)
        return data

    def _read_everything(self, commit: str) -> dict[str, Entry] | None:
        entries = self._git.folder(commit, recursive=True)
        if entries is not None:
            return entries
        answer = self._api.find(f"git/trees/{commit}", recursive=1) or {}
        # Only an answer that says it is whole can show that a file is absent.
        if answer.get("truncated") is False:
            return _tree_entries(answer)
        return None

    def tagged_commit(self, tag: str) -> str | None:
        if commit := self._git.commit(f"refs/tags/{tag}"):
            return commit
        found = self._api.find(f"git/ref/tags/{quote(tag)}")
        if found and found["object"]["type"] == "tag":  # an annotated tag is an object of its own
            found = self._api.find(f"git/tags/{found['object']['sha']}")
        if found is None:
            return None
        return str(found["object"]["sha"])

    def submodule(self, path: str, url: str | None) -> Store:
        if path not in self._submodules:
            git = self._git.inside(path)
            name = _repository_name(url or "", self._api.name)
            self._submodules[path] = GitHubStore(git, self._api.of(name)) if name else GitStore(git)
        return self._submodules[path]


def _repository_name(url: str, own_name: str) -> str | None:
    """Only our own GitHub is ever asked, and a commit's id means the same content wherever it is found."""
    url = url.rstrip("/").removesuffix(".git")
    if url.startswith("../"):
        url = posixpath.normpath(posixpath.join(own_name, url))
    match = _OWNER_AND_NAME.search(url)
    return match[1] if match else None


def _kind_of(item: Any) -> Kind:
    if item["type"] == "file" and item.get("download_url", "") is None:
        return "submodule"
    return _KINDS.get(item["type"], "file")


def _tree_entries(answer: Any) -> dict[str, Entry]:
    return {item["path"]: Entry.of(item["mode"], item["sha"]) for item in answer["tree"]}
