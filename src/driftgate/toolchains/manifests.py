"""Reading `pyproject.toml` and `package.json`, in which anything may be missing or of the wrong type."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from driftgate.contract.items import object_at
from driftgate.contract.model import Item
from driftgate.errors import EvolutionError
from driftgate.files.disk import read_file
from driftgate.files.documents import parse_yaml

PYPROJECT = "pyproject.toml"
PACKAGE_JSON = "package.json"
PNPM_WORKSPACE = "pnpm-workspace.yaml"
CARGO_TOML = "Cargo.toml"
GO_MOD = "go.mod"
# What is installed along with a Node package.
NODE_DEPENDENCIES = ("dependencies", "optionalDependencies", "peerDependencies")


def manifest_in(folder: Path, name: str) -> Item:
    return parse_manifest(name, _bytes_in(folder, name))


def text_in(folder: Path, name: str) -> str:
    """Empty if the file is missing or cannot be read."""
    return decoded(_bytes_in(folder, name) or b"")


def decoded(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), "replace")


def _bytes_in(folder: Path, name: str) -> bytes | None:
    path = folder / name
    try:
        # A link to some other file is not followed, as we may be able to read more than the server's user.
        if path.resolve().name != name:
            return None
        return read_file(path)
    except (EvolutionError, OSError, RuntimeError, ValueError):
        return None


def parse_manifest(name: str, data: bytes | None) -> Item:
    """Empty if it is missing or cannot be read. The packer then says what is wrong with it."""
    if data is None:
        return {}
    try:
        if name.endswith(".toml"):
            return tomllib.loads(decoded(data))
        if name.endswith(".json"):
            return object_at(json.loads(data))
        return object_at(parse_yaml(data, name))
    except (ValueError, RecursionError, EvolutionError):
        return {}


def project_name(folder: Path) -> str | None:
    """What the project calls itself, in whichever manifest it has."""
    module = re.search(r"^module\s+(?:\S*?/)??([\w.-]+)(?:/v\d+)?\s*$", text_in(folder, GO_MOD), re.MULTILINE)
    crate = object_at(manifest_in(folder, CARGO_TOML), "package").get("name")
    names = (python_project_name(folder), package_json(folder).get("name"), crate, module and module[1])
    return next((name for name in names if isinstance(name, str)), None)


def python_project_name(folder: Path) -> str | None:
    pyproject = manifest_in(folder, PYPROJECT)
    name = object_at(pyproject, "project").get("name") or object_at(pyproject, "tool", "poetry").get("name")
    return name if isinstance(name, str) else None


def python_scripts(folder: Path) -> list[str]:
    """The commands that installing a Python project provides."""
    pyproject = manifest_in(folder, PYPROJECT)
    return [*object_at(pyproject, "project", "scripts"), *object_at(pyproject, "tool", "poetry", "scripts")]


def node_bins(folder: Path) -> dict[str, str]:
    """The commands that installing a Node package provides, each with its file."""
    return bins_of(package_json(folder))


def bins_of(package: Item) -> dict[str, str]:
    bins = object_at(package, "bin")
    if isinstance(package.get("bin"), str):
        bins = {str(package.get("name", "default")): package["bin"]}
    return {name.rpartition("/")[2]: file for name, file in bins.items() if isinstance(file, str)}


def package_json(folder: Path) -> Item:
    return manifest_in(folder, PACKAGE_JSON)


def strings(value: Any) -> list[str]:
    """A list's strings, or a lone string as a list."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, list):
        return [entry for entry in value if isinstance(entry, str)]
    return []


def requirements(value: Any) -> list[Requirement]:
    """The entries of a list that are valid Python requirements."""
    found = []
    for line in strings(value):
        try:
            found.append(Requirement(line))
        except (InvalidRequirement, RecursionError):
            continue
    return found
