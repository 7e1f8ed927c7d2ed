"""The one verdict from which the report, the status, the outputs and the exit code all derive."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import Literal, NamedTuple

from driftgate.compare.calls import CallCoverage
from driftgate.compare.changes import Acceptable, Hazard, SchemaChange
from driftgate.compare.rules import CHANGE_TYPES, ChangeType
from driftgate.contract.generated import GeneratedCalls
from driftgate.contract.model import Contract
from driftgate.contract.observation import BaseServer, Observation
from driftgate.errors import EvolutionError
from driftgate.policy.model import Policy

_BUMPS = {"breaking": "major", "non-breaking": "minor", "patch": "patch"}

# How the baseline that would be merged relates to the live server, where that needs saying.
BaselineState = Literal["current", "absent", "outdated", "edited", "deleted"]


@dataclass(frozen=True)
class ServerResult:
    server: str
    changes: list[SchemaChange] = field(default_factory=list)
    hazards: list[Hazard] = field(default_factory=list)
    error: EvolutionError | None = None
    missing_baseline: bool = False  # there was nothing to compare with
    baseline: BaselineState = "current"
    notes: list[str] = field(default_factory=list)
    asides: list[str] = field(default_factory=list)  # notes that are no reason to post a report
    tokens: tuple[int, int] | None = None  # the estimated size of the tool list, before and after
    live: Observation | None = None
    calls: CallCoverage | None = None
    generated: GeneratedCalls | None = None  # where generated calls were wanted, and had a base
    since_release: ChangeType | None = None  # the worst change since the last release, if the version is too small
    on_file: Contract | None = None  # the baseline as the change has it, if it is ours and can be read

    @property
    def base_server(self) -> BaseServer:
        if self.live is None:
            return BaseServer(reason="the change's server was not observed.")
        return self.live.base or BaseServer(reason="this check has no base.")


class Invocation(NamedTuple):
    """How the check was run, so that the commands in its report reach the same server and base."""

    server: str | None = None
    flags: Mapping[str, str | None] = MappingProxyType({})


@dataclass(frozen=True)
class Verdict:
    results: list[ServerResult]
    policy: Policy = field(default_factory=Policy)
    error: EvolutionError | None = None  # one that stopped the whole check
    base: str | None = None  # what was compared with, when that is another commit
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # shown with a report, but no reason to post one
    origin: str | None = None  # where the live contracts came from, if the reader should know
    invocation: Invocation = field(default_factory=Invocation)
    template: str | None = None  # the text of the repository's own comment template
    answerable_commit: str | None = None  # the head, where a comment on the pull request can accept or refresh it

    @cached_property
    def changes(self) -> list[SchemaChange]:
        return [change for result in self.results for change in result.changes]

    @property
    def errors(self) -> list[EvolutionError]:
        return [error for error in (self.error, *(result.error for result in self.results)) if error]

    @property
    def hazards(self) -> list[Hazard]:
        return [hazard for result in self.results for hazard in result.hazards]

    def count(self, change_type: ChangeType) -> int:
        return sum(change.type == change_type for change in self.changes)

    @property
    def worst(self) -> str:
        return next((change_type for change_type in CHANGE_TYPES if self.count(change_type)), "unchanged")

    @property
    def name(self) -> str:
        return "error" if self.errors else self.worst

    @property
    def bump(self) -> str:
        """A version that is too small calls for what changed since the last release, and is no change itself."""
        types = {change.type for change in self.changes if change.rule != "version-too-small"}
        types |= {result.since_release for result in self.results if result.since_release}
        for change_type in CHANGE_TYPES:
            if change_type in types:
                return _BUMPS[change_type]
        return "none"

    @cached_property
    def failing(self) -> list[SchemaChange]:
        types = self.policy.failing_types
        return [change for change in self.changes if change.type in types and not change.accepted]

    @property
    def failing_hazards(self) -> list[Hazard]:
        """One for each id."""
        return list({hazard.id: hazard for hazard in self.hazards if hazard.fails and not hazard.accepted}.values())

    @property
    def to_accept(self) -> list[Acceptable]:
        """What fails the check until it is fixed or accepted."""
        return [*self.failing, *self.failing_hazards]

    def fails_on_baseline(self, result: ServerResult) -> bool:
        if self.base is None and result.missing_baseline:
            return True
        if result.baseline == "current" or not self.policy.failing_types:
            return False
        if result.baseline in ("edited", "deleted") or self.policy.require_baseline:
            return True
        # Merged as it is, an accepted break would be blamed on every later pull request.
        return any(change.accepted for change in result.changes) or any(hazard.accepted for hazard in result.hazards)

    @property
    def passed(self) -> bool:
        failures = (self.errors, self.to_accept, *map(self.fails_on_baseline, self.results))
        return not any(failures)

    @property
    def exit_code(self) -> int:
        return 2 if self.errors else 0 if self.passed else 1

    @property
    def has_news(self) -> bool:
        """Whether there is anything that a reviewer should be told."""
        about_baselines = any(result.missing_baseline or result.baseline != "current" for result in self.results)
        return bool(self.errors or self.changes or self.hazards or self.notes or about_baselines)
