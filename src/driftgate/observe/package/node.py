"""Packing a Node project with its own package manager, and installing the tarball with npm, as `npx` would."""

import functools
import json
import re
import shutil
from pathlib import Path

from driftgate.contract.items import object_at
from driftgate.observe.package import node_modules
from driftgate.observe.package.build_area import BuildArea
from driftgate.observe.package.command import Command
from driftgate.observe.package.ecosystem import Install, Versions
from driftgate.observe.package.record import Blocked, Failed, Fault
from driftgate.toolchains.launch_files import NodePackage
from driftgate.toolchains.manifests import PACKAGE_JSON, manifest_in, node_bins
from driftgate.toolchains.node_managers import manager_of

_QUIET = {
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
    # Left alone, npm waits for over a minute before it gives up on a registry.
    "NPM_CONFIG_FETCH_RETRY_MINTIMEOUT": "250",
    "NPM_CONFIG_FETCH_RETRY_MAXTIMEOUT": "1000",
}
# npm 12 blocks install scripts, and earlier versions run them. A trial tries both ways, whichever npm it has.
_RUN_SCRIPTS = {"NPM_CONFIG_DANGEROUSLY_ALLOW_ALL_SCRIPTS": "true"}
# A package in a private registry has users who know that registry. No other setting of the project reaches them.
_REGISTRY_SETTING = re.compile(r"^[ \t]*(?:(?:@[\w.-]+:)?registry[ \t]*=|//).*", re.MULTILINE)


class Node:
    def __init__(self, area: BuildArea) -> None:
        self.area = area
        self._manifest = manifest_in(area.project.folder, PACKAGE_JSON)
        self._name = str(self._manifest.get("name"))
        self._manager = manager_of(area.project.workspace)
        self._tarballs: list[Path] = []
        self._has_install_scripts = False

    def can_pack_early(self) -> bool:
        return True

    def pack(self) -> None:
        if self._manager.has_plug_and_play:
            # Yarn's map reaches its cache by relative paths, which lead elsewhere from the copy.
            workspace = self.area.copy_of(self.area.project.workspace)
            self.area.require("pack", self.area.run([*self._packer, "install"], workspace, _QUIET))
        # A package's build may need the built files of its siblings.
        self._tarballs = [self._tarball_of(folder) for folder in reversed(self.area.project.published)]

    def prepare_for_publishing(self) -> bool:
        """`prepublishOnly` may build the package, but packing does not run it."""
        has_run = False
        for folder in reversed(self.area.project.published):
            if "prepublishOnly" in object_at(manifest_in(folder, PACKAGE_JSON), "scripts"):
                done = self.area.run([*self._packer, "run", "prepublishOnly"], self.area.copy_of(folder), _QUIET)
                has_run = has_run or done.status == 0
        return has_run

    def pack_without_sdist(self) -> bool:
        return False

    def install(self, extras: tuple[str, ...], pins: Versions) -> Install:
        return self._install(pins)

    def install_without_scripts(self, pins: Versions) -> Install | None:
        if not self._has_install_scripts:
            return None
        return self._install(pins, "--ignore-scripts")

    def argv(self, install: Install, command: Command) -> list[str] | None:
        if command.program == "node":
            arguments = list(command.arguments)
            arguments[command.script_index] = str(install.folder / arguments[command.script_index])
            return [self._tool("node"), *arguments]
        program = shutil.which(install.commands / self._command_name(command))
        if program is None:
            return None
        return [str(program), *command.arguments]

    def source_versions(self) -> Versions:
        project = self.area.project
        versions = node_modules.versions_below(project.folder) or node_modules.versions_in_yarn_lock(project.workspace)
        return {name: found for name, found in versions.items() if name not in (self._name, *project.siblings)}

    def installed_versions(self, install: Install) -> Versions:
        return node_modules.versions_below(install.folder)

    def versions_sought(self, log: str) -> Versions:
        """Where an install script failed, the same install succeeds without scripts."""
        try:
            return self.installed_versions(self._install({}, "--ignore-scripts"))
        except Failed:
            return {}

    def has_shrinkwrap(self, install: Install) -> bool:
        return (install.folder / "node_modules" / self._name / "npm-shrinkwrap.json").exists()

    def undeclared_imports(self, install: Install) -> list[str]:
        return node_modules.undeclared_imports(install.folder / "node_modules" / self._name)

    @functools.cached_property
    def _packer(self) -> list[str]:
        """The machine's own manager, or else the one that the set-up from `driftgate init` fetches."""
        name = self._manager.name
        if name == "npm":
            return [self._tool(name)]

        log = ""
        for program, *arguments in ([name], self._manager.program.split()):
            tool = self.area.find_tool(program)
            if tool is None:
                continue
            # Yarn 1 refuses a project that asks for a later Yarn, and npx may be unable to fetch one.
            done = self.area.run([tool, *arguments, "--version"], self.area.copy_of(self.area.project.folder), _QUIET)
            is_too_old = self._manager.is_modern_yarn and done.output.startswith("1.")
            if done.status == 0 and not is_too_old:
                return [tool, *arguments]
            log = self.area.shown(done.log)
        raise Blocked("tool", name, log)

    def _tarball_of(self, folder: Path) -> Path:
        output = self.area.new_folder("packed")
        argv = [*self._packer, *self._manager.pack_arguments(output)]
        self.area.require("pack", self.area.run(argv, self.area.copy_of(folder), _QUIET))
        for tarball in output.glob("*.tgz"):
            return tarball
        raise Failed(Fault("pack", f"{self._manager.name} wrote no tarball."))

    def _new_project(self, pins: Versions) -> Path:
        """Without a `package.json` here, npm would install into the first folder above that has one."""
        manifest = {"private": True, "overrides": _overrides(pins)}
        settings = []
        for folder in (self.area.project.workspace, self.area.project.folder):
            settings += _REGISTRY_SETTING.findall(self.area.read(folder / ".npmrc"))
        return self.area.new_folder("install", {PACKAGE_JSON: json.dumps(manifest), ".npmrc": "\n".join(settings)})

    def _install(self, pins: Versions, *options: str) -> Install:
        argv = [self._tool("npm"), "install", "--no-audit", "--no-fund", *options]
        settings = {name.upper(): value for name, value in self.area.source.env.items()}
        if settings.get("NPM_CONFIG_OFFLINE") != "true":
            # From the user's cache, npm would answer with yesterday's versions when the registry is down.
            argv += ["--cache", str(self.area.root / "npm-cache")]
        folder = self._new_project(pins)
        self.area.require("install", self.area.run([*argv, *self._tarballs], folder, _QUIET | _RUN_SCRIPTS))
        self._has_install_scripts = node_modules.has_install_scripts(folder)
        return Install(folder, folder / "node_modules" / ".bin")

    def _command_name(self, command: Command) -> str:
        if not command.is_fetched or command.program != self._name:
            return command.program
        own_name = self._name.rpartition("/")[2]
        return NodePackage(self._name, node_bins(self.area.project.folder)).fetched_command() or own_name

    def _tool(self, name: str) -> str:
        tool = self.area.find_tool(name)
        if tool is None:
            raise Blocked("tool", name)
        return tool


def _overrides(pins: Versions) -> dict[str, str]:
    overrides = {}
    for name, versions in pins.items():
        if len(versions) == 1:
            (overrides[name],) = versions
            continue
        # Each dependent gets the one of the source's versions that its range allows.
        for version in sorted(versions):
            overrides[f"{name}@{version}"] = version
    return overrides
