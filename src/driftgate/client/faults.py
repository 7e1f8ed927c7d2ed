"""The errors that more than one transport raises."""

from typing import Any

from driftgate import sizes
from driftgate.errors import EvolutionError
from driftgate.text import Sentence, say

METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
# Header mismatch, missing capability and unsupported revision: only a stateless server sends these.
STATELESS_ERRORS = (-32020, -32021, -32022)
# A gateway's statuses when it is busy, which say nothing about the server behind it.
BUSY = (429, 502, 503, 504)


class RefusalError(EvolutionError):
    """The server answered a request with an error. `rpc_code` is `None` when only HTTP refused it."""

    def __init__(
        self,
        message: Sentence,
        suggestion: Sentence,
        rpc_code: int | None,
        status: int | None,
        data: Any = None,
        reason: str | None = None,
    ) -> None:
        super().__init__("SERVER_ERROR" if rpc_code is not None else "HTTP_ERROR", message, suggestion=suggestion)
        self.reason = reason or message  # the server's own words, where it had any
        self.rpc_code = rpc_code
        self.status = status
        self.data = data

    @property
    def is_passing(self) -> bool:
        """Whether it speaks of the server's load or health, rather than of the request."""
        return self.status is not None and (self.status == 429 or self.status >= 500)


def protocol_error(message: Sentence) -> EvolutionError:
    return EvolutionError("PROTOCOL_ERROR", message, suggestion=say("Fix the server: other clients meet this too."))


def bad_utf8() -> EvolutionError:
    suggestion = say("MCP messages are UTF-8. Set the encoding of the server's output.")
    message = say("The server sent a message that is not valid UTF-8.")
    return EvolutionError("PROTOCOL_ERROR", message, suggestion=suggestion)


def over_limit(amount: str) -> EvolutionError:
    message = say(f"The server sent more than the limit of {amount}.")
    return EvolutionError("LIMIT_EXCEEDED", message, suggestion=say("Look for a loop that writes without end."))


def too_many_bytes() -> EvolutionError:
    return over_limit(sizes.megabytes(sizes.MAX_BYTES))
