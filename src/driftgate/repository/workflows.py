"""Which folders a repository's workflows check with driftgate."""

import posixpath
from collections.abc import Iterator
from typing import Any

from driftgate.contract.items import object_at
from driftgate.errors import EvolutionError
from driftgate.files.documents import parse_yaml
from driftgate.repository.trees import Tree

_WORKFLOWS = ".github/workflows"


def checked_folders(top: Tree) -> set[str] | None:
    """`None` where an expression names a folder, so that only the runner can tell."""
    folders = set()
    for step in _steps(top):
        inputs = object_at(step, "with")
        # A step that is handed a snapshot only reports on another's folder.
        if "driftgate" not in str(step.get("uses")).lower() or "snapshot" in inputs:
            continue
        folder = str(inputs.get("working-directory") or "")
        if "${{" in folder:
            return None
        folders.add(posixpath.normpath(f"/{folder}").lstrip("/"))
    return folders


def _steps(top: Tree) -> Iterator[dict[str, Any]]:
    for name in top.files(_WORKFLOWS):
        try:
            workflow = parse_yaml(top.read(f"{_WORKFLOWS}/{name}") or b"", name)
        except EvolutionError as error:
            if error.code == "GITHUB_ERROR":
                raise
            continue
        for job in object_at(workflow, "jobs").values():
            steps = object_at(job).get("steps")
            if isinstance(steps, list):
                yield from map(object_at, steps)
