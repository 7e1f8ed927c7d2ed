"""From a server's command to its recipe: the project that it belongs to, and how that is set up."""

import re
from dataclasses import replace
from pathlib import Path

from driftgate.config.published import published_copy
from driftgate.contract.items import object_at
from driftgate.contract.spec import ServerSpec
from driftgate.init import compiled, node, python
from driftgate.init.manifests import MANIFESTS, likeliest_servers
from driftgate.init.project_files import SOURCE_SUFFIXES, ProjectFiles, joined
from driftgate.init.recipe import Recipe, as_command, program_of, with_program
from driftgate.toolchains.launchers import words_of
from driftgate.toolchains.manifests import (
    PYPROJECT,
    manifest_in,
    node_bins,
    package_json,
    project_name,
    python_scripts,
    strings,
)

_FOLDER_OPTIONS = ("--directory", "--project", "--prefix", "--cwd", "--dir", "-C", "--workspace", "-w")
_MEMBER_OPTIONS = ("--package", "--filter", "--workspace", "-w", "workspace")
_IN_A_LOCAL_ENVIRONMENT = re.compile(r"(\./)?\.?v?env/(bin|Scripts)/[^/]+")
_INSTALLS = re.compile(r"\b(install|ci|sync)\b")


def plan(checkout: ProjectFiles, spec: ServerSpec) -> Recipe:
    """The recipe of a new server. Its command is respelled where that makes it run the source in any checkout."""
    if not spec.command or published_copy(spec):
        return _as_it_is(checkout, spec)

    folder = project_folder(checkout, spec)
    if recipe := compiled.built_first(checkout, spec, folder):
        return recipe
    if _IN_A_LOCAL_ENVIRONMENT.fullmatch(words_of(spec.command)[0]):
        spec = with_program(spec, program_of(spec))
    package = _package_command(spec, folder)

    if python.is_python(spec, folder):
        spec = python.through_uv(checkout, spec, folder)
    elif node.is_node(spec, folder):
        spec = node.from_source(checkout, spec, folder)
    return replace(_recipe_for(checkout, spec, folder), package=package)


def plan_configured(checkout: ProjectFiles, spec: ServerSpec) -> Recipe:
    """The recipe of a server that the config already has. Only what goes into the workflow is worked out."""
    if not spec.command or published_copy(spec):
        return replace(_as_it_is(checkout, spec), keeps_settings=True)

    recipe = replace(_recipe_for(checkout, spec, project_folder(checkout, spec)), keeps_settings=True)
    if _INSTALLS.search(spec.setup or ""):
        return replace(recipe, spec=spec, install=())
    return replace(recipe, spec=spec)


def project_folder(checkout: ProjectFiles, spec: ServerSpec) -> Path:
    """The nearest folder with a manifest, at or above the code that the command names."""
    for folder in checkout.upwards(_place_of_code(checkout, spec)):
        if any(checkout.has(folder / name) for name in MANIFESTS):
            return folder
    return checkout.root


def _place_of_code(checkout: ProjectFiles, spec: ServerSpec) -> Path:
    place = joined(checkout.root, spec.cwd)
    words = []
    for word in words_of(spec.command):
        words += word.split("=", 1)

    for previous, word in zip(["", *words], words, strict=False):
        if previous in _MEMBER_OPTIONS and (member := _project_named(checkout, word)):
            return member
        if previous in _FOLDER_OPTIONS:
            return joined(place, word)
        if word.endswith(SOURCE_SUFFIXES):
            return joined(place, word).parent
    return place


def _project_named(checkout: ProjectFiles, name: str) -> Path | None:
    for file in checkout.files_in(checkout.top):
        if file.name in MANIFESTS and project_name(file.parent) == name:
            return file.parent
    return None


def _as_it_is(checkout: ProjectFiles, spec: ServerSpec) -> Recipe:
    return Recipe(spec, checkout.root, runs_in_image=program_of(spec) in ("", "uv", "uvx", "npm", "npx"))


def _recipe_for(checkout: ProjectFiles, spec: ServerSpec, folder: Path) -> Recipe:
    if python.is_python(spec, folder):
        return python.recipe_for(checkout, spec, folder)
    if node.is_node(spec, folder):
        return node.recipe_for(checkout, spec, folder)

    # Another toolchain, or a wrapper such as a shell script, which may well start Node or Python.
    if checkout.has(folder / "package.json"):
        recipe = node.recipe_for(checkout, spec, folder)
    else:
        recipe = python.recipe_for(checkout, spec, folder)
    return replace(recipe, runs_in_image=False)


def _package_command(spec: ServerSpec, folder: Path) -> str | None:
    """The server's command as its users type it, if the project has an entry point."""
    bins = node_bins(folder)
    if package_json(folder).get("private") is True:
        bins = {}
    scripts = python_scripts(folder)
    pyproject = manifest_in(folder, PYPROJECT)
    if any(text.startswith("Private ::") for text in strings(object_at(pyproject, "project").get("classifiers"))):
        return None

    words = words_of(spec.command)
    for index, word in enumerate(words):
        arguments = words[index + 1 :]
        if (word in scripts or word in bins) and word not in arguments:
            return as_command([word, *arguments])
        for name, file in bins.items():
            if joined(folder, file) == joined(folder, word):
                return as_command([name, *arguments])

    for name in likeliest_servers([*scripts, *bins]):
        return as_command([name, *_servers_arguments(words)])
    if "build-system" in pyproject and words[1:2] == ["-m"]:
        return as_command(["python", *words[1:]])
    return None


def _servers_arguments(words: list[str]) -> list[str]:
    """What follows the module or the file that a command runs."""
    for index, word in enumerate(words):
        if word == "-m":
            return words[index + 2 :]
        if word.endswith(SOURCE_SUFFIXES):
            return words[index + 1 :]
    return []
