"""The workflows that `driftgate init` writes."""

import sys
from typing import NamedTuple

import jinja2
import yaml

from driftgate.init.action_source import ActionSource
from driftgate.report.templates import template_text


class Workflow(NamedTuple):
    folder: str  # the project's, within the repository
    branch: str
    install: str | None
    on_host: bool
    action: ActionSource
    go_module: str | None = None  # the path of the `go.mod` that says which Go to set up
    is_rust: bool = False  # GitHub's runners have rustup, so there is nothing to set up

    @property
    def slug(self) -> str:
        return "-".join(["driftgate", *self.folder.split("/")]).rstrip("-")

    @property
    def context(self) -> str:
        if self.folder:
            return f"driftgate/{self.folder}"
        return "driftgate"


def workflow_files(workflow: Workflow, *, forks: bool, commands: bool = False) -> dict[str, str]:
    """Each file's path in the repository, with its text."""
    suffixes = ["", "-drift"]
    if forks:
        suffixes.append("-forks")
    if commands:
        suffixes.append("-commands")
    environment = _environment()
    files = {}
    for suffix in suffixes:
        template = environment.get_template(f"workflow{suffix}.yml.j2")
        text = template.render(workflow=workflow, action=workflow.action.repository, version=workflow.action.revision)
        files[f".github/workflows/{workflow.slug}{suffix}.yml"] = text
    return files


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        # A workflow's own expressions use braces.
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        loader=jinja2.FunctionLoader(template_text),
    )
    environment.filters["quoted"] = _quoted
    environment.filters["setup_input"] = _setup_input
    return environment


def _quoted(text: str) -> str:
    return _as_yaml(text, style='"')


def _setup_input(script: str) -> str:
    script = script.strip()
    # Only quotes can spell a control character, or one of the other line breaks that YAML knows.
    if not script.replace("\n", "").isprintable():
        return "setup: " + _quoted(script)
    if "\n" in script:
        return "setup: " + _as_yaml(script + "\n", style="|")
    return "setup: " + _as_yaml(script, style=None)


def _as_yaml(text: str, style: str | None) -> str:
    """PyYAML falls back on quotes for a text that the style cannot hold."""
    # The runner would evaluate this wherever it stands, even in quotes.
    literal = text.replace("${{", "${{ '${{' }}")
    document: str = yaml.safe_dump(literal, default_style=style, allow_unicode=True, width=sys.maxsize)
    return document.removesuffix("\n...\n").rstrip("\n")
