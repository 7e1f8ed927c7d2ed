"""What a caller asks of a check."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from driftgate.config.selection import Selection
from driftgate.contract.model import Contract
from driftgate.contract.observation import Outcome
from driftgate.contract.spec import GeneratedSettings, ServerSpec
from driftgate.observe.package.observer import has_package
from driftgate.observe.plan import Plan
from driftgate.policy.model import Policy
from driftgate.repository.checkout import Checkout
from driftgate.repository.trees import Tree
from driftgate.text import say

# Observes each server by its plan, or reads what another run observed.
Obtain = Callable[[Sequence[ServerSpec], Mapping[str, Plan]], Mapping[str, Outcome]]


@dataclass(frozen=True)
class Skipped:
    """What a quick local run leaves out. The Action never does."""

    calls: bool = False
    package: bool = False
    revisions: bool = False
    base: bool = False
    generated_calls: bool = False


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
        if base_spec and self.selection.names_its_own_server:
            base_spec = replace(base_spec, command=spec.command, url=spec.url)
        # The base's settings, so that a change cannot keep its own break from being called.
        generated, no_generated_reason = self.generated_calls(base_spec or spec, policy)
        return Plan(
            baseline,
            base_spec,
            makes_calls=not self.skipped.calls,
            probes_revisions=not self.skipped.revisions,
            tries_package=has_package(spec, base_spec) and not self.skipped.package,
            generated=generated,
            no_generated_reason=no_generated_reason,
            clients=policy.clients,
            in_scope=policy.in_scope,
        )

    def generated_calls(self, spec: ServerSpec, policy: Policy) -> tuple[GeneratedSettings | None, str]:
        """The settings of the generated calls, or why none is made."""
        settings = spec.generated_calls
        if not settings.is_on or not policy.run_base:
            return None, say("{} is false.", "run-base" if settings.is_on else "generated-calls")
        if self.skipped.generated_calls or self.skipped.calls:
            flag = "--no-generated-calls" if self.skipped.generated_calls else "--no-calls"
            return None, say("they were skipped ({}). CI makes them.", flag)
        return settings, ""
