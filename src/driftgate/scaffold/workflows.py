"""The workflows that `driftgate init` writes."""

import json
from typing import NamedTuple

import jinja2

from driftgate.report.templates import template_text

# The project has no public address yet.
ACTION = "YOUR-ORG/driftgate"
VERSION = "v0"


class Workflow(NamedTuple):
    folder: str  # the project's, within the repository
    branch: str
    install: str | None
    on_host: bool

    @property
    def slug(self) -> str:
        return "-".join(["driftgate", *self.folder.split("/")]).rstrip("-")

    @property
    def context(self) -> str:
        return f"driftgate/{self.folder}" if self.folder else "driftgate"


def workflow_files(workflow: Workflow, *, forks: bool, commands: bool = False) -> dict[str, str]:
    # A workflow's own expressions use braces.
    environment = jinja2.Environment(
        "<%", "%>", "<<", ">>", trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters["quoted"] = json.dumps
    templates = {f"{workflow.slug}.yml": "workflow.yml.j2"}
    if forks:
        templates[f"{workflow.slug}-forks.yml"] = "workflow-forks.yml.j2"
    values = {"workflow": workflow, "action": ACTION, "version": VERSION}
    return {
        f".github/workflows/{name}": environment.from_string(template_text(template)).render(values)
        for name, template in templates.items()
    }
