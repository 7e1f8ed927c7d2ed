"""A shorthand for the examples that need more than a listing."""

from typing import Any

from driftgate.compare.rules.model import Listing, tool
from driftgate.contract.parts import PARTS


def baseline(**recorded: Any) -> Listing:
    """A baseline of one tool, which records nothing else but this."""
    document = {"format": max(part.since for part in PARTS), **tool(), **recorded}
    return document | {"unrecorded": [part.key for part in PARTS if part.key not in document]}
