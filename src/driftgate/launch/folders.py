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

    def new(self) -> Path:
        """An empty folder that belongs to the servers' user."""
        try:
            folder = tempfile.mkdtemp(prefix="driftgate-", dir=self._parent)
            self._made.append(folder)
            if self._user is not None:
                os.chown(folder, self._user, self._user)
        except OSError as error:
            message = say("A temporary folder could not be made: {}.", error.strerror or error)
            advice = say("Check the free space, and that {} names a folder that can be written.", "TMPDIR")
            raise EvolutionError("FILE_WRITE_ERROR", message, suggestion=advice) from None
        # Servers that guard a folder compare real paths.
        return Path(folder).resolve()

    def close(self) -> None:
        for folder in self._made:
            shutil.rmtree(folder, ignore_errors=True)
