"""All that one run learned about a server."""

from dataclasses import dataclass

from driftgate.contract.model import Contract, Item


@dataclass(frozen=True)
class Observation:
    contract: Contract  # what a fresh baseline holds
    warnings: tuple[str, ...] = ()
    package: Item | None = None  # what trying the package showed, as JSON

    @property
    def compared(self) -> Contract:
        """The contract to hold against the baseline."""
        return self.contract
