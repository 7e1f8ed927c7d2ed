"""What a repository asks of a check."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from driftgate.compare.changes import Hazard
from driftgate.compare.hazards import DEFAULT_CLIENTS, loses_a_popular_client
from driftgate.compare.location import Location
from driftgate.compare.renames import DEFAULT_THRESHOLD
from driftgate.compare.rules import CHANGE_TYPES, ChangeType
from driftgate.contract.audiences import with_each_listing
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
    fail_on_hazards: bool | None = None  # unset means those that lose a popular client
    allow_deprecated_removal: bool = False
    template: str | None = None
    run_base: bool = True
    users_run: str = "main"  # or "releases"

    @property
    def failing_types(self) -> tuple[ChangeType, ...]:
        return CHANGE_TYPES[: FAIL_ON.index(self.fail_on or "breaking")]

    def failing_on(self, requested: str | None, *, may_loosen: bool) -> "Policy":
        """The policy with the level that a flag or an input asks for."""
        if requested is None:
            return self
        if may_loosen or self.fail_on is None:
            return replace(self, fail_on=requested)
        return replace(self, fail_on=max(requested, self.fail_on, key=FAIL_ON.index))

    def fails_on(self, hazard: Hazard) -> bool:
        if not self.failing_types:
            return False
        return loses_a_popular_client(hazard) if self.fail_on_hazards is None else self.fail_on_hazards

    def ignores(self, location: Location) -> bool:
        return location.tool is not None and self._ignores_tool(location.tool)

    def in_scope(self, contract: Contract) -> Contract:
        """The contract without what is ignored, which then can neither be paired as a rename nor spoil a proof."""
        return mask(with_each_listing(contract, self._without_ignored_tools), self.ignore_paths)

    def _without_ignored_tools(self, listing: Contract) -> Contract:
        if not self.ignore or not listing.tools:
            return listing
        return replace(listing, tools=[tool for tool in listing.tools if not self._ignores_tool(tool["name"])])

    def _ignores_tool(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.ignore)
