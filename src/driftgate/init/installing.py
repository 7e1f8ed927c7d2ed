"""Putting a server's install into the config, so that a laptop, CI and the base server all run the same dependencies.

An install runs again only when a file that declares or locks the dependencies is newer than the last one.
"""

import shlex
import sys
from dataclasses import replace
from pathlib import Path

from driftgate.init import python
from driftgate.init.project_files import ProjectFiles, joined, relative
from driftgate.init.recipe import Recipe, as_command, program_of, script_lines, with_program
from driftgate.toolchains.launchers import is_interpreter, words_of
from driftgate.toolchains.manifests import PACKAGE_JSON
from driftgate.toolchains.node_managers import manager_of
from driftgate.toolchains.pythons import environment_command
from driftgate.toolchains.workspaces import node_workspace

# Packers and linters skip any folder that is named .venv.
OWN_ENVIRONMENT = ".driftgate/.venv"

_PYTHON_DECLARATIONS = ("pyproject.toml", "poetry.lock", "setup.py", "setup.cfg", "requirements*.txt")


def self_installing(checkout: ProjectFiles, recipe: Recipe) -> Recipe:
    """The recipe as the config spells it. On Windows, whose shell is another, the install stays in the workflow."""
    if recipe.keeps_settings or not recipe.install or sys.platform == "win32":
        return recipe
    start = joined(checkout.root, recipe.spec.cwd)
    spec = recipe.spec
    if recipe.install[0].command.startswith(("npm", "npx")):
        lines = _node_lines(checkout, recipe, start)
    elif program_of(spec) == "uv":
        lines = script_lines(recipe.install, start)
    elif can_have_own_environment(recipe):
        lines = _python_lines(checkout, recipe, start)
        spec = _in_own_environment(recipe).spec
    else:
        return recipe
    setup = "\n".join(filter(None, [*lines, spec.setup]))
    return replace(recipe, spec=replace(spec, setup=setup), install=())


def can_have_own_environment(recipe: Recipe) -> bool:
    if not recipe.install or sys.platform == "win32":
        return False
    return python.needs_environment(recipe.spec, recipe.folder) or _is_poetry_run(recipe)


def _node_lines(checkout: ProjectFiles, recipe: Recipe, start: Path) -> list[str]:
    """The user's own install counts too, since the file that is tested is the manager's record of it."""
    workspace = node_workspace(recipe.folder).root
    manager = manager_of(workspace, checkout.has)
    lines = script_lines(recipe.install, start)
    if manager.install_record is None:
        return lines
    sources = [workspace / manager.lock_file] if manager.lock_file else [workspace / PACKAGE_JSON]
    if not manager.lock_file and workspace != recipe.folder:
        sources.append(recipe.folder / PACKAGE_JSON)
    is_current = _is_newer(workspace / manager.install_record, sources, start)
    return [f"{is_current} || {line}" for line in lines]


def _python_lines(checkout: ProjectFiles, recipe: Recipe, start: Path) -> list[str]:
    """The environment is driftgate's, so that the user's own is never changed."""
    stamp = start / OWN_ENVIRONMENT / "installed"
    sources = [file for name in _PYTHON_DECLARATIONS for file in sorted(recipe.folder.glob(name)) if checkout.has(file)]
    install = [
        environment_command(recipe.folder, OWN_ENVIRONMENT),
        f"echo '*' > {OWN_ENVIRONMENT}/.gitignore",
        f". {OWN_ENVIRONMENT}/bin/activate",
        *script_lines(recipe.install, start),
        f"touch {relative(stamp, start)}",
    ]
    return [f"{_is_newer(stamp, sources, start)} || {{", *(f"  {line}" for line in install), "}"]


def _is_newer(record: Path, sources: list[Path], start: Path) -> str:
    def spelled(path: Path) -> str:
        return shlex.quote(relative(path, start))

    if not sources:
        return f"test -e {spelled(record)}"
    names = " ".join(map(spelled, sources))
    newest = names if len(sources) == 1 else f'"$(ls -t {names} | head -1)"'
    return f"test {spelled(record)} -nt {newest}"


def _in_own_environment(recipe: Recipe) -> Recipe:
    spec = recipe.spec
    if _is_poetry_run(recipe):
        spec = replace(spec, command=as_command(words_of(spec.command)[2:]))
    program = "python" if is_interpreter(program_of(spec)) else program_of(spec)
    return replace(recipe, spec=with_program(spec, f"{OWN_ENVIRONMENT}/bin/{program}"))


def _is_poetry_run(recipe: Recipe) -> bool:
    return words_of(recipe.spec.command)[:2] == ["poetry", "run"]
