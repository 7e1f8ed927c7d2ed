"""Making sure that `driftgate check` also works on this machine, and that it sees the source there."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

from driftgate.contract.masking import differing_paths
from driftgate.errors import EvolutionError
from driftgate.init import python
from driftgate.init.manifests import read_text
from driftgate.init.project_files import SOURCE_SUFFIXES, ProjectFiles
from driftgate.init.recipe import Found, Recipe, program_of
from driftgate.init.trial import Progress, in_place
from driftgate.text import say
from driftgate.toolchains.launchers import words_of
from driftgate.toolchains.manifests import project_name, python_scripts

_PACKAGE_SCRIPT = re.compile(r"#!.*\b(python|node)")
_ORIGIN_OF_PROJECT = """
import importlib.metadata, sys
print(importlib.metadata.distribution(sys.argv[1]).read_text("direct_url.json") or "{}")
"""
_VERSION_OF_MODULE = """
import importlib.metadata, sys
name = importlib.metadata.packages_distributions()[sys.argv[1]][0]
distribution = importlib.metadata.distribution(name)
if not distribution.read_text("direct_url.json"):
    print(f"{name}=={distribution.version}")
"""


def tried_here(checkout: ProjectFiles, server: Found, progress: Progress) -> Found:
    """Adds what a start in the user's own folder shows. A server with a setup is brought up to date at each check."""
    recipe = server.recipe
    if recipe.spec.setup or program_of(recipe.spec) in ("uv", "uvx") or not recipe.spec.command:
        return server
    with in_place(checkout, progress) as trial:
        here = trial.look(recipe.spec, is_patient=True, known=server.contract)
    if isinstance(here, EvolutionError):
        return server.with_warning(say("The server starts in a clean copy, but not in your folder. {}", here.message))
    differences = tuple(differing_paths(server.contract, here))
    return replace(server, recipe=replace(recipe, differs_here=differences))


def runs_installed_copy(checkout: ProjectFiles, recipe: Recipe) -> bool:
    """Whether, on this machine, the command starts an installed package and not the project's source."""
    words = words_of(recipe.spec.command)
    if not words or "install" in (recipe.spec.setup or ""):
        return False
    if python.needs_environment(recipe.spec, recipe.folder):
        return _project_is_installed_as_a_copy(recipe)

    program = shutil.which(words[0])
    is_a_launcher = recipe.runs_in_image or any(word.endswith(SOURCE_SUFFIXES) or word == "run" for word in words)
    if program is None or is_a_launcher:
        return False
    script = Path(program).resolve()
    return not script.is_relative_to(checkout.top) and bool(_PACKAGE_SCRIPT.match(read_text(script)))


def installed_requirement(module: str) -> str | None:
    """The release that provides a module on this machine, as in `mcp==2.4.1`."""
    interpreter = shutil.which("python") or shutil.which("python3")
    if interpreter is None:
        return None
    return _ask(interpreter, _VERSION_OF_MODULE, module)


def _project_is_installed_as_a_copy(recipe: Recipe) -> bool:
    """Whether the command's environment has the project, and not as a link to this folder."""
    name = project_name(recipe.folder)
    program = shutil.which(words_of(recipe.spec.command)[0])
    if name is None or program is None or not python.needs_environment(recipe.spec, recipe.folder):
        return False

    is_own_script = program_of(recipe.spec) in python_scripts(recipe.folder)
    if not program_of(recipe.spec).startswith("python"):
        # pipx and uv put a link on the PATH. The script's environment is where that leads.
        program = shutil.which("python", path=os.path.dirname(os.path.realpath(program)))
    origin = program and _ask(program, _ORIGIN_OF_PROJECT, name)
    if not origin:
        return is_own_script
    return not _is_editable_install_of(recipe.folder, json.loads(origin))


def _is_editable_install_of(folder: Path, origin: dict[str, object]) -> bool:
    return origin.get("dir_info") == {"editable": True} and origin.get("url") == folder.as_uri()


def _ask(interpreter: str, script: str, argument: str) -> str | None:
    """What the script prints, or None if it fails. It runs elsewhere, so that it sees only what is installed."""
    command = [interpreter, "-E", "-c", script, argument]
    try:
        done = subprocess.run(command, cwd=Path(interpreter).parent, capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.strip() or None
