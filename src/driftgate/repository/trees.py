"""Folders of files, wherever they are kept. Paths are relative to the project, with forward slashes."""

import hashlib
import posixpath
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from driftgate.errors import EvolutionError
from driftgate.files.disk import read_file
from driftgate.text import say

_MAX_LINKS = 8


class Tree(Protocol):
    def read(self, path: str) -> bytes | None:
        """The file's content, or `None` if there is certainly no such file."""

    def files(self, folder: str) -> dict[str, str]:
        """The name of each file in the folder, with the git id of its content."""


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def leaves_repository(path: str) -> EvolutionError:
    message = say("{} leads outside the repository.", path)
    return EvolutionError("FILE_READ_ERROR", message, path=path, suggestion=say("Commit the file itself."))


class DiskTree:
    def __init__(self, root: Path, boundary: Path | None = None) -> None:
        """With a boundary, a link may not lead outside it: the files are a pull request's, and we may be root."""
        self._root = root
        self._boundary = boundary

    def read(self, path: str) -> bytes | None:
        file = self._checked(path)
        return read_file(file) if file.exists() or file.is_symlink() else None

    def files(self, folder: str) -> dict[str, str]:
        entries = sorted(self._checked(folder).glob("*"))
        return {file.name: blob_id(self.read(f"{folder}/{file.name}") or b"") for file in entries if file.is_file()}

    def _checked(self, path: str) -> Path:
        file = self._root / path
        try:
            is_inside = not self._boundary or file.resolve().is_relative_to(self._boundary.resolve())
        except (OSError, RuntimeError, ValueError):
            is_inside = False
        if not is_inside:
            raise leaves_repository(path)
        return file


class Entry(NamedTuple):
    kind: Literal["file", "folder", "link"]
    id: str

    @classmethod
    def of(cls, git_mode: str, object_id: str) -> "Entry":
        return cls("link" if git_mode == "120000" else "file" if git_mode.startswith("100") else "folder", object_id)


class CommitTree(ABC):
    """A commit, read a folder at a time. A file is absent only when a folder that could be read lacks it."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._listings: dict[str, dict[str, Entry]] = {}
        self._contents: dict[str, bytes] = {}

    @abstractmethod
    def _list(self, folder: str, folder_id: str | None) -> dict[str, Entry]: ...

    @abstractmethod
    def _fetch(self, path: str, file_id: str) -> bytes: ...

    def read(self, path: str) -> bytes | None:
        found = self._find(posixpath.join(self._prefix, path))
        return self._content(*found) if found and found[1].kind != "folder" else None

    def files(self, folder: str) -> dict[str, str]:
        found = self._find(posixpath.join(self._prefix, folder))
        entries = self._listing(found[0], found[1].id) if found and found[1].kind == "folder" else {}
        return {name: entry.id for name, entry in entries.items() if entry.kind != "folder"}

    def _content(self, path: str, entry: Entry) -> bytes:
        if entry.id not in self._contents:
            self._contents[entry.id] = self._fetch(path, entry.id)
        return self._contents[entry.id]

    def _listing(self, folder: str, folder_id: str | None) -> dict[str, Entry]:
        if folder not in self._listings:
            self._listings[folder] = self._list(folder, folder_id)
        return self._listings[folder]

    def _find(self, path: str, links_left: int = _MAX_LINKS) -> tuple[str, Entry] | None:
        names = posixpath.normpath(path).split("/")
        if names[0] in ("..", "") or links_left < 0:
            raise leaves_repository(path)
        folder, entry = "", None
        for index, name in enumerate(names):
            if entry and entry.kind != "folder":
                return None
            if (entry := self._listing(folder, entry.id if entry else None).get(name)) is None:
                return None
            if entry.kind == "link":
                target = self._content(posixpath.join(folder, name), entry).decode(errors="replace")
                path = posixpath.normpath(posixpath.join(folder, target, *names[index + 1 :]))
                if index + 1 < len(names):
                    return self._find(path, links_left - 1)
                # A broken link is a file that cannot be read, and not the absence of one.
                is_outside = path.split("/")[0] in ("..", "") or not links_left
                return (not is_outside and self._find(path, links_left - 1)) or (posixpath.join(folder, name), entry)
            folder = posixpath.join(folder, name)
        return (folder, entry) if entry else None
