"""Which server to capture, and the machine to run it on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from driftgate.contract.calls import ListedCall
from driftgate.contract.model import Contract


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
    # The command as users run it once the package is installed.
    package: str | tuple[str, ...] | None = None
    version_file: str | None = None


@dataclass(frozen=True)
class Plan:
    """What to find out about one server, beyond its listing."""

    baseline: Contract | None = None  # its calls are made again
    base_spec: ServerSpec | None = None  # the server in the base's config, which is how users start it today
    makes_calls: bool = True
    probes_revisions: bool = True
    tries_package: bool = False
    # Leaves out the tools and values that the policy ignores.
    in_scope: Callable[[Contract], Contract] = lambda contract: contract


@dataclass(frozen=True)
class Host:
    root: Path
    environ: Mapping[str, str] = field(repr=False)
    run_setup: bool = True
    # Runs once in the root, before any server's own setup.
    setup: str | None = None
    # The variables that were given for all servers at once. They are all that the shared setup gets.
    setup_env: Mapping[str, str] = field(default_factory=dict, repr=False)
    # The uid and gid of every child.
    user: int | None = None
    # Laid over the allow-listed environment, and under the configured one.
    env_overrides: Mapping[str, str] = field(default_factory=dict)
    # Token values that may never reach a child or a server.
    withheld: tuple[str, ...] = field(default=(), repr=False)
    missing_command_hint: str | None = None
    # Called with a line of text, from any thread.
    progress: Callable[[str], None] | None = None

    def announce(self, line: str) -> None:
        if self.progress is not None:
            self.progress(line)
