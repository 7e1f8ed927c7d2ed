"""Finding a project's files on the base when the change has moved its folder.

A project with no baseline on the base passes as new. So before that is believed, the whole base is searched.
"""

import posixpath
from collections.abc import Callable, Iterator

from driftgate.errors import EvolutionError
from driftgate.repository.commit_tree import GITMODULES, CommitTree, submodule_urls
from driftgate.repository.project import BASELINE_FOLDERS, find_baseline, find_config, servers_with_baselines
from driftgate.repository.trees import Subfolder, Tree, path_from
from driftgate.repository.workflows import checked_folders
from driftgate.text import listing, say


def former_folder(base: CommitTree, files: Tree, servers: list[str]) -> str | None:
    """Where the base has the project, if that is another folder. `files` are the project's in the change."""
    change = Subfolder(files, path_from(base.prefix, ""))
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


def former_folder_of_server(base: CommitTree, files: Tree, server: str) -> str | None:
    """The other project that the change took one server from, if there is one."""
    change = Subfolder(files, path_from(base.prefix, ""))
    for folder in _project_folders(base, change):
        if find_baseline(base.in_folder(folder), server) and not find_baseline(Subfolder(change, folder), server):
            return folder
    return None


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
    for path, entry in base.everything().items():
        if entry.kind != "submodule":
            yield path
            continue
        holds_the_project = f"{base.prefix}/".startswith(f"{path}/")
        if holds_the_project or path not in remaining_submodules:
            for inner in base.in_folder(path).in_own_repository().everything():
                yield f"{path}/{inner}"


def _was_left(folder: str, base: CommitTree, change: Tree) -> bool:
    """Whether the change ends the checks of that folder. Otherwise it is another project of a monorepo."""
    before, after = base.in_folder(folder), Subfolder(change, folder)
    if not servers_with_baselines(after):
        return True
    if find_config(before) and not find_config(after):
        return True
    was_checked, is_checked = checked_folders(base.in_folder("")), checked_folders(change)
    if was_checked is None or is_checked is None:
        return False
    return folder in was_checked and folder not in is_checked


def _is_copy(server: str, old: Tree, new: Tree) -> bool:
    file = find_baseline(old, server)
    return file is not None and file.is_same(find_baseline(new, server))
