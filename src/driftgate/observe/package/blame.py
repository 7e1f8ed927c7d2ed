"""Finding which of the dependencies that changed is the one that breaks the package. Each try costs an install."""

import re
from collections.abc import Callable

from driftgate.observe.package.ecosystem import Versions

# Whether the package works with these dependencies held at the source's versions, and the other suspects new.
Works = Callable[[list[str]], bool]

_MOST_CULPRITS = 3


def suspects(source: Versions, newest: Versions, log: str) -> list[str]:
    """Those that both sides have, in different versions. One that came or went only follows from these."""
    changed = [name for name in sorted(newest) if name in source and not newest[name] <= source[name]]
    # The end of a traceback is nearest to the cause.
    return sorted(changed, key=lambda name: -_last_mention(name, log))


def culprits(names: list[str], works: Works) -> list[str]:
    """The few that must be held back. The package is known to work with all of them held, and to fail with none."""
    found: list[str] = []
    remaining = names
    while True:
        count = _fewest_to_hold(found, remaining, works)
        found.append(remaining[count - 1])
        remaining = remaining[: count - 1]
        if not remaining or len(found) == _MOST_CULPRITS or works(found):
            return sorted(found)


def _fewest_to_hold(held: list[str], candidates: list[str], works: Works) -> int:
    """How many of the first candidates must be held too. The very first is the likeliest, so it is tried alone."""
    too_few = 0
    enough = len(candidates)
    count = 1
    while enough - too_few > 1:
        if works(held + candidates[:count]):
            enough = count
        else:
            too_few = count
        count = (too_few + enough) // 2
    return enough


def _last_mention(name: str, log: str) -> int:
    spellings = "[-_.]".join(re.escape(part) for part in name.split("-"))
    mentions = re.finditer(rf"(?<![\w-]){spellings}(?![\w-])", log, re.IGNORECASE)
    return max((mention.start() for mention in mentions), default=-1)
