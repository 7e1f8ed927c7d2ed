"""Observing servers: each from its source, and from its package where the plan asks for that."""

from collections.abc import Mapping, Sequence

from driftgate.capture.run import Outcome, capture_all
from driftgate.capture.spec import Host, Plan, ServerSpec


def observe_all(specs: Sequence[ServerSpec], host: Host, plans: Mapping[str, Plan]) -> dict[str, Outcome]:
    return capture_all(specs, host, plans)
