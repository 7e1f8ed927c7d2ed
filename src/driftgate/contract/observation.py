"""All that one run learned about a server."""

from dataclasses import dataclass, replace

from driftgate.contract.calls import CallRecord
from driftgate.contract.model import Contract, Item
from driftgate.errors import EvolutionError


@dataclass(frozen=True)
class Observation:
    contract: Contract  # what a fresh baseline holds
    warnings: tuple[str, ...] = ()
    package: Item | None = None  # what trying the package showed, as JSON
    replayed: tuple[CallRecord, ...] | None = None  # what came of the baseline's calls, where it has any
    skipped_calls: bool = False  # no call was made, so the records are the baseline's own

    @property
    def compared(self) -> Contract:
        """The contract to hold against the baseline."""
        if self.replayed is None:
            return self.contract
        return replace(self.contract, calls=self.replayed)


# What a server showed, or why it could not be observed.
Outcome = Observation | EvolutionError
