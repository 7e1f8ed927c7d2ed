"""Where a repository's commits are read from: a local clone, or GitHub."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

Kind = Literal["file", "folder", "link", "submodule"]

_KINDS: dict[str, Kind] = {"040000": "folder", "120000": "link", "160000": "submodule"}


class Entry(NamedTuple):
    kind: Kind
    id: str
    is_executable: bool = False

    @classmethod
    def of(cls, git_mode: str, object_id: str) -> "Entry":
        return cls(_KINDS.get(git_mode.zfill(6), "file"), object_id, git_mode == "100755")


class Store(ABC):
    """Whatever cannot be read is an error, and is never taken to be absent. Nothing is read twice."""

    def __init__(self) -> None:
        self._folders: dict[str, dict[str, Entry]] = {}
        self._files: dict[str, bytes] = {}
        self._commits: dict[str, dict[str, Entry] | None] = {}

    def folder(self, commit: str, path: str, folder_id: str) -> dict[str, Entry]:
        """The entries of one folder. The id of the top folder is the commit."""
        if folder_id not in self._folders:
            self._folders[folder_id] = self._read_folder(commit, path, folder_id)
        return self._folders[folder_id]

    def file(self, commit: str, path: str, file_id: str) -> bytes:
        if file_id not in self._files:
            self._files[file_id] = self._read_file(commit, path, file_id)
        return self._files[file_id]

    def files(self, commit: str, ids: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
        """The content of many files, given the id of each path. They come in any order, and are not remembered."""
        for path, file_id in ids.items():
            yield path, self._files.get(file_id) or self._read_file(commit, path, file_id)

    def everything(self, commit: str) -> dict[str, Entry] | None:
        """The entries of all folders by their paths, or `None` if they cannot be had at once."""
        if commit not in self._commits:
            self._commits[commit] = self._read_everything(commit)
        return self._commits[commit]

    @abstractmethod
    def _read_folder(self, commit: str, path: str, folder_id: str) -> dict[str, Entry]: ...

    @abstractmethod
    def _read_file(self, commit: str, path: str, file_id: str) -> bytes: ...

    @abstractmethod
    def _read_everything(self, commit: str) -> dict[str, Entry] | None: ...

    @abstractmethod
    def tags(self) -> list[str]: ...

    @abstractmethod
    def tagged_commit(self, tag: str) -> str | None: ...

    @abstractmethod
    def submodule(self, path: str, url: str | None) -> "Store": ...
