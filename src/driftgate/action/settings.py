"""The action's inputs, where the runner says that it is, and what every part of the action works with."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from driftgate.action.github.api import GitHubApi
from driftgate.action.runner import Runner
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
        raw = self.input(name)
        if raw is None:
            return None
        return Value(raw, name, "the action's inputs")

    @property
    def api_url(self) -> str:
        return self.environ.get("GITHUB_API_URL") or "https://api.github.com"

    @property
    def token(self) -> str | None:
        return self.input("github-token")

    @property
    def credentials(self) -> tuple[str, ...]:
        """What may never reach a server."""
        runtime_token = self.environ.get("ACTIONS_RUNTIME_TOKEN")
        identity_token = self.environ.get("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
        return tuple(token for token in (self.token, runtime_token, identity_token) if token)

    @property
    def context(self) -> str:
        return " ".join((self.input("status-context") or "driftgate").split())

    @property
    def action_name(self) -> str:
        """The repository that this action comes from, which a copy may have renamed."""
        return self.environ.get("GITHUB_ACTION_REPOSITORY") or "driftgate"

    @property
    def is_rerun(self) -> bool:
        return self.environ.get("GITHUB_RUN_ATTEMPT", "1") != "1"

    @property
    def wants_comment(self) -> bool:
        if value := self._value("comment"):
            return value.boolean()
        return True

    @property
    def fail_on(self) -> str | None:
        if value := self._value("fail-on"):
            return value.choice(FAIL_ON)
        return None

    @property
    def timeout(self) -> float | None:
        if value := self._value("timeout"):
            return value.seconds()
        return None

    @property
    def workspace(self) -> Path:
        return Path(self.environ.get("GITHUB_WORKSPACE") or ".").resolve()

    @property
    def is_in_container(self) -> bool:
        return self.workspace == CONTAINER_WORKSPACE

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
    def is_supplied(self) -> bool:
        """Whether snapshots stand in for the servers. A slash command reads them from the check's artifact."""
        return self.input("snapshot") is not None or self.environ.get("GITHUB_EVENT_NAME") == "issue_comment"

    @property
    def selection(self) -> Selection:
        if self.is_supplied:
            return Selection(name=self.input("server"), is_supplied=True)
        return Selection(
            name=self.input("server"),
            command=self.input("command"),
            url=self.input("url"),
            env=self._pairs("env", "="),
            headers=self._pairs("headers", ":"),
            timeout=self.timeout,
        )

    def _pairs(self, name: str, separator: str) -> dict[str, str]:
        return parse_pairs((self.input(name) or "").splitlines(), separator, name)

    @property
    def run_url(self) -> str | None:
        server = self.environ.get("GITHUB_SERVER_URL") or "https://github.com"
        repository = self.environ.get("GITHUB_REPOSITORY")
        run = self.environ.get("GITHUB_RUN_ID")
        if not repository or not run:
            return None
        return f"{server}/{repository}/actions/runs/{run}"

    @property
    def links(self) -> dict[str, str]:
        """For the comment's template."""
        if self.run_url is None:
            return {}
        return {"run": self.run_url}


@dataclass(frozen=True)
class Action:
    """This run of the action: its settings, and its ways to the runner and to GitHub."""

    settings: Settings
    runner: Runner
    api: GitHubApi
    on_host: bool  # servers run on the runner's own toolchain, with no sandbox
