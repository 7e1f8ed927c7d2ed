"""Taking the checkout and the source's environment out of what a package gets when it is installed or started."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

# Each of these leads to the source's code, or pins versions that users do not get.
_SOURCE_VARIABLES = (
    *("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "NODE_PATH", "PWD", "INIT_CWD"),
    *("UV_PROJECT", "UV_PROJECT_ENVIRONMENT", "UV_PYTHON", "UV_SYSTEM_PYTHON"),
    *("UV_CONSTRAINT", "UV_OVERRIDE", "UV_EXCLUDE_NEWER", "PIP_CONSTRAINT"),
)


def tools_environment(env: Mapping[str, str], folder: Path) -> dict[str, str]:
    """For packers and installers, which run somewhere else than the `folder` that their settings start from."""
    variables = _without_source_variables(env)
    for name, value in variables.items():
        names_a_place = name.upper().endswith(("_FIND_LINKS", "_CONFIG_FILE", "_USERCONFIG", "_INDEX", "_INDEX_URL"))
        if names_a_place:
            variables[name] = _with_whole_paths(value, folder)
    return variables


def with_copy_in_place(env: Mapping[str, str], checkout: Path, copy: Path) -> dict[str, str]:
    """A build that follows a variable into the checkout arrives in the copy. The copy has no Python environments."""
    in_checkout = re.compile(rf"(?<![\w./-]){re.escape(str(checkout))}(?![\w.-])[^\s,{os.pathsep}]*")

    def moved(path: re.Match[str]) -> str:
        copied = copy / os.path.relpath(path[0], checkout)
        return path[0] if os.path.exists(path[0]) and not os.path.exists(copied) else os.path.normpath(copied)

    return {name: in_checkout.sub(moved, value) for name, value in env.items()}


def _with_whole_paths(places: str, folder: Path) -> str:
    """pip puts spaces between several places, and uv commas."""

    def whole(place: re.Match[str]) -> str:
        if os.path.exists(folder / place[0]):
            return str(folder / place[0])
        return place[0]

    if places and os.path.exists(folder / places):
        return str(folder / places)
    return re.sub(r"[^\s,]+", whole, places)


def _without_source_variables(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name.upper() not in _SOURCE_VARIABLES}


def users_environment(env: Mapping[str, str], checkout: Path, commands: Path) -> dict[str, str]:
    """`commands` is the folder of the installed commands."""
    folders = [str(commands)]
    for folder in search_path(env).split(os.pathsep):
        if not _belongs_to_source(Path(folder), checkout, env.get("VIRTUAL_ENV")):
            folders.append(folder)
    return _without_source_variables(env) | {"PATH": os.pathsep.join(folders)}


def search_path(env: Mapping[str, str]) -> str:
    return env.get("PATH", os.defpath)


def anchored(value: str, folder: Path) -> str:
    """A value that names a file from the server's `cwd`, in a form that still names it from somewhere else."""
    option, equals, path = value.rpartition("=")
    if os.path.isabs(path) or (equals and not option.startswith("-")):
        return value
    if _names_a_file(path, folder):
        return f"{option}{equals}{os.path.normpath(folder / path)}"
    return value


def anchored_values(value: Any, folder: Path) -> Any:
    """The same for each string in a JSON value."""
    if isinstance(value, str):
        return anchored(value, folder)
    if isinstance(value, list):
        return [anchored_values(entry, folder) for entry in value]
    if isinstance(value, dict):
        return {key: anchored_values(entry, folder) for key, entry in value.items()}
    return value


def named_by_words(values: Iterable[str], folder: Path) -> list[Path]:
    """What the bare words among these may name. Such a word cannot be rewritten, since it may as well be no path."""
    named = set()
    for value in values:
        word = value.rpartition("=")[2]
        is_code = os.path.exists(folder / word / "__init__.py")
        if re.fullmatch(r"[\w-]+", word) and os.path.exists(folder / word) and not is_code:
            named.add(folder / word)
    return sorted(named)


def _names_a_file(path: str, folder: Path) -> bool:
    parent, name = os.path.split(path)
    if os.path.exists(folder / path):
        return bool(parent) or "." in name
    # The server may be about to create it.
    return bool(parent) and "." in name and os.path.isdir(folder / parent)


def _belongs_to_source(folder: Path, checkout: Path, virtual_env: str | None) -> bool:
    if not folder.is_absolute() or Path(os.path.realpath(folder)).is_relative_to(checkout):
        return True
    if virtual_env and folder.is_relative_to(virtual_env):
        return True
    return os.path.exists(folder.parent / "pyvenv.cfg") or folder.parts[-2:] == ("node_modules", ".bin")
