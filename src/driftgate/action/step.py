"""What every part of the action works with."""

from dataclasses import dataclass

from driftgate.action.github.api import GitHubApi
from driftgate.action.runner import Runner
from driftgate.action.settings import Settings


@dataclass(frozen=True)
class Step:
    settings: Settings
    runner: Runner
    api: GitHubApi
    on_host: bool  # servers run on the runner's own toolchain, with no sandbox
