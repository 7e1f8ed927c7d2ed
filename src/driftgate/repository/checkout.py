"""A working copy: the files on disk, and what git knows about them."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from driftgate.repository.commit_tree import CommitTree
from driftgate.repository.git import Git, GitStore
from driftgate.repository.store import Store
from driftgate.repository.trees import DiskTree, RememberedTree, Tree


class Match(NamedTuple):
    path: str  # within the project
    line: int
    text: str


@dataclass(frozen=True)
class Checkout:
    git: Git  # at the top of the repository
    store: Store
    prefix: str  # the project's folder, from there

    def tree(self, commit: str) -> CommitTree:
        return CommitTree(self.store, commit, self.prefix)

    def files(self, on_disk: DiskTree) -> Tree:
        """The project's files, with those that a sparse checkout left out."""
        return RememberedTree(self._completed(on_disk))

    def _completed(self, on_disk: DiskTree) -> Tree:
        if self.git.line("config", "--type=bool", "core.sparseCheckout") != "true":
            return on_disk
        head = self.git.commit("HEAD")
        if head is None:
            return on_disk
        records = self.git.records("ls-files", "-t", "-z") or []
        left_out = {record.removeprefix("S ") for record in records if record.startswith("S ")}
        return _SparseTree(on_disk, self.tree(head), left_out)

    def lines_with(self, texts: list[str]) -> Iterator[Match]:
        """The lines of the project's tracked text files that hold any of the texts."""
        patterns = []
        for text in texts:
            patterns += ["-e", text]
        options = ["--fixed-strings", "--line-number", "--null", "-I", "--no-color", "--no-column", "--no-full-name"]
        output = self.git.inside(self.prefix).run("grep", *options, *patterns, "--", ".") or b""
        for line in output.decode(errors="replace").split("\n"):
            fields = line.split("\0", 2)
            if len(fields) == 3 and fields[1].isdigit():
                yield Match(fields[0], int(fields[1]), fields[2])

    def changed_since(self, earlier: CommitTree) -> Iterator[str]:
        """The paths within the project that differ from the earlier tree, or were touched since the last commit."""
        head = self.git.commit("HEAD")
        if head is not None:
            yield from _differing_paths(earlier, self.tree(head), "")
        project = self.git.inside(self.prefix)
        yield from project.records("diff-index", "--name-only", "--relative", "-z", "HEAD") or []


def find_checkout(root: Path) -> Checkout | None:
    """The repository on this machine that holds a project's folder."""
    git = Git(root)
    top = git.line("rev-parse", "--show-toplevel")
    if top is None:
        return None
    if not Path.cwd().is_relative_to(top):
        # Reached from outside, a submodule is judged as part of the repository that pins it.
        top = git.line("rev-parse", "--show-superproject-working-tree") or top
    git = Git(Path(top), may_fetch=True)
    return Checkout(git, GitStore(git), _prefix_as_written(root, Path(top)))


def _prefix_as_written(root: Path, top: Path) -> str:
    """Links are not resolved: one that the change made must not lead to another part of the base."""
    root = Path(os.path.abspath(root))
    for folder in (*reversed(root.parents), root):
        if folder.resolve() == top.resolve():
            return "/".join(root.relative_to(folder).parts)
    return "/".join(root.resolve().relative_to(top.resolve()).parts)


def _differing_paths(old: CommitTree, new: CommitTree, folder: str) -> Iterator[str]:
    """Only folders that differ are opened, since each may cost a request."""
    before, after = old.entries(folder), new.entries(folder)
    for name in sorted(before.keys() | after.keys()):
        was, now = before.get(name), after.get(name)
        if was and now and was.id == now.id:
            continue
        path = posixpath.join(folder, name)
        if now and now.kind == "folder":
            yield from _differing_paths(old, new, path)
        else:
            yield path


@dataclass(frozen=True)
class _SparseTree:
    on_disk: DiskTree
    committed: CommitTree
    left_out: set[str]  # from the top of the repository

    def read(self, path: str) -> bytes | None:
        data = self.on_disk.read(path)
        if data is None and self._is_left_out(path):
            return self.committed.read(path)
        return data

    def files(self, folder: str) -> dict[str, str]:
        committed = self.committed.files(folder)
        left_out = {name: committed[name] for name in committed if self._is_left_out(f"{folder}/{name}")}
        return left_out | self.on_disk.files(folder)

    def _is_left_out(self, path: str) -> bool:
        return posixpath.normpath(posixpath.join(self.committed.prefix, path)) in self.left_out
