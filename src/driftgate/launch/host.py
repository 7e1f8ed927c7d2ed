"""The machine and the folder that servers run in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Host:
    root: Path
    environ: Mapping[str, str] = field(repr=False)
    top: Path | None = None  # of the repository that holds the root
    originals: tuple[Path, ...] = ()  # where else the same working tree lies, if this is a copy of it
    cache: Path | None = None  # where built sides are kept for later runs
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

    @property
    def repository(self) -> Path:
        return self.top or self.root

    def announce(self, line: str) -> None:
        if self.progress is not None:
            self.progress(line)
