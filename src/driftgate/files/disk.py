"""Reading and writing files, with errors that a person can act on."""

import contextlib
import os
import re
import stat
from pathlib import Path

from driftgate import sizes
from driftgate.errors import EvolutionError
from driftgate.files.decoding import too_large
from driftgate.text import say

_INHERITED_PIPE = re.compile(r"/dev/stdin|/dev/fd/\d+|/proc/self/fd/\d+")


def read_file(path: Path) -> bytes:
    try:
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            raise _unreadable(path, "it is a folder")
        # Any other pipe, and a device, can block for ever.
        is_piped_in = (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)) and _INHERITED_PIPE.fullmatch(str(path))
        if not (stat.S_ISREG(mode) or is_piped_in):
            raise _unreadable(path, "it is not a regular file")
        with path.open("rb") as file:
            data = file.read(sizes.MAX_BYTES + 1)
    except FileNotFoundError:
        raise _unreadable(path, "there is no such file") from None
    except (OSError, ValueError) as error:
        raise _unreadable(path, _reason(error)) from None
    if len(data) > sizes.MAX_BYTES:
        raise too_large(str(path), sizes.MAX_BYTES)
    return data


def write_atomically(path: Path, data: bytes) -> None:
    """A reader sees the old file or the new one, never a part. A link is replaced, not followed."""
    temporary = path.parent / f".driftgate-{os.urandom(6).hex()}.tmp"
    try:
        if _is_stream(path):
            path.write_bytes(data)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    except (OSError, ValueError) as error:
        in_the_way = isinstance(error, (FileExistsError, NotADirectoryError))
        reason = "a file is in the place of its folder" if in_the_way else _reason(error)
        raise EvolutionError(
            "FILE_WRITE_ERROR",
            say("Cannot write {}: {}.", path, say(reason)),
            path=str(path),
            suggestion=say("Check the path, its permissions and the free space."),
        ) from None
    finally:
        with contextlib.suppress(OSError, ValueError):
            temporary.unlink()


def _is_stream(path: Path) -> bool:
    """Renaming over one of these would replace the device itself."""
    return str(path) in (os.devnull, "/dev/stdout", "/dev/stderr") or bool(_INHERITED_PIPE.fullmatch(str(path)))


def _reason(error: OSError | ValueError) -> str:
    return (error.strerror or "the system refused").lower() if isinstance(error, OSError) else "the path is not valid"


def _unreadable(path: Path, reason: str) -> EvolutionError:
    message = say("Cannot read {}: {}.", path, say(reason))
    return EvolutionError("FILE_READ_ERROR", message, path=str(path), suggestion=say("Check the path."))
