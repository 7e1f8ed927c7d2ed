"""The version that a project's file holds, and the tags that a release of it may have."""

import posixpath
import tomllib
from typing import Any, NamedTuple

from driftgate.contract.items import object_at
from driftgate.errors import EvolutionError
from driftgate.files.decoding import decode
from driftgate.files.documents import parse_json
from driftgate.repository.project import File
from driftgate.repository.trees import Tree
from driftgate.sizes import MAX_BYTES
from driftgate.text import say

# The tables of pyproject.toml and Cargo.toml that may hold it, and then the top level, as in JSON.
_PLACES = (("project",), ("tool", "poetry"), ("package",), ("workspace", "package"), ())


class DeclaredVersion(NamedTuple):
    version: str
    package: str | None


def find_version_file(tree: Tree, cwd: str | None, name: str) -> File | None:
    """It is looked for in the server's folder, and then beside the config."""
    for path in (posixpath.normpath(posixpath.join(cwd or "", name)), name):
        data = tree.read(path)
        if data is not None:
            return File(path, data)
    return None


def declared_version(file: File) -> DeclaredVersion | None:
    document = _parse(file)
    for place in _PLACES:
        table = object_at(document, *place)
        version, name = table.get("version"), table.get("name")
        if isinstance(version, str):
            return DeclaredVersion(version, name if isinstance(name, str) else None)
    return None


def release_tags(declared: DeclaredVersion, server: str) -> list[str]:
    """Those with a name come first: in a monorepo, a plain one may be another package's."""
    version = declared.version
    names = [server]
    if declared.package:
        names = [declared.package, posixpath.basename(declared.package), server]
    tags = []
    for name in dict.fromkeys(names):
        tags += [f"{name}@{version}", f"{name}-v{version}"]
    return [*tags, f"v{version}", version]


def _parse(file: File) -> Any:
    if not file.path.endswith(".toml"):
        return parse_json(file.data, file.path)
    try:
        return tomllib.loads(decode(file.data, file.path, "INVALID_FORMAT", MAX_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        message = say("{} is not valid TOML: {}.", file.path, error)
        raise EvolutionError("INVALID_FORMAT", message, path=file.path, suggestion=say("Correct it.")) from None
