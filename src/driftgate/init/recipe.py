"""A server with all that it takes to start it in a fresh checkout."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from driftgate.contract.generated import GeneratedCalls
from driftgate.contract.model import Contract
from driftgate.contract.spec import ServerSpec
from driftgate.init.project_files import relative
from driftgate.toolchains.launchers import program_name, words_of

# Ends the name of the entry that starts a server with more flags.
SECOND_ENTRY = "-full"


@dataclass(frozen=True)
class ShellLine:
    """A line of shell, and the folder to run it in."""

    folder: Path
    command: str


@dataclass(frozen=True)
class Recipe:
    spec: ServerSpec  # goes into the config, with the build as its `setup`
    folder: Path  # holds the server's pyproject.toml or package.json
    tools: tuple[str, ...] = ()  # lines that get CI a package manager which its image lacks
    install: tuple[ShellLine, ...] = ()  # goes into the workflow, unless `installing` moves it into the config
    runs_in_image: bool = True
    keeps_settings: bool = False  # the config has this server already
    is_second_entry: bool = False  # the server before it, with flags that make it list more
    is_url_guessed: bool = False
    package: str | None = None  # the command that the project's users run
    warnings: tuple[str, ...] = ()
    differs_here: tuple[str, ...] = ()  # the places where the listing in the user's folder is not a clean copy's

    def with_warning(self, warning: str) -> "Recipe":
        return replace(self, warnings=(*self.warnings, warning))

    def with_variables(self, variables: Mapping[str, str]) -> "Recipe":
        return replace(self, spec=replace(self.spec, env={**self.spec.env, **variables}))

    def with_arguments(self, arguments: Sequence[str]) -> "Recipe":
        """They go to the server, from its source and from its package alike."""
        words = words_of(self.spec.command)
        needs_separator = words[:1] == ["npm"] and "--" not in words
        command = as_command([*words, *["--"] * needs_separator, *arguments])
        package = self.package and f"{self.package} {as_command(arguments)}"
        return replace(self, spec=replace(self.spec, command=command), package=package)


@dataclass(frozen=True)
class Found:
    """A recipe that worked, and what its server listed."""

    recipe: Recipe
    contract: Contract
    reach: GeneratedCalls | None = None  # of generated calls, if they were tried

    def with_settings(self, **settings: Any) -> "Found":
        return replace(self, recipe=replace(self.recipe, spec=replace(self.recipe.spec, **settings)))

    def named(self, name: str) -> "Found":
        return self.with_settings(name=name)

    def with_warning(self, warning: str) -> "Found":
        return replace(self, recipe=self.recipe.with_warning(warning))


def install_script(recipes: Sequence[Recipe], root: Path) -> str | None:
    """The workflow's `setup`. What several servers share is done once."""
    lines: list[str] = []
    for recipe in recipes:
        lines += recipe.tools
    for recipe in recipes:
        lines += script_lines(recipe.install, root)
    return "\n".join(dict.fromkeys(lines)) or None


def script_lines(steps: Iterable[ShellLine], start: Path) -> list[str]:
    """The steps as lines of a script that starts in the given folder."""
    lines = []
    for step in steps:
        if step.folder == start:
            lines.append(step.command)
        else:
            lines.append(f"(cd {shlex.quote(relative(step.folder, start))} && {step.command})")
    return lines


def program_of(spec: ServerSpec) -> str:
    words = words_of(spec.command)
    if not words:
        return ""
    return program_name(words[0])


def with_program(spec: ServerSpec, program: str) -> ServerSpec:
    """The server with other words in place of its command's first."""
    arguments = words_of(spec.command)[1:]
    return replace(spec, command=f"{program} {as_command(arguments)}".strip())


def as_command(words: Iterable[str]) -> str:
    return " ".join(_quoted(word) for word in words)


def _quoted(word: str) -> str:
    # No shell reads a command, so `${NAME}` needs no quotes.
    if re.fullmatch(r"[\w@%+=:,./${}-]+", word):
        return word
    return shlex.quote(word)
