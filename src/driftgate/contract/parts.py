"""The one table of the parts that a contract may record or leave out. A part that is left out is not compared."""

from typing import Any, NamedTuple

from driftgate.contract.model import Contract
from driftgate.contract.surfaces import SURFACES


class Part(NamedTuple):
    key: str  # in a baseline
    attribute: str  # of a `Contract`
    kind: type  # of its JSON
    since: int = 1  # the first format of the baseline that has it

    def of(self, contract: Contract) -> Any:
        return getattr(contract, self.attribute)


PARTS = (
    *(Part(surface.key, surface.attribute, list) for surface in SURFACES),
    Part("capabilities", "capabilities", dict),
    Part("greeting", "greeting", dict),
    Part("protocolVersion", "protocol_version", str),
    Part("clientCapabilities", "client_capabilities", dict),
    Part("calls", "calls", list, since=2),
    Part("revisions", "revisions", dict, since=2),
    Part("views", "views", dict, since=2),
    Part("stdout", "stdout", list, since=2),
    Part("lateTools", "late_tools", list, since=3),
    Part("refusedMessages", "refused_messages", list, since=3),
    Part("http", "http", dict, since=3),
    Part("audiences", "audiences", dict, since=3),
)


def parts_of_format(number: int) -> list[Part]:
    return [part for part in PARTS if part.since <= number]


def records_less(contract: Contract, than: Contract) -> bool:
    """Whether a comparison with this contract would skip a part that the other one covers."""
    if contract.lossy and not than.lossy:
        return True
    return any(part.of(contract) is None and part.of(than) is not None for part in PARTS)
