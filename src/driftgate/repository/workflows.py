"""The steps of a repository's workflows that use driftgate."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from driftgate.contract.items import object_at
from driftgate.errors import EvolutionError
from driftgate.files.documents import parse_yaml
from driftgate.repository.trees import Tree

WORKFLOWS = ".github/workflows"


@dataclass(frozen=True)
class WorkflowStep:
    events: list[Any]  # that start its workflow
    job: dict[str, Any]
    inputs: dict[str, Any]

    @property
    def folder(self) -> str:
        """The project's folder in the repository, which the job may have checked out below the workspace."""
        folder = f"/{self.inputs.get('working-directory') or ''}"
        for step in _steps_of(self.job):
            inputs = object_at(step, "with")
            if str(step.get("uses")).startswith("actions/checkout") and "repository" not in inputs:
                folder = posixpath.relpath(folder, f"/{inputs.get('path') or ''}")
                break
        return posixpath.normpath(f"/./{folder}").lstrip("/")


def checked_folders(top: Tree) -> set[str] | None:
    """`None` where an expression names a folder, so that only the runner can tell."""
    # A step that is handed a snapshot, or answers a comment, only reports on another's folder.
    folders = set()
    for step in all_steps(top):
        if "snapshot" not in step.inputs and step.events != ["issue_comment"]:
            folders.add(step.folder)
    if any("${{" in folder for folder in folders):
        return None
    return folders


def all_steps(top: Tree, action: str = "driftgate") -> Iterator[WorkflowStep]:
    """`action` is the name of a copy of the action, which need not be called driftgate."""
    for name in top.files(WORKFLOWS):
        if name.endswith((".yml", ".yaml")):
            yield from _steps_in(top.read(f"{WORKFLOWS}/{name}") or b"", action)


def _steps_in(text: bytes, action: str) -> Iterator[WorkflowStep]:
    try:
        workflow = object_at(parse_yaml(text, WORKFLOWS))
    except EvolutionError:
        return  # GitHub would not run it either
    triggers = workflow.get("on")
    events = list(triggers) if isinstance(triggers, dict | list) else [triggers]
    for job in map(object_at, object_at(workflow, "jobs").values()):
        for step in _steps_of(job):
            uses = str(step.get("uses")).lower()
            if "driftgate" in uses or action.lower() in uses:
                yield WorkflowStep(events, job, object_at(step, "with"))


def _steps_of(job: dict[str, Any]) -> list[dict[str, Any]]:
    steps = job.get("steps")
    if not isinstance(steps, list):
        return []
    return [object_at(step) for step in steps]
