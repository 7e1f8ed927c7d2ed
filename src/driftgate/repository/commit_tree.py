"""A project's files at one commit. A file is absent only when a folder that could be read lacks it."""

import configparser
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from driftgate.repository.store import Entry, Store
from driftgate.repository.trees import leaves_repository

GITMODULES = ".gitmodules"
_MAX_LINKS = 8


class _Found(NamedTuple):
    tree: "CommitTree"  # of the repository that holds it, which may be a submodule
    path: str  # within that repository
    entry: Entry

    def content(self) -> bytes:
        return self.tree.store.file(self.tree.commit, self.path, self.entry.id)

    def children(self) -> dict[str, Entry]:
        if self.entry.kind != "folder":
            return {}
        return self.tree.store.folder(self.tree.commit, self.path, self.entry.id)


@dataclass(frozen=True)
class CommitTree:
    store: Store
    commit: str
    prefix: str = ""  # the project's folder, from the top of the repository

    def read(self, path: str) -> bytes | None:
        found = self._find(posixpath.join(self.prefix, path))
        if found is None or found.entry.kind == "folder":
            return None
        return found.content()

    def files(self, folder: str) -> dict[str, str]:
        entries = self.entries(folder)
        return {name: entry.id for name, entry in entries.items() if entry.kind in ("file", "link")}

    def entries(self, folder: str) -> dict[str, Entry]:
        found = self._find(posixpath.join(self.prefix, folder))
        return found.children() if found else {}

    def in_folder(self, prefix: str) -> "CommitTree":
        return replace(self, prefix=prefix)

    def in_own_repository(self) -> "CommitTree":
        """The same files, in the repository whose history and tags are the project's. That may be a submodule."""
        found = self._find(self.prefix)
        return found.tree.in_folder(found.path) if found else self

    def at_commit(self, commit: str) -> "CommitTree":
        return replace(self.in_own_repository(), commit=commit)

    def at_tag(self, tag: str) -> "CommitTree | None":
        commit = self.in_own_repository().store.tagged_commit(tag)
        return self.at_commit(commit) if commit else None

    def everything(self) -> dict[str, Entry]:
        """Every entry of the whole commit, by its path. Submodules are not entered."""
        entries = self.store.everything(self.commit)
        if entries is None:
            return dict(self._walk(self._top()))
        return entries

    def _walk(self, folder: _Found) -> Iterator[tuple[str, Entry]]:
        for name, entry in folder.children().items():
            child = _Found(self, posixpath.join(folder.path, name), entry)
            yield child.path, entry
            yield from self._walk(child)

    def _top(self) -> _Found:
        return _Found(self, "", Entry("folder", self.commit))

    def _find(self, path: str, links_left: int = _MAX_LINKS) -> _Found | None:
        path = posixpath.normpath(path)
        if _is_outside(path) or links_left < 0:
            raise leaves_repository(path)

        found = self._top()
        names = [] if path == "." else path.split("/")
        while names:
            name = names.pop(0)
            entry = found.children().get(name)
            if entry is None:
                return None
            found = _Found(self, posixpath.join(found.path, name), entry)
            if entry.kind == "link":
                return self._follow(found, names, links_left)
            if self._is_submodule(found, names):
                return self._submodule(found)._find("/".join(names))
        return found

    def _follow(self, link: _Found, rest: list[str], links_left: int) -> _Found | None:
        target = link.content().decode(errors="replace")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(link.path), target, *rest))
        if rest:
            return self._find(path, links_left - 1)
        # A broken link is a file that cannot be read, and not the absence of one.
        if _is_outside(path) or not links_left:
            return link
        return self._find(path, links_left - 1) or link

    def _is_submodule(self, found: _Found, rest: list[str]) -> bool:
        # GitHub lists a submodule as a file, so a path that goes on below a file is looked up.
        if found.entry.kind == "file" and rest and found.path != GITMODULES:
            return found.path in self._submodule_urls()
        return found.entry.kind == "submodule"

    def _submodule(self, found: _Found) -> "CommitTree":
        store = self.store.submodule(found.path, self._submodule_urls().get(found.path))
        return CommitTree(store, found.entry.id)

    def _submodule_urls(self) -> dict[str, str]:
        entry = self._top().children().get(GITMODULES)
        if entry is None or entry.kind != "file":
            return {}
        return submodule_urls(_Found(self, GITMODULES, entry).content())


def submodule_urls(gitmodules: bytes) -> dict[str, str]:
    """The address of each submodule, by its path."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    lines = [line.strip() for line in gitmodules.decode("utf-8-sig", "replace").splitlines()]
    try:
        parser.read_file(lines)
    except configparser.Error:
        return {}
    return {section["path"].strip('"'): section.get("url", "") for section in parser.values() if "path" in section}


def _is_outside(path: str) -> bool:
    return path.split("/")[0] in ("..", "")
