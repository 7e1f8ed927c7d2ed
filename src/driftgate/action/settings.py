"""The action's inputs, and where the runner says that it is."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from driftgate.config.selection import Selection, parse_pairs
from driftgate.config.values import Value
from driftgate.errors import EvolutionError
from driftgate.policy.model import FAIL_ON
from driftgate.text import say

CONTAINER_WORKSPACE = Path("/github/workspace")


@dataclass(frozen=True)
class Settings:
    """An input is checked when it is first used, so that a bad one can still be reported in the status."""

    environ: Mapping[str, str] = field(repr=False)

    def input(self, name: str) -> str | None:
        variable = f"INPUT_{name.upper()}"
        # Shells drop variables with hyphens, so the host action spells them with underscores.
        value = self.environ.get(variable) or self.environ.get(variable.replace("-", "_")) or ""
        return value.strip() or None

    def variable(self, name: str) -> str:
        if not self.environ.get(name):
            advice = say("This entry point runs in GitHub Actions. Elsewhere, use {}.", "driftgate check")
            raise EvolutionError("NOT_IN_ACTIONS", say("The variable {} is not set.", name), suggestion=advice)
        return self.environ[name]

    def _value(self, name: str) -> Value | None:
        return None if (raw := self.input(name)) is None else Value(raw, name, "the action's inputs")

    @property
    def token(self) -> str | None:
        return self.input("github-token")

    @property
    def context(self) -> str:
        return " ".join((self.input("status-context") or "driftgate").split())

    @property
    def wants_comment(self) -> bool:
        return value.boolean() if (value := self._value("comment")) else True

    @property
    def fail_on(self) -> str | None:
        return value.choice(FAIL_ON) if (value := self._value("fail-on")) else None

    @property
    def workspace(self) -> Path:
        return Path(self.environ.get("GITHUB_WORKSPACE") or ".").resolve()

    @property
    def prefix(self) -> str:
        """The project's folder within the repository, or an empty string for its root."""
        # As written: a link that the pull request made must not lead to another part of the base.
        folder = Path(os.path.normpath(self.workspace / (self.input("working-directory") or "")))
        if not folder.is_relative_to(self.workspace) or not folder.resolve().is_relative_to(self.workspace):
            message = say("The {} {} is outside the workspace.", "working-directory", self.input("working-directory"))
            raise EvolutionError("INVALID_CONFIG", message, suggestion=say("Give a folder of the repository."))
        return "/".join(folder.relative_to(self.workspace).parts)

    @property
    def root(self) -> Path:
        return self.workspace / self.prefix

    @property
    def selection(self) -> Selection:
        timeout = self._value("timeout")
        return Selection(
            name=self.input("server"),
            command=None if self.input("snapshot") else self.input("command"),
            url=None if self.input("snapshot") else self.input("url"),
            env=parse_pairs((self.input("env") or "").splitlines(), "=", "env"),
            headers=parse_pairs((self.input("headers") or "").splitlines(), ":", "headers"),
            timeout=timeout.seconds() if timeout else None,
            is_supplied=self.input("snapshot") is not None,
        )

    @property
    def run_url(self) -> str | None:
        server = self.environ.get("GITHUB_SERVER_URL") or "https://github.com"
        repository, run = (self.environ.get(name) for name in ("GITHUB_REPOSITORY", "GITHUB_RUN_ID"))
        return f"{server}/{repository}/actions/runs/{run}" if repository and run else None
