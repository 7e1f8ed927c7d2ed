"""The temporary folders of one run, which go away however the run ends."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from driftgate.errors import EvolutionError
from driftgate.launch.host import Host
from driftgate.text import say

# Waits until our end of its input closes, which it does even if we are killed. A build may still be writing then.
_JANITOR = """
read -r _
for _ in 1 2 3 4 5 6 7 8 9 10; do
  [ -e "$0" ] || exit
  chmod -R u+rwX "$0"; rm -rf "$0"; sleep 1
done
"""


class Folders:
    def __init__(self, host: Host) -> None:
        self._user = host.user
        # Another user may be unable to reach our own temporary folder, and every user can reach this one.
        self._parent = _new_folder(None if host.user is None else "/tmp")
        if host.user is not None:
            self._parent.chmod(0o711)
        self._janitor = _start_janitor(self._parent)

    def new(self, *, stays_ours: bool = False) -> Path:
        """An empty folder that belongs to the servers' user, or one of ours that this user can only pass through."""
        folder = _new_folder(self._parent)
        if self._user is not None and stays_ours:
            folder.chmod(0o711)
        elif self._user is not None:
            os.chown(folder, self._user, self._user)
        return folder

    def hand_over(self, folder: Path) -> None:
        """Give the servers' user a folder that we have filled. The top goes last, so no link is planted meanwhile."""
        if self._user is not None:
            for parent, subfolders, files in os.walk(folder, topdown=False):
                for name in (*files, *subfolders):
                    os.chown(os.path.join(parent, name), self._user, self._user, follow_symlinks=False)
            os.chown(folder, self._user, self._user)

    def close(self) -> None:
        remove_folder(self._parent)
        if self._janitor is not None and not self._parent.exists():
            self._janitor.communicate(b"done\n")


def remove_folder(folder: Path) -> None:
    """Removes what it can, including the read-only folders and files that Go and git leave."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *files)):
            # Root needs no permission, and must not follow a link that a server swaps in.
            if not path.is_symlink() and not os.access(path, os.W_OK | os.X_OK):
                with suppress(OSError):
                    path.chmod(stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)


def _new_folder(parent: str | Path | None) -> Path:
    try:
        # Servers that guard a folder compare real paths.
        return Path(tempfile.mkdtemp(prefix="driftgate-", dir=parent)).resolve()
    except OSError as error:
        message = say("A temporary folder could not be made: {}.", error.strerror or error)
        advice = say("Check the free space, and that {} names a folder that can be written.", "TMPDIR")
        raise EvolutionError("FILE_WRITE_ERROR", message, suggestion=advice) from None


def _start_janitor(folder: Path) -> "subprocess.Popen[bytes] | None":
    if sys.platform == "win32":
        return None
    return subprocess.Popen(
        ["/bin/sh", "-c", _JANITOR, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={"PATH": os.defpath},
        start_new_session=True,
    )
