"""Built sides, kept between runs on one machine, so that a second check does not set the base up again."""

import hashlib
import json
import os
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock

from driftgate.launch.folders import remove_folder
from driftgate.launch.side import Side, is_environment

MOST_SIDES = 6
MOST_BYTES = 3 * 1024**3

_RECORD = "built.json"
_OWNED_BY_TOOLS = ("node_modules", "__pycache__", ".git", "target")


class KeptSide:
    """One place in the cache. Whoever holds its lock may build it, use it or delete it."""

    def __init__(self, cache: Path, name: str) -> None:
        self.place = cache / name
        self.lock = FileLock(cache / f"{name}.lock", timeout=0, thread_local=False)

    def restore(self) -> bool:
        """Whether the place holds a finished build, as its setup left it. Otherwise the place is emptied."""
        with suppress(OSError, ValueError, KeyError):
            built = json.loads((self.place / _RECORD).read_bytes())["files"]
            files = _project_files(self.place / "copy")
            if built.items() <= files.items():
                for name in files.keys() - built.keys():  # what a server wrote
                    (self.place / "copy" / name).unlink()
                os.utime(self.place)
                return True
        remove_folder(self.place)
        return False

    def keep(self) -> None:
        (self.place / _RECORD).write_text(json.dumps({"files": _project_files(self.place / "copy")}))

    def release(self) -> None:
        """A server may install as it starts, so the size is taken last."""
        with suppress(OSError, ValueError):
            record = json.loads((self.place / _RECORD).read_bytes())
            if "bytes" not in record:
                (self.place / _RECORD).write_text(json.dumps(record | {"bytes": _size_of(self.place)}))
        self.lock.release()
        _trim(self.place.parent)


def claim(cache: Path, side: Side, cleanup: ExitStack) -> KeptSide | None:
    """The side's place in the cache, or `None` if another check is using it or the cache cannot be written."""
    settings = [(spec.setup, spec.cwd, dict(spec.env)) for spec in side.specs]
    identity: list[object] = [
        side.revision.commit,
        side.revision.folder,
        str(side.origin.repository),
        side.origin.setup,
        settings,
    ]
    identity += [side.python_command()[0], side.revision.has_same_dependencies]
    kept = KeptSide(cache.resolve(), "driftgate-" + hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16])
    try:
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        kept.lock.acquire()
    except OSError:  # A lock's time-out is one too.
        return None
    cleanup.callback(kept.release)
    return kept


def _project_files(folder: Path) -> dict[str, str]:
    """The size and time of each file that is not a tool's."""
    files = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [f for f in folders if f not in _OWNED_BY_TOOLS and not is_environment(Path(parent, f))]
        for path in (Path(parent, name) for name in names):
            status = path.lstat()
            files[str(path.relative_to(folder))] = f"{status.st_size} {status.st_mtime_ns}"
    return files


def _size_of(folder: Path) -> int:
    return sum(os.lstat(os.path.join(parent, name)).st_size for parent, _, names in os.walk(folder) for name in names)


def _trim(cache: Path) -> None:
    """Deletes what was never finished, and the least recently used of the rest past the limits."""
    count = size = 0
    with suppress(OSError):
        for place in sorted(cache.glob("driftgate-*/"), key=os.path.getmtime, reverse=True):
            if not place.is_dir():
                continue
            needed = _recorded_size(place)
            if count < MOST_SIDES and size + needed <= MOST_BYTES:
                count, size = count + 1, size + needed
                continue
            with suppress(OSError), KeptSide(cache, place.name).lock:
                remove_folder(place)


def _recorded_size(place: Path) -> int:
    try:
        return int(json.loads((place / _RECORD).read_bytes())["bytes"])
    except (OSError, ValueError, KeyError):
        return MOST_BYTES + 1
