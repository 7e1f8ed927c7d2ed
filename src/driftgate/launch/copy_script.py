"""Copies a working tree, with what git ignores, so that nothing which runs in the copy can reach the original.

This file runs as a program of its own, as the server's user: `copy_script.py TOP COPY PROJECT [FOLDER...]`.
A build may read and write anywhere in the repository, so all of it is copied, and no link leads back.
With folders named, only those are added to a copy that exists.
"""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

# A folder with one of these is an environment or a cache.
_MARKS_OF_TOOLS = ("pyvenv.cfg", "CACHEDIR.TAG", "conda-meta")
_NEVER_COPIED = (".git", "__pycache__", ".tox", ".nox")
_SYSTEM_FOLDERS = ("/usr", "/bin", "/lib", "/etc", "/nix", "/dev", "/proc", "/sys")
# Outside the project's own folder, more than this is data, and no part of a build.
_MOST_FOREIGN_BYTES = 200 * 1024 * 1024


class Copy:
    def __init__(self, top: Path, copy: Path, project: Path) -> None:
        self._top = top
        self._copy = copy
        self._project = project
        self._followed: set[Path] = set()

    def make(self, folders: list[Path]) -> None:
        if not folders and (self._top / ".git").exists():
            self._clone_history()
        for folder in folders or [self._top]:
            self._copy_folder(folder, self._copy / folder.relative_to(self._top))

    def _clone_history(self) -> None:
        """Builds take their version and their list of files from git, and hooks that they install should land here."""
        with suppress(OSError, subprocess.CalledProcessError):
            _git(self._top, "clone", "--quiet", "--shared", "--no-checkout", "--template=", ".", str(self._copy))
            _git(self._copy, "config", "--remove-section", "remote.origin")
            index = _git(self._top, "rev-parse", "--git-path", "index")
            shutil.copyfile(self._top / index, self._copy / ".git" / "index")

    def _copy_folder(self, source: Path, target: Path, is_installed: bool = False) -> None:
        target.mkdir(parents=True, exist_ok=True)
        is_installed = is_installed or source.name == "node_modules"
        for entry in source.iterdir():
            if entry.is_symlink():
                self._copy_link(entry, target / entry.name)
            elif is_installed or not _is_leftover(entry):
                self._copy_entry(entry, target / entry.name, is_installed)

    def _copy_entry(self, source: Path, target: Path, is_installed: bool) -> None:
        with suppress(FileNotFoundError, PermissionError):
            if source.is_dir():
                self._copy_folder(source, target, is_installed)
            elif source.is_file() and (source.stat().st_size < _MOST_FOREIGN_BYTES or self._project in source.parents):
                shutil.copy2(source, target)

    def _copy_link(self, link: Path, copied: Path) -> None:
        """A link into the repository leads into the copy. What any other leads to is copied in its place."""
        real = Path(os.path.realpath(link))
        if real.is_relative_to(self._top):
            inside = self._copy / real.relative_to(self._top)
            with suppress(OSError):  # Windows lets only some users make links.
                copied.symlink_to(os.path.relpath(inside, copied.parent), real.is_dir())
        elif (real.is_dir() and real in self._followed) or self._top.is_relative_to(real):
            return
        elif any(real.is_relative_to(folder) for folder in _SYSTEM_FOLDERS):
            copied.symlink_to(real, real.is_dir())
        elif link.name == "node_modules" or _is_small(real):
            self._followed.add(real)
            self._copy_entry(real, copied, is_installed=True)


def _git(folder: Path, *arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True)
    return os.fsdecode(done.stdout).strip()


def _is_leftover(entry: Path) -> bool:
    # setuptools goes on packing whatever an earlier build listed in the egg-info.
    if entry.name in _NEVER_COPIED or entry.name.endswith(".egg-info"):
        return True
    return entry.is_dir() and any(os.path.exists(entry / mark) for mark in _MARKS_OF_TOOLS)


def _is_small(folder: Path) -> bool:
    size = 0
    for parent, _, names in os.walk(folder):
        size += sum(os.lstat(os.path.join(parent, name)).st_size for name in names)
        if size > _MOST_FOREIGN_BYTES:
            return False
    return True


if __name__ == "__main__":
    top, copy, project = (Path(os.path.realpath(name)) for name in sys.argv[1:4])
    Copy(top, copy, project).make([top / name for name in sys.argv[4:]])
