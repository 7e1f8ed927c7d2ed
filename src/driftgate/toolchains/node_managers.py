"""Which package manager a Node project uses, and how to run it on a machine that has only npm."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from driftgate.contract.items import object_at
from driftgate.toolchains.manifests import PACKAGE_JSON, PNPM_WORKSPACE, manifest_in, text_in

_LOCK_FILES = {
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}
_INSTALL_RECORDS = {
    "npm": "node_modules/.package-lock.json",
    "pnpm": "node_modules/.modules.yaml",
    "yarn": "node_modules/.yarn-integrity",
}
# The newest pnpm that is known to read each older version of its lock file.
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}


@dataclass(frozen=True)
class Manager:
    name: str
    program: str  # through npx, which is all that the Action's image and a laptop are sure to have
    install: str
    is_modern_yarn: bool = False  # Yarn 2 or later
    has_plug_and_play: bool = False  # plain `node` then finds no dependency
    lock_file: str | None = None

    @property
    def install_record(self) -> str | None:
        """A file that each install writes anew. bun has none."""
        if self.is_modern_yarn:
            return ".yarn/install-state.gz"
        return _INSTALL_RECORDS.get(self.name)

    def pack_arguments(self, output: Path) -> list[str]:
        """Each is told where to write, so nothing has to be read from output that scripts print into."""
        if self.name == "bun":
            return ["pm", "pack", "--destination", str(output)]
        if self.is_modern_yarn:
            return ["pack", "--out", str(output / "package.tgz")]
        if self.name == "yarn":
            return ["pack", "--filename", str(output / "package.tgz")]
        return ["pack", "--pack-destination", str(output)]


def manager_of(workspace: Path, has: Callable[[Path], bool] = Path.exists) -> Manager:
    """`has` says whether a file is part of the project."""
    manifest = manifest_in(workspace, PACKAGE_JSON)
    locks = [name for file, name in _LOCK_FILES.items() if has(workspace / file)]
    pin = re.match(r"(npm|pnpm|yarn|bun)@(\d[\w.-]*)", str(manifest.get("packageManager")))

    name, version = "npm", None
    if pin:
        name, version = pin[1], pin[2]
    elif has(workspace / PNPM_WORKSPACE):
        name = "pnpm"
    elif locks:
        name = locks[0]

    lock_file = next((file for file, owner in _LOCK_FILES.items() if owner == name and has(workspace / file)), None)
    return replace(_manager(workspace, name, version, is_locked=lock_file is not None), lock_file=lock_file)


def _manager(workspace: Path, name: str, version: str | None, *, is_locked: bool) -> Manager:
    npx = "npx --yes"
    if "packageManager" in object_at(manifest_in(workspace, PACKAGE_JSON), "devEngines"):
        npx += " --force"  # or npm would refuse to fetch the very manager that the project insists on

    if name == "pnpm":
        return _through_npx(npx, "pnpm", version or _pnpm_version(workspace), is_locked)
    if name == "yarn" and _is_modern_yarn(workspace, version):
        return _modern_yarn(npx, workspace, is_locked)
    if name in ("bun", "yarn"):
        return _through_npx(npx, name, version or "1", is_locked)
    if is_locked:
        return Manager("npm", "npm", "npm ci")
    return Manager("npm", "npm", "npm install --no-package-lock")


def _through_npx(npx: str, name: str, version: str, is_locked: bool) -> Manager:
    """Unlike corepack, npx puts the manager on the PATH, where a project's scripts expect it."""
    # These get their executable from an install script, which npm 12 runs only if it is told to.
    if name == "bun" or (name == "pnpm" and not re.match(r"(\d|10)\b", version)):
        npx += f" --allow-scripts={name}"
    program = f"{npx} {name}@{version}"
    if is_locked:
        return Manager(name, program, f"{program} install --frozen-lockfile")
    return Manager(name, program, f"{program} install")


def _pnpm_version(workspace: Path) -> str:
    lock_version = re.match(r"lockfileVersion: '?(\d+)", text_in(workspace, "pnpm-lock.yaml"))
    if lock_version:
        return _PNPM_FOR_LOCK.get(lock_version[1], "10")
    return "10"


def _is_modern_yarn(workspace: Path, version: str | None) -> bool:
    if version:
        return not version.startswith("1.")
    return "\n__metadata:" in text_in(workspace, "yarn.lock")


def _modern_yarn(npx: str, workspace: Path, is_locked: bool) -> Manager:
    # Node 25 and later come without corepack.
    program = f"{npx} corepack yarn"
    install = f"{program} install"
    if is_locked:
        install += " --immutable"
    linker = manifest_in(workspace, ".yarnrc.yml").get("nodeLinker", "pnp")
    return Manager("yarn", program, install, is_modern_yarn=True, has_plug_and_play=linker == "pnp")
