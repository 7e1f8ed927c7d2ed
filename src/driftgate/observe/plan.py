"""What to find out about one server."""

from collections.abc import Callable
from dataclasses import dataclass

from driftgate.contract.model import Contract
from driftgate.contract.spec import ServerSpec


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
