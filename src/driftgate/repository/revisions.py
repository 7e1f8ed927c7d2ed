"""Turning a commit into the files of a side."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from driftgate.errors import EvolutionError
from driftgate.launch.side import Revision
from driftgate.repository.checkout import Checkout
from driftgate.repository.commit_tree import CommitTree
from driftgate.repository.git import Git
from driftgate.repository.store import Entry
from driftgate.text import say

MAX_FILES = 200_000

_DECLARES_DEPENDENCIES = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|environment\.ya?ml|package\.json|[\w.-]*lock[\w.-]*)$"
    r"|(^|/)(requirements|constraints)[^.]*\.(txt|in)$"
)

_OF_A_TOOL = re.compile(
    r"(^|/)(__pycache__|node_modules|\.?venv|\.\w+_cache|\.idea|\.vscode|\.DS_Store|\.coverage|\.?driftgate[^/]*)(/|$)"
    r"|\.(egg-info/|log)$"
)


def revision_of(tree: CommitTree, name: str, checkout: Checkout) -> Revision:
    """The commit as a side. Nothing is read until the side is made."""
    submodules = {path for path, entry in tree.everything().items() if entry.kind == "submodule"}
    changed = list(_changed_paths(tree, checkout))
    is_same = not any(path in submodules or _DECLARES_DEPENDENCIES.search(path) for path in changed)
    others = checkout.git.records("ls-files", "-z", "--others", "--directory", "--", checkout.prefix or ".") or []
    untracked = tuple(path for path in others if not _OF_A_TOOL.search(path))
    write = partial(_write_commit, tree, checkout.git.path)
    return Revision(name, write, tree.prefix, tree.commit, is_same, untracked, equals_working_tree=not changed)


def _changed_paths(tree: CommitTree, checkout: Checkout) -> Iterator[str]:
    """Where the working tree differs from the commit. A server may be built from any folder of the repository."""
    status = ("--no-optional-locks", "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
    head, edited = checkout.git.commit("HEAD"), checkout.git.records(*status)
    if head is None or edited is None:
        raise EvolutionError("GIT_ERROR", say("git cannot tell what the working tree holds."))
    yield from (record[len("?? ") :] for record in edited)
    before, after = tree.everything(), checkout.tree(head).everything()
    yield from (path for path in sorted(before.keys() | after.keys()) if before.get(path) != after.get(path))


def commit_copy(copy: Path) -> None:
    """As in CI, a copy is a repository with one commit and no tags: builds take their version from git."""
    git = Git(copy)
    settings = ["-c", "user.name=driftgate", "-c", "user.email=copy@driftgate.invalid", "-c", "core.compression=0"]
    settings += ["-c", f"core.hooksPath={os.devnull}", "-c", "gc.auto=0", "-c", "maintenance.auto=false"]
    git.run("init", "--quiet", "--template=")
    git.run(*settings, "add", "--all", "--force")
    git.run(*settings, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--message", "A clean copy")


def _write_commit(tree: CommitTree, checkout: Path, copy: Path) -> None:
    links = []
    for path, entry, data in _files_of(tree, "", lambda path: (checkout / path / ".git").exists()):
        if not {"..", ".git", ""}.isdisjoint(path.lower().replace("\\", "/").split("/")):
            continue  # git itself refuses to check such a name out
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        if entry.kind == "link" and os.name != "nt":
            links.append((copy / path, os.fsdecode(data)))
        else:
            (copy / path).write_bytes(data)
            (copy / path).chmod(0o755 if entry.is_executable else 0o644)
    # Links come last, so that no file is written through one.
    for link, target in links:
        link.symlink_to(target)
    commit_copy(copy)


def _files_of(
    tree: CommitTree, folder: str, is_checked_out: Callable[[str], bool]
) -> Iterator[tuple[str, Entry, bytes]]:
    """A side has the submodules that the checkout has, and no others."""
    entries = tree.everything()
    if len(entries) > MAX_FILES:
        raise EvolutionError("LIMIT_EXCEEDED", say(f"It has more than {MAX_FILES:,} files, too many to copy."))
    files = {path: entry for path, entry in entries.items() if entry.kind in ("file", "link")}
    for path, data in tree.store.files(tree.commit, {path: entry.id for path, entry in files.items()}):
        yield posixpath.join(folder, path), files[path], data
    for path, entry in entries.items():
        if entry.kind == "submodule" and is_checked_out(posixpath.join(folder, path)):
            submodule = tree.in_folder(path).in_own_repository()
            yield from _files_of(submodule, posixpath.join(folder, path), is_checked_out)
