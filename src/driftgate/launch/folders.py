"""The temporary folders of one run."""

import os
import shutil
import tempfile
from pathlib import Path

from driftgate.errors import EvolutionError
from driftgate.launch.host import Host
from driftgate.text import say


class Folders:
    def __init__(self, host: Host) -> None:
        self._user = host.user
        # Another user may be unable to reach our own temporary folder, and every user can reach this one.
        self._parent = None if host.user is None else "/tmp"
        self._made: list[str] = []

    def new(self, *, stays_ours: bool = False) -> Path:
        """An empty folder that belongs to the servers' user, or one of ours that this user can only pass through."""
        try:
            folder = tempfile.mkdtemp(prefix="driftgate-", dir=self._parent)
            self._made.append(folder)
            if self._user is not None and stays_ours:
                os.chmod(folder, 0o711)
            elif self._user is not None:
                os.chown(folder, self._user, self._user)
        except OSError as error:
            message = say("A temporary folder could not be made: {}.", error.strerror or error)
            advice = say("Check the free space, and that {} names a folder that can be written.", "TMPDIR")
            raise EvolutionError("FILE_WRITE_ERROR", message, suggestion=advice) from None
        # Servers that guard a folder compare real paths.
        return Path(folder).resolve()

    def hand_over(self, folder: Path) -> None:
        """Give the servers' user a folder that we have filled. The top goes last, so no link is planted meanwhile."""
        if self._user is not None:
            for parent, subfolders, files in os.walk(folder, topdown=False):
                for name in (*files, *subfolders):
                    os.chown(os.path.join(parent, name), self._user, self._user, follow_symlinks=False)
            os.chown(folder, self._user, self._user)

    def close(self) -> None:
        for folder in self._made:
            shutil.rmtree(folder, ignore_errors=True)
