"""How a Node project's server is started, installed and built."""

import shlex
from dataclasses import replace
from pathlib import Path

from driftgate.config.published import published_copy
from driftgate.contract.items import object_at
from driftgate.contract.spec import ServerSpec
from driftgate.init.manifests import likeliest_servers, read_text, speaks_of_mcp
from driftgate.init.project_files import ProjectFiles, joined, relative
from driftgate.init.recipe import Recipe, ShellLine, program_of, script_lines, with_program
from driftgate.toolchains.launchers import words_of
from driftgate.toolchains.manifests import node_bins, package_json
from driftgate.toolchains.node_managers import Manager, manager_of
from driftgate.toolchains.workspaces import node_build_needs, node_build_order, node_workspace

_PROGRAMS = ("node", "npm", "npx", "pnpm", "yarn", "bun", "bunx", "tsx", "ts-node")
_SERVER_FILES = ("server.js", "server.mjs", "index.js", "index.mjs", "src/server.js", "src/index.js")
_TYPESCRIPT_FILES = ("server.ts", "index.ts", "src/server.ts", "src/index.ts")
_BUILD_SCRIPTS = ("build", "compile")
# For a command that names a manager itself. corepack brings pnpm and yarn.
_GET_MANAGER = {
    "pnpm": "command -v pnpm || npm install --global corepack",
    "yarn": "command -v yarn || npm install --global corepack",
    "bun": "command -v bun || npm install --global --allow-scripts=bun bun",
    "bunx": "command -v bun || npm install --global --allow-scripts=bun bun",
}


def guess_commands(checkout: ProjectFiles, folder: Path) -> list[str]:
    """The likeliest first."""
    package = package_json(folder)
    manager = _manager_of(checkout, folder)
    commands = likeliest_servers(node_bins(folder))

    if isinstance(package.get("main"), str):
        commands.append(_command_for(package["main"], folder, manager))

    start = object_at(package, "scripts").get("start")
    if isinstance(start, str) and not published_copy(ServerSpec("start", start)):
        commands.append(_start_script(manager))

    for name in (*_SERVER_FILES, *_TYPESCRIPT_FILES):
        if checkout.has(folder / name) and speaks_of_mcp(folder / name):
            commands.append(_command_for(name, folder, manager))
    return commands


def is_node(spec: ServerSpec, folder: Path) -> bool:
    return program_of(spec) in _PROGRAMS or program_of(spec) in node_bins(folder)


def from_source(checkout: ProjectFiles, spec: ServerSpec, folder: Path) -> ServerSpec:
    """The command as it must be spelled in a checkout, where nothing is installed globally."""
    program = program_of(spec)
    manager = _manager_of(checkout, folder)
    if program in node_bins(folder):
        start = joined(checkout.root, spec.cwd)
        file = relative(joined(folder, node_bins(folder)[program]), start)
        spec = with_program(spec, _command_for(file, start, manager))
    elif program in ("tsx", "ts-node"):
        spec = with_program(spec, f"npx {program}")

    if manager.has_plug_and_play and program_of(spec) == "node":
        return with_program(spec, f"{manager.program} node")
    return spec


def recipe_for(checkout: ProjectFiles, spec: ServerSpec, folder: Path) -> Recipe:
    workspace = node_workspace(folder).root
    manager = _manager_of(checkout, workspace)
    recipe = Recipe(spec, folder)
    if program_of(spec) in _GET_MANAGER:
        recipe = replace(recipe, tools=(_GET_MANAGER[program_of(spec)],))
    if node_build_needs(folder) or node_build_needs(workspace) or manager.name == "yarn":
        recipe = replace(recipe, install=(ShellLine(workspace, manager.install),))

    # The build is in the config, so that a local check never sees a stale one.
    start = joined(checkout.root, spec.cwd)
    build = script_lines(_build_steps(checkout, spec, folder, manager), start)
    return replace(recipe, spec=replace(spec, setup="\n".join(build) or None))


def _manager_of(checkout: ProjectFiles, folder: Path) -> Manager:
    return manager_of(node_workspace(folder).root, checkout.has)


def _command_for(file: str, folder: Path, manager: Manager) -> str:
    path = shlex.quote(file.removeprefix("./"))
    is_typescript = file.endswith((".ts", ".mts", ".tsx"))
    asks_for_bun = read_text(folder / file).startswith("#!/usr/bin/env bun")
    if manager.name == "bun" and (is_typescript or asks_for_bun):
        return f"{manager.program} {path}"
    if is_typescript and manager.has_plug_and_play:
        return f"{manager.program} tsx {path}"
    if is_typescript:
        return f"npx --yes tsx {path}"
    return f"node {path}"


def _start_script(manager: Manager) -> str:
    """Quietly, because stdout is the protocol's."""
    if manager.name == "npm":
        return "npm start --silent"
    if manager.is_modern_yarn:
        return f"{manager.program} start"
    return f"{manager.program} --silent start"


def _build_steps(checkout: ProjectFiles, spec: ServerSpec, folder: Path, manager: Manager) -> list[ShellLine]:
    projects = node_build_order(folder)
    runs_typescript = any(word.endswith((".ts", ".mts")) for word in words_of(spec.command))
    if runs_typescript:
        projects.remove(folder)

    steps = []
    for project in projects:
        if script := _build_script(project):
            steps.append(ShellLine(project, f"{manager.program} run {script}"))
    if runs_typescript or _build_script(folder):
        return steps

    # Some workspaces build all their packages from the root.
    workspace = node_workspace(folder).root
    if script := _build_script(workspace):
        return [ShellLine(workspace, f"{manager.program} run {script}")]
    return steps


def _build_script(folder: Path) -> str | None:
    scripts = object_at(package_json(folder), "scripts")
    for name in _BUILD_SCRIPTS:
        if name in scripts:
            return name
    # These also serve to install git hooks, which is no build.
    for name in ("prepare", "prepack", "prepublishOnly"):
        if any(compiler in str(scripts.get(name)) for compiler in ("tsc", "tsup", "build", "rollup", "webpack")):
            return name
    return None
