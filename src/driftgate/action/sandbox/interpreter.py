"""Letting the sandbox's user run our Python where it is installed in a private folder, as pyenv's is under /root."""

import ctypes
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

_NEW_MOUNT_NAMESPACE = 0x20000
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000
_DETACH = 2


def is_reachable(path: Path) -> bool:
    return path.is_absolute() and path.is_dir() and _barrier(path / "*") is None


@contextmanager
def reachable_interpreter() -> Iterator[None]:
    """Cover each private folder with an empty one that shows only Python and its packages.

    The mounts are this process's alone. Without the right to mount, as in the image, nothing is done or needed.
    """
    hidden = _hidden_folders()
    libc = ctypes.CDLL(None)
    with ExitStack() as stack:
        if hidden and _enter_own_mount_namespace(libc):
            # Opened first, since the covers hide them.
            handles = {folder: os.open(folder, os.O_PATH) for folder in hidden}
            for barrier in set(hidden.values()):
                if libc.mount(b"tmpfs", bytes(barrier), b"tmpfs", 0, b"mode=755") == 0:
                    stack.callback(libc.umount2, bytes(barrier), _DETACH)
            for folder, handle in handles.items():
                folder.mkdir(parents=True, exist_ok=True)
                libc.mount(f"/proc/self/fd/{handle}".encode(), bytes(folder), None, _BIND | _RECURSIVE, None)
                os.close(handle)
        yield


def _hidden_folders() -> dict[Path, Path]:
    """Each folder of ours that other users cannot reach, with the one that keeps them out."""
    ours = {Path(folder).resolve() for folder in (sys.prefix, sys.base_prefix, Path(__file__).parents[2])}
    hidden = {}
    for folder in sorted(ours):
        if barrier := _barrier(folder):
            hidden[folder] = barrier
    return hidden


def _enter_own_mount_namespace(libc: ctypes.CDLL) -> bool:
    if libc.unshare(_NEW_MOUNT_NAMESPACE) != 0:
        return False
    return bool(libc.mount(None, b"/", None, _RECURSIVE | _PRIVATE, None) == 0)


def _barrier(path: Path) -> Path | None:
    """The outermost folder above the path that other users cannot enter."""
    for folder in reversed(path.parents):
        if not folder.stat().st_mode & stat.S_IXOTH:
            return folder
    return None
