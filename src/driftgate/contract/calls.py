"""The calls that a maintainer lists."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ListedCall:
    """A call as it is written in the config, with nothing expanded."""

    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str | None = None  # lets a later call use a value of this one's result
