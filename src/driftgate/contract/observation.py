"""All that one run learned about a server."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from driftgate.contract.audiences import with_stateless_calls
from driftgate.contract.calls import CallRecord
from driftgate.contract.model import Contract
from driftgate.errors import EvolutionError


@dataclass(frozen=True)
class BaseServer:
    """What the base showed when it ran beside the change, or why there is no base server."""

    contract: Contract | None = None  # with what came of the baseline's calls
    reason: str = ""
    is_the_change: bool = False  # the files are the same, so the change's own run stands for the base's
    # It ran on the change's dependencies, which differ from its own. So what fails there may be the change's doing.
    has_changes_dependencies: bool = False
    lacks: str = ""  # a file that the change has, which git lacks and the base's setup did not make

    @property
    def may_excuse(self) -> bool:
        """Whether a call that fails on it fails through the base's own fault."""
        return not self.has_changes_dependencies and not self.lacks

    @property
    def ran(self) -> bool:
        return self.contract is not None and not self.is_the_change


@dataclass(frozen=True)
class Observation:
    contract: Contract  # what a fresh baseline holds
    warnings: tuple[str, ...] = ()
    records: Mapping[str, Any] = field(default_factory=dict)  # each observer's, by its name
    replayed: tuple[CallRecord, ...] | None = None  # what came of the baseline's calls, where it has any
    skipped_calls: bool = False  # no call was made, so the records are the baseline's own
    base: BaseServer | None = None
    release: Contract | None = None  # what the last release lists, where the verdict needed it to be run
    replayed_statelessly: tuple[CallRecord, ...] | None = None  # as `replayed`, for a server of both eras

    @property
    def compared(self) -> Contract:
        """The contract to hold against the baseline."""
        contract = self.contract
        if self.replayed_statelessly is not None:
            contract = with_stateless_calls(contract, self.replayed_statelessly)
        return contract if self.replayed is None else replace(contract, calls=self.replayed)


# What a server showed, or why it could not be observed.
Outcome = Observation | EvolutionError
