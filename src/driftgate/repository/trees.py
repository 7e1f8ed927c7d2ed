"""Folders of files, wherever they are kept. Paths are relative to the project, with forward slashes."""

import hashlib
import posixpath
from functools import cache
from pathlib import Path
from typing import Protocol

from driftgate.errors import EvolutionError
from driftgate.files.disk import read_file
from driftgate.text import say


class Tree(Protocol):
    def read(self, path: str) -> bytes | None:
        """The file's content, or `None` if there is certainly no such file."""

    def files(self, folder: str) -> dict[str, str]:
        """The name of each file in the folder, with the git id of its content."""


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def path_from(folder: str, path: str) -> str:
    """How a project in the folder reaches a path. Both are given from the top of the repository."""
    return posixpath.relpath(f"/{path}", f"/{folder}")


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
        if file.exists() or file.is_symlink():
            return read_file(file)
        return None

    def files(self, folder: str) -> dict[str, str]:
        ids = {}
        for file in sorted(self._checked(folder).glob("*")):
            if file.is_file():
                ids[file.name] = blob_id(self.read(f"{folder}/{file.name}") or b"")
        return ids

    def _checked(self, path: str) -> Path:
        file = self._root / path
        try:
            is_inside = not self._boundary or file.resolve().is_relative_to(self._boundary.resolve())
        except (OSError, RuntimeError, ValueError):
            is_inside = False
        if not is_inside:
            raise leaves_repository(path)
        return file


class RememberedTree:
    """Gives each answer again as it first gave it, so that a server's setup cannot change what was read before it."""

    def __init__(self, tree: Tree) -> None:
        self._read = cache(tree.read)
        self._files = cache(tree.files)

    def read(self, path: str) -> bytes | None:
        return self._read(path)

    def files(self, folder: str) -> dict[str, str]:
        return self._files(folder)


class Subfolder:
    """The same files, as seen from another folder."""

    def __init__(self, tree: Tree, folder: str) -> None:
        self._tree = tree
        self._folder = folder

    def read(self, path: str) -> bytes | None:
        return self._tree.read(self._path(path))

    def files(self, folder: str) -> dict[str, str]:
        return self._tree.files(self._path(folder))

    def _path(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self._folder, path))
