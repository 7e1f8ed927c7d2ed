"""Which Python a project allows, and how to make an environment of it on this machine and in CI."""

import os
import re
import shlex
import shutil
import subprocess
from functools import cache
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from driftgate.contract.items import object_at
from driftgate.toolchains.manifests import PYPROJECT, manifest_in

_IMAGES_PYTHON = "3.13"
# The best supported first.
_VERSIONS = (_IMAGES_PYTHON, "3.12", "3.11", "3.14", "3.10", "3.15", "3.9")
_PRINT_VERSION = "import sys; print('%d.%d' % sys.version_info[:2])"


def environment_command(project: Path, environment: str) -> str:
    """A line of shell that makes a new environment with pip, of a Python that the project allows."""
    allowed = allowed_versions(project)
    folder = shlex.quote(environment)
    default = _version_of("python3", os.environ.get("PATH", ""))
    if not allowed or {default, _IMAGES_PYTHON} <= {*allowed}:
        return f"python3 -m venv --clear {folder}"

    here = [(version, command) for version in allowed if (command := _command_for(version))]
    version, command = here[0] if here else (allowed[0], f"python{allowed[0]}")
    # Where that version is missing, as it may be in CI, uv fetches it.
    return f"{command} -m venv --clear {folder} || uv venv --clear --seed --python {version} {folder}"


def allowed_versions(project: Path) -> list[str]:
    """By `requires-python`, or Poetry's spelling of it. Empty if the project does not say."""
    manifest = manifest_in(project, PYPROJECT)
    wanted = object_at(manifest, "project").get("requires-python")
    wanted = wanted or object_at(manifest, "tool", "poetry", "dependencies").get("python")
    if not isinstance(wanted, str):
        return []
    wanted = re.sub(r"^~(?!=)(3\.\d+).*", r"==\1.*", wanted.replace("^", ">="))
    try:
        specifiers = SpecifierSet(re.sub(r"^(3\.\d+)(\.\*)?$", r"==\1.*", wanted))
    except InvalidSpecifier:
        return []
    return [version for version in _VERSIONS if any(f"{version}.{patch}" in specifiers for patch in range(30))]


def _command_for(version: str) -> str | None:
    """How this machine runs that version, if it has it."""
    program = f"python{version}"
    path = os.environ.get("PATH", "")
    if _version_of(program, path) == version:
        return program
    # pyenv has a program for each version that it holds, which runs only once that version is selected.
    if _version_of(program, path, selected=version) == version:
        return f"PYENV_VERSION={version} {program}"
    return None


@cache
def _version_of(program: str, path: str, selected: str | None = None) -> str | None:
    found = shutil.which(program, path=path)
    if found is None:
        return None
    environ = os.environ | ({"PYENV_VERSION": selected} if selected else {})
    try:
        done = subprocess.run([found, "-I", "-c", _PRINT_VERSION], env=environ, capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode(errors="replace").strip() or None
