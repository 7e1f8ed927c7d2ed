"""Looking at the checkout: its top, its workspaces, and the siblings that a project needs from its workspace."""

import glob
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from driftgate.contract.items import object_at
from driftgate.contract.model import Item
from driftgate.toolchains.manifests import (
    NODE_DEPENDENCIES,
    PACKAGE_JSON,
    PNPM_WORKSPACE,
    PYPROJECT,
    manifest_in,
    package_json,
    python_project_name,
    requirements,
    strings,
)


@dataclass(frozen=True)
class Workspace:
    """A project that belongs to none is its own root, with no members."""

    root: Path
    members: list[Path]


@dataclass(frozen=True)
class Project:
    folder: Path
    workspace: Path  # the root of its workspace, or its own folder
    # Users get these from the registry, where a release puts them along with the project. By name.
    siblings: dict[str, Path]

    @property
    def published(self) -> list[Path]:
        return [self.folder, *self.siblings.values()]


def upwards(folder: Path) -> Iterator[Path]:
    """The folder and those above it, as far as the top of its repository."""
    for candidate in (folder, *folder.parents):
        yield candidate
        if (candidate / ".git").exists():
            return


def repository_of(folder: Path) -> Path | None:
    *_, last = upwards(folder)
    if (last / ".git").exists():
        return last
    return None


def python_name(folder: Path) -> str:
    return canonicalize_name(python_project_name(folder) or folder.name)


def python_project(folder: Path) -> Project:
    workspace = python_workspace(folder)
    by_name = {python_name(member): member for member in workspace.members}
    siblings: dict[str, Path] = {}
    waiting = [folder]
    while waiting:
        member = waiting.pop()
        for name in _python_needs(member):
            sibling = by_name.get(name) or _path_source(name, member) or _path_source(name, workspace.root)
            if sibling and sibling != folder and name not in siblings:
                siblings[name] = sibling
                waiting.append(sibling)
    return Project(folder, workspace.root, siblings)


def node_project(folder: Path) -> Project:
    workspace = node_workspace(folder)
    is_private = manifest_in(folder, PACKAGE_JSON).get("private") is True
    by_name = {}
    for member in workspace.members:
        manifest = manifest_in(member, PACKAGE_JSON)
        # A private sibling never reaches the registry, so the users of a public package go without it.
        if member != folder and (is_private or manifest.get("private") is not True):
            by_name[str(manifest.get("name"))] = member

    siblings: dict[str, Path] = {}
    waiting = [folder]
    while waiting:
        for name in node_needs(manifest_in(waiting.pop(), PACKAGE_JSON)):
            if name in by_name and name not in siblings:
                siblings[name] = by_name[name]
                waiting.append(by_name[name])
    return Project(folder, workspace.root, siblings)


def node_needs(manifest: Item) -> Item:
    needs = {}
    for section in NODE_DEPENDENCIES:
        needs.update(object_at(manifest, section))
    return needs


def node_build_needs(folder: Path) -> list[str]:
    """The names of all that a project depends on, for running or for building."""
    package = package_json(folder)
    return [*node_needs(package), *object_at(package, "devDependencies")]


def node_build_order(folder: Path) -> list[Path]:
    """The project and the siblings that it needs, each after what it depends on."""
    workspace = node_workspace(folder)
    siblings = {str(package_json(member).get("name")): member for member in workspace.members[1:]}
    order = []
    seen = set()

    def visit(project: Path) -> None:
        seen.add(project)
        for name in node_build_needs(project):
            if name in siblings and siblings[name] not in seen:
                visit(siblings[name])
        order.append(project)

    visit(folder)
    return order


def _python_needs(folder: Path) -> list[str]:
    project = object_at(manifest_in(folder, PYPROJECT), "project")
    lines = strings(project.get("dependencies"))
    for optional in object_at(project, "optional-dependencies").values():
        lines += strings(optional)
    return [canonicalize_name(requirement.name) for requirement in requirements(lines)]


def _path_source(name: str, folder: Path) -> Path | None:
    """The folder of the repository that `[tool.uv.sources]` gives for a dependency."""
    for source_name, source in object_at(manifest_in(folder, PYPROJECT), "tool", "uv", "sources").items():
        path = object_at(source).get("path")
        if canonicalize_name(source_name) != name or not isinstance(path, str):
            continue
        found = _folders_matching(folder, [glob.escape(path)], PYPROJECT)
        return next(iter(found), None)
    return None


def python_workspace(folder: Path) -> Workspace:
    for root in upwards(folder):
        settings = object_at(manifest_in(root, PYPROJECT), "tool", "uv", "workspace")
        patterns = strings(settings.get("members"))
        patterns += [f"!{pattern}" for pattern in strings(settings.get("exclude"))]
        members = [root, *_folders_matching(root, patterns, PYPROJECT)]
        if settings and folder in members:
            return Workspace(root, members)
    return Workspace(folder, [])


def node_workspace(folder: Path) -> Workspace:
    for root in upwards(folder):
        listed = manifest_in(root, PACKAGE_JSON).get("workspaces")
        patterns = strings(listed) + strings(object_at(listed).get("packages"))
        patterns += strings(manifest_in(root, PNPM_WORKSPACE).get("packages"))
        members = [root, *_folders_matching(root, patterns, PACKAGE_JSON)]
        if patterns and folder in members:
            return Workspace(root, members)
    return Workspace(folder, [])


def _folders_matching(root: Path, patterns: list[str], manifest: str) -> list[Path]:
    """The projects in the repository that the patterns name. A leading `!` takes some out again."""
    top = repository_of(root) or Path(root.anchor)
    included: set[Path] = set()
    excluded: set[Path] = set()
    for pattern in patterns:
        matches = _expand(root, pattern.removeprefix("!").split("/"))
        if pattern.startswith("!"):
            excluded.update(matches)
        else:
            included.update(matches)
    return sorted(path for path in included - excluded if path.is_relative_to(top) and (path / manifest).is_file())


def _expand(folder: Path, steps: list[str]) -> Iterator[Path]:
    """As `glob`, but `**` enters neither installed packages nor links, which can go round in circles."""
    if not steps:
        yield folder.resolve()
        return
    step, *rest = steps
    if step == "**":
        yield from _expand(folder, rest)
        for name in glob.glob("*/", root_dir=folder):
            child = folder / name
            if child.name != "node_modules" and not child.is_symlink():
                yield from _expand(child, steps)
        return
    for name in glob.glob(step or ".", root_dir=folder):
        yield from _expand(folder / name, rest)
