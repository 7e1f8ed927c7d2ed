"""Finding the servers of a project or a monorepo, from its files. Nothing is run here."""

import re
from dataclasses import replace
from pathlib import Path

from driftgate.config.published import published_copy
from driftgate.contract.items import object_at
from driftgate.contract.spec import ServerSpec
from driftgate.init import compiled, node, python
from driftgate.init.clients import client_entries
from driftgate.init.manifests import MANIFESTS, read_text, server_name
from driftgate.init.manual import read_manual
from driftgate.init.planning import plan, project_folder
from driftgate.init.project_files import SOURCE_SUFFIXES, ProjectFiles, joined, relative
from driftgate.init.recipe import Recipe, as_command, program_of
from driftgate.toolchains.launchers import words_of
from driftgate.toolchains.manifests import PYPROJECT, manifest_in, node_bins, package_json, project_name, python_scripts
from driftgate.toolchains.workspaces import node_build_needs, node_workspace

_NOT_THE_PRODUCT = re.compile(r"\..*|_*(examples?|samples?|tests?|e2e|fixtures?|templates?|docs?|vendor|dist|build)_*")
_USES_MCP = re.compile(
    r"""modelcontextprotocol|fastmcp|jsonrpc|(from|import) ["']?mcp|mcp_?server|mcp-go|\brmcp\b|mcp_sdk""",
    re.IGNORECASE,
)
_SERVES_MCP = re.compile(r"StdioServerTransport|stdio_server|(FastMCP|M(CP|cp)Server)\(")
# These run whatever project is in their folder.
_RUNS_THE_FOLDER = re.compile(r"(go|cargo|dotnet) run|(npm|pnpm|yarn|bun)( --?\S+)* (run|start)|\./(gradlew|mvnw)")


def guess_recipes(checkout: ProjectFiles) -> dict[Path, list[Recipe]]:
    """For each folder that may hold a server, the ways to start it, the likeliest first."""
    entries = client_entries(checkout.root)
    specs = [entry for entry in entries if _is_own_source(checkout, entry)]
    for folder in _project_folders(checkout):
        specs += _like_published(checkout, folder, entries)
        specs += _from_files(checkout, folder)

    guesses: dict[Path, list[Recipe]] = {checkout.root: []}
    for spec in specs:
        recipe = plan(checkout, spec)
        folder = recipe.folder
        if not folder.is_relative_to(checkout.root):
            folder = checkout.root
        recipes = guesses.setdefault(folder, [])
        if not any(_start_alike(recipe.spec, other.spec) for other in recipes):
            recipes.append(recipe)
    return guesses


def is_workspace(checkout: ProjectFiles, folder: Path) -> bool:
    has_python_members = bool(object_at(manifest_in(folder, PYPROJECT), "tool", "uv", "workspace"))
    return has_python_members or any(folder in member.parents for member in node_workspace(folder).members)


def root_is_a_server(checkout: ProjectFiles) -> bool:
    """Whether the project's own code serves MCP. A server in a folder below it is then not the one to guard."""
    is_one_project = not is_workspace(checkout, checkout.root)
    return is_one_project and _has_code(_SERVES_MCP, checkout, checkout.root, leaving_out=_inner_projects(checkout))


def _start_alike(one: ServerSpec, other: ServerSpec) -> bool:
    return replace(one, name=other.name) == other


def _inner_projects(checkout: ProjectFiles) -> list[Path]:
    inner = []
    for file in checkout.files_in(checkout.root):
        path = file.parent.relative_to(checkout.root)
        is_product = not any(_NOT_THE_PRODUCT.fullmatch(part) for part in path.parts)
        if file.name in MANIFESTS and path.parts and is_product and file.parent not in inner:
            inner.append(file.parent)
    return inner


def _project_folders(checkout: ProjectFiles) -> list[Path]:
    inner = _inner_projects(checkout)
    depended_on = set()
    for folder in inner:
        depended_on.update(node_build_needs(folder))

    folders = []
    # The scripts at the root of a workspace tend to serve its members.
    if not is_workspace(checkout, checkout.root) or _has_code(_USES_MCP, checkout, checkout.root, leaving_out=inner):
        folders.append(checkout.root)
    for folder in inner:
        is_library = project_name(folder) in depended_on and not node_bins(folder)
        if not is_library and _has_code(_USES_MCP, checkout, folder, leaving_out=[]):
            folders.append(folder)
    return folders


def _has_code(sign: re.Pattern[str], checkout: ProjectFiles, folder: Path, leaving_out: list[Path]) -> bool:
    for file in checkout.files_in(folder):
        if file.suffix not in SOURCE_SUFFIXES or any(file.is_relative_to(other) for other in leaving_out):
            continue
        if sign.search(read_text(file)):
            return True
    return False


def _from_files(checkout: ProjectFiles, folder: Path) -> list[ServerSpec]:
    # A Go or Rust project often has a manifest for npm or PyPI too, which only wraps its published binary.
    commands = [
        command for toolchain in (compiled, python, node) for command in toolchain.guess_commands(checkout, folder)
    ]
    # Without its sub-command, a program with several uses might do something else, such as write a file.
    if commands and (modes := read_manual(checkout, folder).modes):
        separator = ["--"] if commands[0].startswith(("npm", "cargo")) else []
        commands.insert(0, f"{commands[0]} {as_command([*separator, *modes[0]])}")
    return [_spec_in(checkout, folder, command) for command in commands]


def _spec_in(checkout: ProjectFiles, folder: Path, command: str) -> ServerSpec:
    name = project_name(folder)
    if folder == checkout.root:
        return ServerSpec(server_name(name), command)
    return ServerSpec(server_name(name or folder.name), command, cwd=relative(folder, checkout.root))


def _like_published(checkout: ProjectFiles, folder: Path, entries: list[ServerSpec]) -> list[ServerSpec]:
    """An entry that runs this project's published copy still shows the arguments and variables that it needs."""
    programs = [*python_scripts(folder), *node_bins(folder)]
    own_names = {*programs, package_json(folder).get("name")}
    specs = []
    for entry in entries:
        if not programs or not published_copy(entry):
            continue
        words = [re.sub(r"(?<=.)(@[\w.^~-]+|==.*)$", "", word) for word in words_of(entry.command)]
        places = [index for index, word in enumerate(words) if word in own_names]
        if not places:
            continue
        program = words[places[-1]]
        if program not in programs:
            program = programs[0]
        arguments = words_of(entry.command)[places[-1] + 1 :]
        spec = _spec_in(checkout, folder, as_command([program, *arguments]))
        specs.append(replace(spec, env=entry.env))
    return specs


def _is_own_source(checkout: ProjectFiles, entry: ServerSpec) -> bool:
    if published_copy(entry):
        return False
    words = words_of(entry.command)
    if not words:
        return False
    start = joined(checkout.root, entry.cwd)
    folder = project_folder(checkout, entry)
    if _RUNS_THE_FOLDER.match(" ".join(words)) and start.is_relative_to(checkout.root):
        return True
    if checkout.has(joined(start, words[0])) or program_of(entry) in node_bins(folder):
        return True

    for previous, word in zip(["", *words], words, strict=False):
        if word in python_scripts(folder):
            return True
        if previous == "-m" and _is_own_module(folder, word):
            return True
        if _is_own_code(checkout, joined(start, word)):
            return True
    return False


def _is_own_module(folder: Path, module: str) -> bool:
    name = module.partition(".")[0]
    return any((folder / path).exists() for path in (name, f"{name}.py", f"src/{name}"))


def _is_own_code(checkout: ProjectFiles, file: Path) -> bool:
    """The file need not exist: a build may make it."""
    is_installed = not {"node_modules", "site-packages"}.isdisjoint(file.parts)
    return file.suffix in SOURCE_SUFFIXES and file.is_relative_to(checkout.root) and not is_installed
