"""Finding a project's files on the base when the change has moved its folder.

A project with no baseline on the base passes as new. So before that is believed, the whole base is searched.
"""

import posixpath
from collections.abc import Callable, Iterator
from typing import NamedTuple

from driftgate.errors import EvolutionError
from driftgate.repository.commit_tree import GITMODULES, CommitTree, submodule_urls
from driftgate.repository.project import BASELINE_FOLDERS, find_baseline, find_config, servers_with_baselines
from driftgate.repository.trees import Subfolder, Tree, path_from
from driftgate.repository.workflows import checked_folders
from driftgate.text import listing, say


class Departure(NamedTuple):
    folder: str
    server: str


def top_of(files: Tree, folder: str) -> Tree:
    """The whole repository, from the files of the project in that folder."""
    return Subfolder(files, path_from(folder, ""))


def former_folder(base: CommitTree, files: Tree, servers: list[str]) -> str | None:
    """Where the base has the project, if that is another folder. `files` are the project's in the change."""
    change = top_of(files, base.prefix)
    left = [folder for folder in _project_folders(base, change) if _was_left(folder, base, change)]
    if len(left) <= 1:
        return left[0] if left else None

    def shares_a_server(folder: str) -> bool:
        return not set(servers).isdisjoint(servers_with_baselines(base.in_folder(folder)))

    def has_the_same_name(folder: str) -> bool:
        return posixpath.basename(folder) == posixpath.basename(base.prefix)

    def has_the_same_baseline(folder: str) -> bool:
        return any(_is_copy(server, base.in_folder(folder), files) for server in servers)

    clues: list[Callable[[str], bool]] = [shares_a_server, has_the_same_name, has_the_same_baseline]
    for clue in clues:
        left = list(filter(clue, left)) or left
    if len(left) > 1:
        message = say("The base has no baseline here, and this change moves or removes those in {}.", listing(left))
        advice = say("Move one project in each pull request, or keep the names of their folders.")
        raise EvolutionError("NO_BASELINE", message, suggestion=advice)
    return left[0]


def later_folder(base: CommitTree, change: CommitTree) -> str | None:
    """Where the change has moved the project to, for a workflow that still names the base's folder."""
    servers = servers_with_baselines(base)
    if not servers or not _was_emptied(base, change):
        return None
    arrivals = []
    for folder in _project_folders(change, base.in_folder("")):
        there = change.in_folder(folder)
        if servers_with_baselines(base.in_folder(folder)):
            continue
        if former_folder(base.in_folder(folder), there, servers_with_baselines(there)) == base.prefix:
            arrivals.append(folder)
    if len(arrivals) > 1:
        arrivals = [folder for folder in arrivals if servers_with_baselines(change.in_folder(folder)) == servers]
    if len(arrivals) != 1:
        return None
    return arrivals[0]


def departures(base: CommitTree, change: Tree) -> Iterator[Departure]:
    """The servers that the change takes from other projects. `change` is its whole repository."""
    for folder in _project_folders(base, change):
        remaining = servers_with_baselines(Subfolder(change, folder))
        for server in servers_with_baselines(base.in_folder(folder)):
            if server not in remaining:
                yield Departure(folder, server)


def _project_folders(base: CommitTree, change: Tree) -> list[str]:
    """The other folders that hold a baseline on the base."""
    folders = set()
    for path in _paths(base, change):
        parent = posixpath.dirname(path)
        if posixpath.basename(parent) in BASELINE_FOLDERS and path.endswith(".json"):
            folders.add(posixpath.dirname(parent))
    return sorted(folders - {base.prefix})


def _paths(base: CommitTree, change: Tree) -> Iterator[str]:
    """A submodule is entered only if the project can have come from it."""
    remaining_submodules = submodule_urls(change.read(GITMODULES) or b"")
    removed_submodules = submodule_urls(base.in_folder("").read(GITMODULES) or b"").keys() - remaining_submodules.keys()
    for path, entry in base.everything().items():
        if entry.kind != "submodule":
            yield path
            continue
        holds_the_project = f"{base.prefix}/".startswith(f"{path}/")
        if holds_the_project or path in removed_submodules:
            for inner in base.in_folder(path).in_own_repository().everything():
                yield f"{path}/{inner}"


def _was_left(folder: str, base: CommitTree, change: Tree) -> bool:
    """Whether the change ends the checks of that folder. Otherwise it is another project of a monorepo."""
    if _was_emptied(base.in_folder(folder), Subfolder(change, folder)):
        return True
    was_checked, is_checked = checked_folders(base.in_folder("")), checked_folders(change)
    if was_checked is None or is_checked is None:
        return False
    return folder in was_checked and folder not in is_checked


def _was_emptied(before: Tree, after: Tree) -> bool:
    if not servers_with_baselines(after):
        return True
    return find_config(before) is not None and find_config(after) is None


def _is_copy(server: str, old: Tree, new: Tree) -> bool:
    file = find_baseline(old, server)
    return file is not None and file.is_same(find_baseline(new, server))
