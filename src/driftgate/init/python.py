"""How a Python project's server is started, and how its dependencies are installed."""

import re
import shlex
import shutil
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from driftgate.contract.items import object_at
from driftgate.contract.spec import ServerSpec
from driftgate.init.manifests import likeliest_servers, read_text, speaks_of_mcp
from driftgate.init.project_files import ProjectFiles, joined, relative
from driftgate.init.recipe import Recipe, ShellLine, program_of, with_program
from driftgate.toolchains.launchers import is_interpreter, program_name, words_of
from driftgate.toolchains.manifests import (
    PYPROJECT,
    manifest_in,
    python_scripts,
    strings,
)
from driftgate.toolchains.workspaces import python_workspace

_SERVER_FILES = ("server.py", "mcp_server.py", "main.py", "src/server.py", "src/*/server.py", "*/server.py")
_LAUNCHERS = ("fastmcp", "mcp", "uvicorn")
_SDK_REQUIREMENT = re.compile(r"(fast)?mcp(?![\w.-])", re.IGNORECASE)
_GET_POETRY = "command -v poetry || uv tool install poetry"


def guess_commands(checkout: ProjectFiles, folder: Path) -> list[str]:
    """The likeliest first."""
    commands = likeliest_servers(python_scripts(folder))
    python = _interpreter()

    for file in _matching(checkout, folder, ("src/*/__main__.py", "*/__main__.py")):
        if any(speaks_of_mcp(module) for module in file.parent.glob("*.py")):
            commands.append(f"{python} -m {shlex.quote(file.parent.name)}")

    for file in _matching(checkout, folder, _SERVER_FILES):
        if not speaks_of_mcp(file):
            continue
        path = shlex.quote(relative(file, folder))
        lists_its_own_dependencies = "# /// script" in read_text(file)
        if lists_its_own_dependencies and shutil.which("uv"):
            commands.append(f"uv run --script {path}")
        else:
            commands.append(f"{python} {path}")
    return commands


def is_python(spec: ServerSpec, folder: Path) -> bool:
    return program_of(spec) in ("uv", "uvx", "poetry") or needs_environment(spec, folder)


def needs_environment(spec: ServerSpec, folder: Path) -> bool:
    """Whether the command runs in whichever Python environment is active."""
    program = program_of(spec)
    return is_interpreter(program) or program in _LAUNCHERS or program in python_scripts(folder)


def foreign_module(checkout: ProjectFiles, spec: ServerSpec) -> str | None:
    """The NAME of `python -m NAME`, if that is neither the project's code nor a launcher for it."""
    words = words_of(spec.command)
    if "-m" not in words[:-1] or any(".py" in word or ":" in word for word in words):
        return None
    index = words.index("-m")
    module = words[index + 1].partition(".")[0]
    if not any(is_interpreter(program_name(word)) for word in words[:index]) or module in _LAUNCHERS:
        return None
    for file in checkout.files_in(checkout.top):
        if file.suffix == ".py" and module in file.relative_to(checkout.top).with_suffix("").parts:
            return None
    return module


def through_uv(checkout: ProjectFiles, spec: ServerSpec, folder: Path) -> ServerSpec:
    """In a project that uv manages, `uv run` gives the locked versions, and the source of its siblings."""
    is_bare = words_of(spec.command)[0] == program_of(spec)
    if not is_bare or not needs_environment(spec, folder) or not shutil.which("uv"):
        return spec

    words = ["uv", "run"]
    if _uv_lock(checkout, folder):
        words.append("--locked")
    elif not object_at(manifest_in(folder, PYPROJECT), "tool", "uv", "sources"):
        return spec
    start = joined(checkout.root, spec.cwd)
    if not start.is_relative_to(folder):
        words += ["--project", relative(folder, start)]
    if extra := _server_extra(folder):
        words += ["--extra", extra]
    return with_program(spec, shlex.join([*words, program_of(spec)]))


def recipe_for(checkout: ProjectFiles, spec: ServerSpec, folder: Path) -> Recipe:
    recipe = Recipe(spec, folder)
    program = program_of(spec)
    if program == "uvx":
        return recipe
    if program == "uv":
        return replace(recipe, install=_uv_install(checkout, spec, folder))

    has_poetry_lock = checkout.has(folder / "poetry.lock")
    arguments = "install"
    if extra := _server_extra(folder):
        arguments += f" --extras {shlex.quote(extra)}"
    if program == "poetry" or (has_poetry_lock and shutil.which("poetry")):
        return replace(recipe, tools=(_GET_POETRY,), install=(ShellLine(folder, f"poetry {arguments}"),))
    if has_poetry_lock and shutil.which("uvx"):
        return replace(recipe, install=(ShellLine(folder, f"uvx poetry {arguments}"),))

    recipe = replace(recipe, install=_pip_install(checkout, spec, folder))
    if has_poetry_lock:
        return recipe.with_warning("Poetry is not installed, so the set-up uses pip, which ignores poetry.lock.")
    if _uv_lock(checkout, folder):
        return recipe.with_warning("The command does not start with `uv run`, so the set-up ignores uv.lock.")
    return recipe


def _interpreter() -> str:
    if shutil.which("python"):
        return "python"
    return "python3"


def _matching(checkout: ProjectFiles, folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    """The project's own files, and none of a project inside it."""
    found = []
    for pattern in patterns:
        for file in sorted(folder.glob(pattern)):
            is_nested = file.parent != folder and checkout.has(file.parent / "pyproject.toml")
            if checkout.has(file) and not is_nested and file.parent.name not in ("test", "tests", "examples"):
                found.append(file)
    return list(dict.fromkeys(found))


def _uv_lock(checkout: ProjectFiles, folder: Path) -> bool:
    """Whether a lock file covers the project: its own, or that of a workspace which lists it."""
    return checkout.has(folder / "uv.lock") or checkout.has(python_workspace(folder).root / "uv.lock")


def _uv_install(checkout: ProjectFiles, spec: ServerSpec, folder: Path) -> tuple[ShellLine, ...]:
    """`uv run` would install too, but within the server's time to start."""
    words = words_of(spec.command)
    if not checkout.has(folder / "pyproject.toml") or "--script" in words or "--no-project" in words:
        return ()
    # Without `--inexact`, uv would remove whatever else the user has installed in the project's environment.
    sync = ["uv", "sync", "--inexact"]
    if _uv_lock(checkout, folder):
        sync.insert(2, "--frozen" if "--frozen" in words else "--locked")
    for option, value in pairwise(words):
        if option == "--extra":
            sync += [option, value]
    return (ShellLine(folder, shlex.join(sync)),)


def _pip_install(checkout: ProjectFiles, spec: ServerSpec, folder: Path) -> tuple[ShellLine, ...]:
    pyproject = manifest_in(folder, PYPROJECT)
    is_package = "build-system" in pyproject or bool(python_scripts(folder)) or checkout.has(folder / "setup.py")
    # Editable, so that the server is the source and not a copy of it.
    itself = "-e ."
    if extra := _server_extra(folder):
        itself = "-e " + shlex.quote(f".[{extra}]")

    if checkout.has(folder / "requirements.txt"):
        runs_in_place = is_interpreter(program_of(spec)) and not (folder / "src").is_dir()
        if is_package and not runs_in_place:
            return (ShellLine(folder, f"pip install -r requirements.txt {itself}"),)
        return (ShellLine(folder, "pip install -r requirements.txt"),)
    if is_package:
        return (ShellLine(folder, f"pip install {itself}"),)
    if not object_at(pyproject, "project").get("dependencies"):
        return ()

    # pip cannot install the dependencies of a project that is no package.
    dependencies = ShellLine(folder, "uv pip install -r pyproject.toml")
    if shutil.which("uv"):
        return (dependencies,)
    return (ShellLine(folder, "pip install uv"), dependencies)


def _server_extra(folder: Path) -> str | None:
    """The extra that brings the MCP SDK, in a library whose server is optional."""
    project = object_at(manifest_in(folder, PYPROJECT), "project")
    if _has_sdk(project.get("dependencies")):
        return None
    extras = object_at(project, "optional-dependencies")
    with_sdk = [name for name, requirements in extras.items() if _has_sdk(requirements)]
    return next(iter(likeliest_servers(with_sdk)), None)


def _has_sdk(requirements: object) -> bool:
    return any(_SDK_REQUIREMENT.match(requirement) for requirement in strings(requirements))
