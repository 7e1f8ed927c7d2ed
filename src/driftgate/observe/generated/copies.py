"""A throwaway copy of a project for one sealed start, for servers that keep files beside their code."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from driftgate.errors import EvolutionError
from driftgate.launch.folders import Folders
from driftgate.launch.host import Host
from driftgate.observe.server import Server
from driftgate.text import say

_MOST_FILES = 5_000
_MOST_BYTES = 200 * 1024 * 1024
# These are large, and only read. The copy links to them.
_SHARED = frozenset({".git", "node_modules", "target", "vendor", "__pycache__"})


@contextlib.contextmanager
def in_a_copy(server: Server) -> Iterator[tuple[Server, Path]]:
    """The same server in a fresh copy of its project, and the folder that it may write."""
    host = server.host
    with contextlib.closing(Folders(host)) as folders:
        place = folders.new(stays_ours=True)
        top = place / (host.repository.name or "project")
        try:
            _Copier(host.root).copy(host.repository, top)
        except OSError as error:
            raise EvolutionError("FILE_WRITE_ERROR", say("The project could not be copied: {}.", error)) from None
        folders.hand_over(place)
        root = top / host.root.relative_to(host.repository)
        variables = {**host.env_overrides, "PYTHONPATH": _python_path(root / (server.spec.cwd or ""), host)}
        yield replace(server, host=replace(host, root=root, top=top, env_overrides=variables)), top


def _python_path(folder: Path, host: Host) -> str:
    """An installed Python package would otherwise still be imported from where it was installed."""
    inherited = {**host.environ, **host.env_overrides}.get("PYTHONPATH")
    return os.pathsep.join(filter(None, [str(folder / "src" if (folder / "src").is_dir() else folder), inherited]))


class _Copier:
    """Copies the project's folder, and links to the rest of the repository."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._files = self._bytes = 0

    def copy(self, source: Path, target: Path) -> None:
        target.mkdir()
        for entry in source.iterdir():
            copied = target / entry.name
            is_wanted = entry.is_relative_to(self._root) or self._root.is_relative_to(entry)
            if entry.is_symlink():
                copied.symlink_to(entry.readlink())
            elif not is_wanted or entry.name in _SHARED or os.path.exists(entry / "pyvenv.cfg"):
                copied.symlink_to(entry)
            elif entry.is_dir():
                self.copy(entry, copied)
            elif entry.is_file():
                self._count(entry)
                shutil.copy2(entry, copied, follow_symlinks=False)

    def _count(self, file: Path) -> None:
        self._files += 1
        self._bytes += file.stat().st_size
        if self._files > _MOST_FILES or self._bytes > _MOST_BYTES:
            raise OSError("it is too large")
