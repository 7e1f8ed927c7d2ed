"""Whether a change edits the dependencies that its package declares, and so answers for what users get."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from packaging.utils import canonicalize_name

from driftgate.contract.items import object_at
from driftgate.contract.model import Item
from driftgate.contract.observation import Observation
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.observe.package.command import read_command
from driftgate.observe.package.launches import names_a_package
from driftgate.observe.package.record import read_trial
from driftgate.toolchains.manifests import (
    NODE_DEPENDENCIES,
    PACKAGE_JSON,
    PNPM_WORKSPACE,
    PYPROJECT,
    decoded,
    parse_manifest,
    requirements,
    strings,
)

Read = Callable[[str], bytes | None]


def dependencies_differ(
    read_base: Read, read_change: Read, spec: ServerSpec, observation: Observation | None = None
) -> bool:
    """Each function reads a path from the project's root. Order, spacing and development tools do not count.

    The observation names the siblings in a workspace, whose dependencies users get too.
    """
    folders = [(spec.cwd or "").replace("\\", "/")]
    if observation and (trial := read_trial(observation.package)):
        folders += trial.siblings
    extras: tuple[str, ...] = ()
    if names_a_package(spec):
        extras = read_command(spec).extras

    for name in folders:
        before = _Folder(read_base, PurePosixPath(name))
        after = _Folder(read_change, PurePosixPath(name))
        if _of_python(before, extras) != _of_python(after, extras) or _of_node(before) != _of_node(after):
            return True
    return False


@dataclass(frozen=True)
class _Folder:
    reader: Read
    path: PurePosixPath

    def read(self, name: str) -> bytes | None:
        try:
            return self.reader(str(self.path / name))
        except EvolutionError:
            return None

    def manifest(self, name: str) -> Item:
        return parse_manifest(name, self.read(name))

    def lines(self, name: str) -> list[str]:
        text = decoded(self.read(name) or b"")
        return [line.partition(" #")[0].strip() for line in text.splitlines()]


def _of_python(folder: _Folder, extras: tuple[str, ...]) -> list[Any]:
    manifest = folder.manifest(PYPROJECT)
    project = object_at(manifest, "project")
    lines = strings(project.get("dependencies"))
    for extra in extras:
        lines += strings(object_at(project, "optional-dependencies").get(extra))
    for name in _requirement_files(object_at(manifest, "tool")):
        lines += folder.lines(name)

    wanted = set()
    for requirement in requirements(lines):
        requirement.name = canonicalize_name(requirement.name)
        wanted.add(str(requirement))
    declared = [wanted, object_at(manifest, "tool", "poetry", "dependencies")]
    if not project or "dependencies" in strings(project.get("dynamic")):
        # A script may compute them, so any edit of it counts.
        declared += [folder.lines("setup.py"), folder.lines("setup.cfg")]
    return declared


def _requirement_files(tools: Item) -> list[str]:
    for_setuptools = object_at(tools, "setuptools", "dynamic", "dependencies")
    for_hatch = object_at(tools, "hatch", "metadata", "hooks", "requirements_txt")
    return strings(for_setuptools.get("file")) + strings(for_hatch.get("files"))


def _of_node(folder: _Folder) -> Item:
    manifest = folder.manifest(PACKAGE_JSON)
    declared = {}
    for section in NODE_DEPENDENCIES:
        for name, wanted in object_at(manifest, section).items():
            if isinstance(wanted, str) and wanted.startswith("catalog:"):
                wanted = _from_catalog(folder, name, wanted.removeprefix("catalog:")) or wanted
            declared[f"{section} {name}"] = wanted
    return declared


def _from_catalog(folder: _Folder, name: str, catalog: str) -> Any:
    """pnpm and Yarn can keep a range at the root of the workspace."""
    for path in (folder.path, *folder.path.parents):
        for file in (PNPM_WORKSPACE, ".yarnrc.yml"):
            settings = _Folder(folder.reader, path).manifest(file)
            ranges = object_at(settings, "catalogs", catalog or "default") or object_at(settings, "catalog")
            if name in ranges:
                return ranges[name]
    return None
