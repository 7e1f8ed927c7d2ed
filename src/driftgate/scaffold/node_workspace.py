"""A Node project's surroundings: its workspace, its siblings and its package manager."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from driftgate.contract.items import object_at
from driftgate.errors import EvolutionError
from driftgate.files.documents import parse_yaml
from driftgate.scaffold.checkout import Checkout, relative
from driftgate.scaffold.manifests import read_package_json, read_text, strings_in

_LOCK_FILES = {
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}
# The newest pnpm that is known to read each older version of its lock file.
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}


@dataclass(frozen=True)
class Manager:
    name: str
    program: str  # through npx, which is all that the Action's image and a laptop are sure to have
    install: str
    installed_marker: str = "node_modules"
    has_plug_and_play: bool = False  # plain `node` then finds no dependency


def workspace_root(checkout: Checkout, folder: Path) -> Path:
    """The folder where the project's dependencies are installed."""
    for parent in checkout.upwards(folder)[1:]:
        if _is_member(folder, parent):
            return parent
    return folder


def members(checkout: Checkout, workspace: Path) -> dict[str, Path]:
    """Each package's folder, by its name."""
    found = {}
    for file in checkout.files_in(workspace):
        if file.name == "package.json" and _is_member(file.parent, workspace):
            found[str(read_package_json(file.parent).get("name"))] = file.parent
    return found


def dependency_names(folder: Path) -> list[str]:
    package = read_package_json(folder)
    names: list[str] = []
    for key in ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies"):
        names += object_at(package, key)
    return names


def build_order(checkout: Checkout, folder: Path) -> list[Path]:
    """The project and the siblings that it needs, each after what it depends on."""
    siblings = members(checkout, workspace_root(checkout, folder))
    order = []
    seen = set()

    def visit(project: Path) -> None:
        seen.add(project)
        for name in dependency_names(project):
            if name in siblings and siblings[name] not in seen:
                visit(siblings[name])
        order.append(project)

    visit(folder)
    return order


def manager_of(checkout: Checkout, workspace: Path) -> Manager:
    locks = [name for file, name in _LOCK_FILES.items() if checkout.has(workspace / file)]
    declared = str(read_package_json(workspace).get("packageManager"))
    pin = re.match(r"(npm|pnpm|yarn|bun)@(\d[\w.-]*)", declared)

    name, version = "npm", None
    if pin:
        name, version = pin[1], pin[2]
    elif checkout.has(workspace / "pnpm-workspace.yaml"):
        name = "pnpm"
    elif locks:
        name = locks[0]

    is_locked = name in locks
    npx = "npx --yes"
    if "packageManager" in object_at(read_package_json(workspace), "devEngines"):
        npx += " --force"  # or npm would refuse to fetch the very manager that the project insists on

    if name == "pnpm":
        return _through_npx(npx, "pnpm", version or _pnpm_version(workspace), is_locked)
    if name == "bun":
        return _through_npx(npx, "bun", version or "1", is_locked)
    if name == "yarn" and _is_modern_yarn(workspace, version):
        return _modern_yarn(npx, workspace, is_locked)
    if name == "yarn":
        return _through_npx(npx, "yarn", version or "1", is_locked)
    if is_locked:
        return Manager("npm", "npm", "npm ci")
    return Manager("npm", "npm", "npm install --no-package-lock")


def _through_npx(npx: str, name: str, version: str, is_locked: bool) -> Manager:
    """Unlike corepack, npx puts the manager on the PATH, where a project's scripts expect it."""
    program = f"{npx} {name}@{version}"
    if is_locked:
        return Manager(name, program, f"{program} install --frozen-lockfile")
    return Manager(name, program, f"{program} install")


def _pnpm_version(workspace: Path) -> str:
    lock_version = re.match(r"lockfileVersion: '?(\d+)", read_text(workspace / "pnpm-lock.yaml"))
    if lock_version:
        return _PNPM_FOR_LOCK.get(lock_version[1], "10")
    return "10"


def _is_modern_yarn(workspace: Path, version: str | None) -> bool:
    if version:
        return not version.startswith("1.")
    return "\n__metadata:" in read_text(workspace / "yarn.lock")


def _modern_yarn(npx: str, workspace: Path, is_locked: bool) -> Manager:
    # Node 25 and later come without corepack.
    program = f"{npx} corepack yarn"
    install = f"{program} install"
    if is_locked:
        install += " --immutable"
    linker = _read_yaml(workspace / ".yarnrc.yml").get("nodeLinker", "pnp")
    if linker == "pnp":
        return Manager("yarn", program, install, ".yarn/install-state.gz", has_plug_and_play=True)
    return Manager("yarn", program, install)


def _is_member(folder: Path, workspace: Path) -> bool:
    path = relative(folder, workspace)
    is_listed = False
    for pattern in _member_patterns(workspace):
        glob = pattern.removeprefix("!").removeprefix("./").rstrip("/")
        is_as_deep = "**" in glob or glob.count("/") == path.count("/")
        if is_as_deep and fnmatchcase(path, glob):
            is_listed = not pattern.startswith("!")
    return is_listed


def _member_patterns(workspace: Path) -> list[str]:
    package = read_package_json(workspace)
    return [
        *strings_in(package.get("workspaces")),
        *strings_in(object_at(package, "workspaces").get("packages")),
        *strings_in(_read_yaml(workspace / "pnpm-workspace.yaml").get("packages")),
    ]


def _read_yaml(file: Path) -> dict[str, object]:
    try:
        return object_at(parse_yaml(read_text(file).encode(), file.name))
    except EvolutionError:
        return {}
