"""A server's settings, as the config gives them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from driftgate.contract.calls import ListedCall


@dataclass(frozen=True)
class GeneratedSettings:
    is_on: bool = True
    values: Mapping[str, Any] = field(default_factory=dict)  # by `field`, or by `tool.field`
    skip: tuple[str, ...] = ()  # patterns for the names of tools and prompts, and the URIs of resources


@dataclass(frozen=True)
class ServerSpec:
    """`${VAR}` expands in `command`, `url`, `env` and `headers`."""

    name: str
    # A string is split as a shell would split it, but no shell runs.
    command: str | tuple[str, ...] | None = None
    url: str | None = None
    setup: str | None = None
    cwd: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    # Seconds for the server to start and list everything.
    timeout: float = 30
    protocol: str | None = None
    client_capabilities: dict[str, Any] = field(default_factory=dict)
    # The whole environment apart from the runner's credentials, as mcpdrift's configs expect.
    inherit_env: bool = False
    calls: tuple[ListedCall, ...] = ()
    # A script that runs before each start that makes calls.
    before_calls: str | None = None
    generated_calls: GeneratedSettings = field(default_factory=GeneratedSettings)
    # The command as users run it once the package is installed.
    package: str | tuple[str, ...] | None = None
    version_file: str | None = None
