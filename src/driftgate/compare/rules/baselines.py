"""A shorthand for the examples that need more than a listing."""

from typing import Any

from driftgate.compare.rules.model import Listing, tool

_KEYS = (
    *("prompts", "resources", "resourceTemplates", "capabilities", "greeting", "protocolVersion", "clientCapabilities"),
    *("calls", "revisions", "views", "stdout"),
)


def baseline(**recorded: Any) -> Listing:
    """A baseline of one tool, which records nothing else but this."""
    return {"format": 2, **tool(), **recorded, "unrecorded": [key for key in _KEYS if key not in recorded]}
