"""Copies a checkout for packing, since packers and their scripts write into the folder that they pack.

This file runs as a program of its own, as the server's user: `copy_script.py TOP COPY FOLDER...`.
The named folders are copied whole. The rest of the repository is there to be read, mostly through links.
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
_SMALL_FILE_BYTES = 1024 * 1024


def main(top: Path, copy: Path, folders: list[Path]) -> None:
    if (top / ".git").exists():
        _clone_history(top, copy)
    _copy_towards(folders, top, copy)


def _clone_history(top: Path, copy: Path) -> None:
    """Builds take their version and their list of files from git, and hooks that they install should land here."""
    with suppress(OSError, subprocess.CalledProcessError):
        _git(top, "clone", "--quiet", "--shared", "--no-checkout", "--template=", ".", str(copy))
        index = _git(top, "rev-parse", "--git-path", "index")
        shutil.copyfile(top / index, copy / ".git" / "index")


def _git(folder: Path, *arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True)
    return os.fsdecode(done.stdout).strip()


def _copy_towards(folders: list[Path], source: Path, target: Path) -> None:
    if source in folders:
        _copy_folder(source, target)
        return
    target.mkdir(parents=True, exist_ok=True)
    for entry in source.iterdir():
        if entry.name == ".git":
            continue
        if any(folder.is_relative_to(entry) for folder in folders):
            _copy_towards(folders, entry, target / entry.name)
        elif entry.is_file() and entry.stat().st_size < _SMALL_FILE_BYTES:
            _copy_file(entry, target / entry.name)
        else:
            # Windows lets only some users make links, and few builds look this far.
            with suppress(OSError):
                (target / entry.name).symlink_to(entry, entry.is_dir())


def _copy_folder(source: Path, target: Path, may_share: bool = False) -> None:
    """Installed packages are many and nobody edits them, so their files are shared through hard links."""
    target.mkdir(parents=True, exist_ok=True)
    if source.name == "node_modules" and not _bundles_dependencies(source.parent):
        may_share = True
    for entry in source.iterdir():
        copied = target / entry.name
        # What tools keep beside the packages, under a leading dot, they do rewrite.
        is_state = source.name == "node_modules" and entry.name.startswith(".") and entry.name != ".pnpm"
        is_shared = may_share and not is_state
        if entry.is_symlink():
            copied.symlink_to(entry.readlink(), entry.is_dir())
        elif not may_share and _is_leftover(entry):
            continue
        elif entry.is_dir() and os.access(entry, os.R_OK | os.X_OK):
            _copy_folder(entry, copied, is_shared)
        elif entry.is_file():
            _copy_file(entry, copied, is_shared)


def _is_leftover(entry: Path) -> bool:
    # setuptools goes on packing whatever an earlier build listed in the egg-info.
    if entry.name in _NEVER_COPIED or entry.name.endswith(".egg-info"):
        return True
    return entry.is_dir() and any(os.path.exists(entry / mark) for mark in _MARKS_OF_TOOLS)


def _bundles_dependencies(folder: Path) -> bool:
    """Such files end up in the tarball, where hard links do not belong."""
    with suppress(OSError):
        manifest = (folder / "package.json").read_bytes()
        return b'"bundleDependencies"' in manifest or b'"bundledDependencies"' in manifest
    return False


def _copy_file(source: Path, target: Path, is_shared: bool = False) -> None:
    if is_shared:
        with suppress(OSError):
            os.link(source, target)
            return
    with suppress(FileNotFoundError, PermissionError):
        shutil.copy2(source, target)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), [Path(name) for name in sys.argv[3:]])
