"""What to find out about one server."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from driftgate.contract.model import Contract
from driftgate.contract.spec import GeneratedSettings, ServerSpec
from driftgate.launch.side import Revision

if TYPE_CHECKING:
    from driftgate.observe.launch_files.edits import BothLaunchFiles


@dataclass(frozen=True)
class BaseToRun:
    revision: Revision
    spec: ServerSpec  # from that revision's own config
    equals_the_change: bool = False  # the working tree has the very same files


@dataclass(frozen=True)
class Plan:
    """What to find out about one server, beyond its listing."""

    baseline: Contract | None = None  # its calls are made again
    base_spec: ServerSpec | None = None  # the server in the base's config, which is how users start it today
    base: BaseToRun | None = None
    no_base_reason: str = ""  # why a base that was meant to run did not
    revision: Revision | None = None  # what to observe in place of the working tree
    launch_files: "BothLaunchFiles | None" = None  # where there is a base to compare them with
    makes_calls: bool = True
    probes_revisions: bool = True
    sides_at_once: int = 1  # 2 while the change and its base are listed together
    # A drift run spends no start and no wait on what only some clients get, unless the baseline has some of that.
    is_drift: bool = False
    tries_package: bool = False
    generated: GeneratedSettings | None = None  # `None` where no generated calls are to be made
    no_generated_reason: str = ""
    clients: tuple[str, ...] = ()  # those whose hazards the policy asks about
    # Leaves out the tools and values that the policy ignores.
    in_scope: Callable[[Contract], Contract] = lambda contract: contract

    def without_base(self, reason: str) -> "Plan":
        return replace(self, base=None, no_base_reason=reason) if self.base else self
