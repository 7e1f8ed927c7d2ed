"""What a caller asks of a check."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from driftgate.config.selection import Selection
from driftgate.contract.model import Contract
from driftgate.contract.observation import Outcome
from driftgate.contract.spec import ServerSpec
from driftgate.observe.plan import Plan
from driftgate.policy.model import Policy
from driftgate.repository.checkout import Checkout
from driftgate.repository.trees import Tree

# Observes each server by its plan, or reads what another run observed.
Obtain = Callable[[Sequence[ServerSpec], Mapping[str, Plan]], Mapping[str, Outcome]]


@dataclass(frozen=True)
class Skipped:
    """What a quick local run leaves out. The Action never does."""

    calls: bool = False
    package: bool = False
    revisions: bool = False


@dataclass(frozen=True)
class Request:
    files: Tree  # the project as the change leaves it
    selection: Selection
    obtain: Obtain
    fail_on: str | None = None
    template: str | None = None
    may_loosen: bool = False  # whether `fail_on` overrides a stricter config
    checkout: Checkout | None = None  # where the change is checked out, findings point at its files
    shared_setup: str | None = None  # the Action's own `setup`
    skipped: Skipped = Skipped()

    def plan(self, spec: ServerSpec, baseline: Contract | None, base_spec: ServerSpec | None, policy: Policy) -> Plan:
        return Plan(
            baseline,
            base_spec,
            makes_calls=not self.skipped.calls,
            probes_revisions=not self.skipped.revisions,
            tries_package=has_package(spec, base_spec) and not self.skipped.package,
            in_scope=policy.in_scope,
        )


def has_package(spec: ServerSpec, base_spec: ServerSpec | None) -> bool:
    """The base's setting counts too, so that a change cannot pass by dropping it."""
    return bool(spec.package or (base_spec and base_spec.package))
