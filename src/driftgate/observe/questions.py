"""What one start of a server is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from driftgate.contract.calls import ListedCall
from driftgate.contract.model import Contract


@dataclass(frozen=True)
class Questions:
    """Besides the lists, which are always asked for."""

    calls: Sequence[ListedCall] = ()
    discovers_first: bool = False  # over stdio: ask for the stateless revision ahead of the handshake
    revisions: Sequence[str] = ()  # ask for these at the end
    # The revisions that the server is known to have answered. It gets its whole timeout to answer them again.
    expected: Sequence[str] = ()


@dataclass
class Answers:
    """Which revisions a server answers. One that it failed on, or was silent about, is left out."""

    # To the first request of a connection, which is how a client would ask.
    fresh: dict[str, bool] = field(default_factory=dict)
    # To another handshake on a used connection. The protocol does not promise that this works, so only yes is sure.
    repeated: dict[str, bool] = field(default_factory=dict)
    greets_after_discovery: bool = False  # the handshake still works after a stateless request


@dataclass(frozen=True)
class Visit:
    contract: Contract  # with the calls of this one start, and without revisions
    answers: Answers
    has_broken_off: bool  # a call ended the conversation, so no revision was asked for after it
