"""Which Python the source server runs on, and which versions an environment holds."""

import json
import os
import re
import shutil
from pathlib import Path

from packaging.utils import canonicalize_name

from driftgate.contract.items import object_at
from driftgate.launch.commands import Finished
from driftgate.observe.package.build_area import BuildArea
from driftgate.observe.package.ecosystem import Versions
from driftgate.toolchains.launchers import is_interpreter

COMMANDS_FOLDER = "Scripts" if os.name == "nt" else "bin"

_MANAGERS = ("poetry", "pdm", "hatch", "pipenv", "pixi", "rye")
_ANSWER = re.compile(r"^driftgate:(.*)", re.MULTILINE)
_VERSION = re.compile(r"\d[\w.!+]*")
# Both run on the project's Python, which may be older than ours.
PRINT_INTERPRETER = """
import json, sys
print("driftgate:" + json.dumps({"path": getattr(sys, "_base_executable", sys.executable)}))
"""
PRINT_VERSIONS = """
import importlib.metadata, json
versions = {}
for found in importlib.metadata.distributions():
    # A release's file is that release, wherever it was taken from. A folder or a repository is not.
    origin = json.loads(found.read_text("direct_url.json") or "{}")
    if not origin or "archive_info" in origin:
        versions.setdefault(str(found.metadata["Name"]), found.version)
print("driftgate:" + json.dumps(versions))
"""


def source_python(area: BuildArea) -> list[str] | None:
    """The command for the source server's Python. `None` if there is none, or `uv run` has yet to make it."""
    launch = area.source
    program, *arguments = launch.argv or ("",)
    name = Path(program).name.removesuffix(".exe")
    if name in _MANAGERS and "run" in arguments:
        return [program, "run", "python"]
    if is_interpreter(name):
        return [program]

    project_environment = area.project.workspace / launch.env.get("UV_PROJECT_ENVIRONMENT", ".venv")
    if name == "uv" and "--active" not in arguments and "--no-project" not in arguments:
        return _python_in(project_environment)
    if found := _python_of_program(program, area):
        return found
    # A wrapper, such as a shell script, does not say which environment it uses. These are the usual ones.
    environments = [project_environment, area.project.folder / "venv"]
    if active := launch.env.get("VIRTUAL_ENV"):
        environments.append(Path(active))
    if "--active" in arguments:
        environments.reverse()
    for environment in environments:
        if found := _python_in(environment):
            return found
    if on_path := area.find_tool("python3") or area.find_tool("python"):
        return [on_path]
    return None


def answer_of(done: Finished) -> dict[str, str]:
    """What one of the two scripts printed, among whatever else a manager had to say."""
    match = _ANSWER.search(done.output)
    if done.status != 0 or match is None:
        return {}
    try:
        answer = object_at(json.loads(match[1]))
    except (ValueError, RecursionError):
        return {}
    return {key: value for key, value in answer.items() if isinstance(value, str)}


def versions_in(done: Finished) -> Versions:
    versions: dict[str, frozenset[str]] = {}
    for name, version in answer_of(done).items():
        if _VERSION.fullmatch(version):
            versions[canonicalize_name(name)] = frozenset([version])
    return versions


def _python_of_program(program: str, area: BuildArea) -> list[str] | None:
    # uv's own folder says nothing about the environment that it runs things in.
    if program in ("", "uv", "uvx"):
        return None
    script = area.source.cwd / program
    if not os.path.dirname(program):
        script = Path(area.find_tool(program) or script)
    return _python_in(script.parent.parent) or _python_of_script(script, area)


def _python_in(environment: Path) -> list[str] | None:
    python = shutil.which("python", path=environment / COMMANDS_FOLDER)
    if python and (environment / "pyvenv.cfg").exists():
        return [python]
    return None


def _python_of_script(script: Path, area: BuildArea) -> list[str] | None:
    first_line = area.read(script).partition("\n")[0]
    words = first_line.removeprefix("#!").split()
    if first_line.startswith("#!") and words and is_interpreter(Path(words[-1]).name):
        return words
    return None
