"""Whether a project's tags mark its releases, so that the config can hold a change to the last one."""

from typing import NamedTuple

from driftgate.contract.items import object_at
from driftgate.init.manifests import read_editor_json
from driftgate.init.project_files import ProjectFiles, joined, relative
from driftgate.init.recipe import Found, Recipe
from driftgate.policy.versions import parse_release
from driftgate.repository.git import Git, GitStore
from driftgate.repository.project import File
from driftgate.repository.versions import MANIFESTS, declared_version, last_tag
from driftgate.toolchains.manifests import CARGO_TOML, GO_MOD, PYPROJECT, manifest_in, strings, text_in


class ReleaseSettings(NamedTuple):
    servers: list[Found]  # each with its `version-file`, where that can be checked
    users_run_releases: bool


def with_releases(checkout: ProjectFiles, servers: list[Found]) -> ReleaseSettings:
    """`users-run: releases` excuses a break of what no tag has, so it needs every server's last release tagged."""
    store = GitStore(Git(checkout.root))
    with_files = []
    users_run_releases = True
    for server in servers:
        recipe = server.recipe
        if not recipe.is_second_entry:
            file = _tagged_version_file(checkout, recipe, store) if _is_run_by_its_users(recipe) else None
            server = server.with_settings(version_file=file)
            users_run_releases &= bool(file) or (_is_run_by_its_users(recipe) and _is_versioned_by_tags(recipe, store))
        with_files.append(server)
    return ReleaseSettings(with_files, users_run_releases)


def _is_run_by_its_users(recipe: Recipe) -> bool:
    """A hosted server's users get whatever is deployed, which may well be the default branch."""
    is_hosted = bool(recipe.spec.url or read_editor_json(recipe.folder / "server.json").get("remotes"))
    is_compiled = not recipe.runs_in_image and any((recipe.folder / name).is_file() for name in (GO_MOD, CARGO_TOML))
    return not is_hosted and (bool(recipe.package) or is_compiled)


def _tagged_version_file(checkout: ProjectFiles, recipe: Recipe, store: GitStore) -> str | None:
    """Some projects stopped tagging, or never raise the version in their files. They get none."""
    for name in MANIFESTS:
        if not manifest_in(recipe.folder, name):
            continue
        declared = declared_version(File(name, text_in(recipe.folder, name).encode()))
        tag = declared and last_tag(store, declared, recipe.spec.name)
        if declared and tag and tag.release == parse_release(declared.version):
            return relative(recipe.folder / name, joined(checkout.root, recipe.spec.cwd))
    return None


def _is_versioned_by_tags(recipe: Recipe, store: GitStore) -> bool:
    """Go modules, and Python projects with a dynamic version, cannot be released without a tag."""
    pyproject = manifest_in(recipe.folder, PYPROJECT)
    builders = " ".join(strings(object_at(pyproject, "build-system").get("requires")))
    is_from_git = any(word in builders for word in ("scm", "vcs", "dynamic-versioning"))
    is_go = (recipe.folder / GO_MOD).is_file()
    return (is_go or is_from_git) and last_tag(store, None, recipe.spec.name) is not None
