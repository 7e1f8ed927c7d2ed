"""Reading a server's launch files on both sides, before anything runs."""

import posixpath
from collections.abc import Sequence
from pathlib import PurePosixPath

from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.observe.launch_files.edits import BothLaunchFiles
from driftgate.repository.trees import Tree
from driftgate.toolchains.launch_files import Read, launch_files_in


def launch_files_of(spec: ServerSpec, every_spec: Sequence[ServerSpec], old: Tree, new: Tree) -> BothLaunchFiles:
    """Those in the server's folder and above it. A folder that several servers share counts for the first of them."""
    earlier = every_spec[: every_spec.index(spec)] if spec in every_spec else ()
    taken = {folder for other in earlier for folder in _folders_of(other)}
    folders = [folder for folder in _folders_of(spec) if folder not in taken]
    read_old = _reader(old)
    on_base = launch_files_in(read_old, folders)
    named = {path for entry in on_base.entries for path in entry.own_paths()}
    committed = frozenset(path for path in named if read_old(path) is not None)
    return BothLaunchFiles(on_base, launch_files_in(_reader(new), folders), committed)


def _folders_of(spec: ServerSpec) -> list[str]:
    cwd = PurePosixPath(posixpath.normpath(spec.cwd or ""))
    if cwd.is_absolute() or ".." in cwd.parts:
        return [""]
    return ["" if str(folder) == "." else str(folder) for folder in (cwd, *cwd.parents)]


def _reader(tree: Tree) -> Read:
    def read(path: str) -> bytes | None:
        try:
            return tree.read(path)
        except EvolutionError as error:
            # A folder, a link that leads outside, or a file past the limit. An outage must not pass for one of those.
            if error.code not in ("FILE_READ_ERROR", "LIMIT_EXCEEDED"):
                raise
            return None

    return read
