"""The files that CI will get, and a clean copy of them."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from driftgate.errors import EvolutionError
from driftgate.repository.git import Git
from driftgate.repository.revisions import MAX_FILES, commit_copy
from driftgate.text import say

SOURCE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".tsx", ".go", ".rs", ".java", ".cs", ".rb", ".sh")

# Nobody commits these, even where no .gitignore says so yet.
_NEVER_COMMITTED = frozenset({".git", "node_modules", ".venv", "venv", "__pycache__", ".env"})


@dataclass(frozen=True)
class ProjectFiles:
    """Every path is absolute."""

    root: Path  # the project's folder, where the config goes
    top: Path  # the repository's
    tracked: frozenset[Path]
    new: frozenset[Path]  # not added yet, and not ignored
    has_git: bool

    def has(self, path: Path) -> bool:
        return path in self.tracked or path in self.new

    def files_in(self, folder: Path) -> list[Path]:
        prefix = os.path.join(folder, "")
        return sorted(path for path in self.tracked | self.new if str(path).startswith(prefix))

    def upwards(self, folder: Path) -> list[Path]:
        """The folder, and then each one above it within the repository."""
        return [parent for parent in (folder, *folder.parents) if parent.is_relative_to(self.top)]

    @property
    def is_uncommitted(self) -> bool:
        """Whether git has none of the project's code yet. Its new files then stand in for the tracked ones."""
        return not any(path.suffix in SOURCE_SUFFIXES and path.is_relative_to(self.root) for path in self.tracked)

    def untracked(self) -> list[Path]:
        """What is here and will not be in CI. An ignored folder counts as one, and so does a submodule."""
        ignored = _listed(self.top, "--others", "--ignored", "--exclude-standard", "--directory")
        ignored |= {path for path in _listed(self.top, "--cached") - self.tracked if path.is_dir()}
        if (self.root / ".env").exists() and not self.has(self.root / ".env"):
            ignored.add(self.root / ".env")
        if self.is_uncommitted:
            return sorted(ignored)
        return sorted(ignored | self.new)

    def copy_to(self, destination: Path) -> None:
        files = self.tracked
        if self.is_uncommitted:
            files |= self.new

        (destination / self.root.relative_to(self.top)).mkdir(parents=True, exist_ok=True)
        for file in files:
            _copy_file(file, destination / file.relative_to(self.top))
        commit_copy(destination)


def read_project_files(root: Path) -> ProjectFiles:
    root = root.resolve()
    top_line = Git(root).line("rev-parse", "--show-toplevel")
    if not top_line:
        return ProjectFiles(root, root, frozenset(), _files_on_disk(root), has_git=False)

    top = Path(top_line).resolve()
    # git also lists submodules, which CI does not fetch, and files that were deleted since.
    tracked = {path for path in _listed(top, "--cached") if _is_file(path)}
    exclusions = [f"--exclude={name}" for name in _NEVER_COMMITTED]
    new = {path for path in _listed(top, "--others", "--exclude-standard", *exclusions) if _is_file(path)}
    _check_count(len(tracked) + len(new), top)
    return ProjectFiles(root, top, frozenset(tracked), frozenset(new), has_git=True)


def relative(path: Path, folder: Path) -> str:
    """The way from the folder to the path, as a config spells it."""
    return Path(os.path.relpath(path, folder)).as_posix()


def joined(folder: Path, path: str | None) -> Path:
    return Path(os.path.normpath(folder / (path or "")))


def _listed(top: Path, *options: str) -> set[Path]:
    return {top / name for name in Git(top).records("ls-files", "-z", *options) or []}


def _files_on_disk(root: Path) -> frozenset[Path]:
    files = set()
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name not in _NEVER_COMMITTED]
        for name in names:
            if name not in _NEVER_COMMITTED and _is_file(Path(folder, name)):
                files.add(Path(folder, name))
        _check_count(len(files), root)
    return frozenset(files)


def _is_file(path: Path) -> bool:
    return os.path.islink(path) or os.path.isfile(path)


def _check_count(count: int, folder: Path) -> None:
    if count > MAX_FILES:
        message = say(f"{{}} holds more than {MAX_FILES:,} files, which is too many to copy.", folder)
        advice = say("Run this in the project's repository, or write {} by hand.", ".driftgate.yml")
        raise EvolutionError("LIMIT_EXCEEDED", message, suggestion=advice)


def _copy_file(source: Path, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target, follow_symlinks=False)
    except OSError as error:
        message = say("{} could not be copied for a trial: {}.", source, error.strerror)
        advice = say("Check its permissions and the free space.")
        raise EvolutionError("FILE_READ_ERROR", message, suggestion=advice) from None
