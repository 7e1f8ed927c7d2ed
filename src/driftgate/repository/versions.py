"""The version that a project's file holds, and the tags that a release of it may have."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

from driftgate.contract.items import object_at
from driftgate.errors import EvolutionError
from driftgate.files.decoding import decode
from driftgate.files.documents import parse_json
from driftgate.policy.versions import Release, parse_release
from driftgate.repository.project import File
from driftgate.repository.store import Store
from driftgate.repository.trees import Tree
from driftgate.sizes import MAX_BYTES
from driftgate.text import say

MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml")

_NUMBERED = re.compile(r"\d+\.\d")  # A bare `v1` moves with each release.
# The tables of pyproject.toml and Cargo.toml that may hold it, and then the top level, as in JSON.
_PLACES = (("project",), ("tool", "poetry"), ("package",), ("workspace", "package"), ())


class DeclaredVersion(NamedTuple):
    version: str
    package: str | None


class Tag(NamedTuple):
    name: str
    release: Release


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


def last_tag(store: Store, declared: DeclaredVersion | None, server: str) -> Tag | None:
    """The tag of the last final release. One above the declared version is another branch's, or another package's."""
    newest = parse_release(declared.version) if declared else None
    if newest is not None and newest.is_placeholder:
        newest = None
    names = [server]
    if declared and declared.package:
        names = [declared.package, posixpath.basename(declared.package), server]
    # Those with a name come first: in a monorepo, a plain one may be another package's.
    prefixes = [*(name + joint for name in dict.fromkeys(names) for joint in ("@", "-v")), "v", ""]

    if declared and newest and not newest.is_prerelease and (tag := _tag_of(store, prefixes, declared.version)):
        return tag
    tags = store.tags()
    for group in (prefixes[:-2], prefixes[-2:]):
        found = [tag for prefix in group for tag in _final_tags(tags, prefix) if _is_up_to(tag.release, newest)]
        if found:
            return max(found, key=lambda tag: tag.release.numbers)
    # Where tags cannot be listed, the release before this version can often still be named.
    if newest and newest.numbers[2]:
        return _tag_of(store, prefixes, "{}.{}.{}".format(*newest.numbers[:2], newest.numbers[2] - 1))
    return None


def _tag_of(store: Store, prefixes: list[str], version: str) -> Tag | None:
    release = parse_release(version)
    name = next((prefix + version for prefix in prefixes if store.tagged_commit(prefix + version)), None)
    return Tag(name, release) if name and release else None


def _final_tags(tags: list[str], prefix: str) -> Iterator[Tag]:
    for name in tags:
        version = name.removeprefix(prefix)
        release = parse_release(version) if name.startswith(prefix) and _NUMBERED.match(version) else None
        if release and not release.is_prerelease:
            yield Tag(name, release)


def _is_up_to(release: Release, newest: Release | None) -> bool:
    return newest is None or release.numbers <= newest.numbers


def _parse(file: File) -> Any:
    if not file.path.endswith(".toml"):
        return parse_json(file.data, file.path)
    try:
        return tomllib.loads(decode(file.data, file.path, "INVALID_FORMAT", MAX_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        message = say("{} is not valid TOML: {}.", file.path, error)
        raise EvolutionError("INVALID_FORMAT", message, path=file.path, suggestion=say("Correct it.")) from None
