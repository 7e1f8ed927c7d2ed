"""The text of the config and the workflows that `driftgate init` writes."""

import json
from typing import Any, NamedTuple

import jinja2
import yaml

from driftgate.capture.spec import ServerSpec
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


def config_text(spec: ServerSpec) -> str:
    settings: dict[str, Any] = {
        "command": list(spec.command) if isinstance(spec.command, tuple) else spec.command,
        "url": spec.url,
        "setup": spec.setup,
        "cwd": spec.cwd,
        "env": dict(spec.env),
        "headers": dict(spec.headers),
        "timeout": None if spec.timeout == ServerSpec.timeout else spec.timeout,
    }
    config = {
        "servers": {spec.name: {key: value for key, value in settings.items() if value}},
        "require-baseline": True,
    }
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True, width=1000)


def workflow_files(workflow: Workflow, *, forks: bool) -> dict[str, str]:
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
