"""What a repository asks of a check."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from driftgate.compare.changes import SchemaChange
from driftgate.compare.hazards import DEFAULT_CLIENTS
from driftgate.compare.renames import DEFAULT_THRESHOLD
from driftgate.compare.rules import CHANGE_TYPES, ChangeType
from driftgate.contract.masking import mask
from driftgate.contract.model import Contract

FAIL_ON = ("never", *CHANGE_TYPES)  # from the loosest to the strictest


@dataclass(frozen=True)
class Policy:
    fail_on: str | None = None  # unset means "breaking", but leaves the choice to a flag or an input
    rules: Mapping[str, ChangeType] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()
    ignore_paths: tuple[str, ...] = ()
    require_baseline: bool = False
    rename_threshold: float = DEFAULT_THRESHOLD
    clients: tuple[str, ...] = DEFAULT_CLIENTS
    fail_on_hazards: bool = False
    allow_deprecated_removal: bool = False
    template: str | None = None

    @property
    def failing_types(self) -> tuple[ChangeType, ...]:
        return CHANGE_TYPES[: FAIL_ON.index(self.fail_on or "breaking")]

    def failing_on(self, requested: str | None, *, may_loosen: bool) -> "Policy":
        levels = [level for level in (requested, None if requested and may_loosen else self.fail_on) if level]
        return replace(self, fail_on=max(levels, key=FAIL_ON.index, default=None))

    def in_scope(self, contract: Contract) -> Contract:
        """The contract without what the policy ignores."""
        if self.ignore and contract.tools:
            kept = [tool for tool in contract.tools if not any(fnmatchcase(tool["name"], p) for p in self.ignore)]
            contract = replace(contract, tools=kept)
        return mask(contract, self.ignore_paths) if self.ignore_paths else contract

    def reclassified(self, changes: Iterable[SchemaChange]) -> list[SchemaChange]:
        return [replace(c, type=self.rules[c.rule]) if c.rule in self.rules else c for c in changes]
