"""What a server may be called."""

import re

from driftgate.errors import EvolutionError
from driftgate.text import say, shorten, visible

_NAME_LIMIT = 100
_UNSAFE_IN_NAME = re.compile(r'[<>:"/\\|?*]|^[. ]|[. ]$')
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\.|$)", re.IGNORECASE)


def check_server_name(name: str, source: str) -> None:
    """The name becomes `.driftgate/<name>.json`, so it must be one plain file name on every system."""
    fits = name and visible(name) == name and len(name.encode()) <= _NAME_LIMIT
    if not fits or _UNSAFE_IN_NAME.search(name) or _WINDOWS_DEVICE.match(name):
        raise EvolutionError(
            "INVALID_SERVER_NAME",
            say("The server name {} in {} cannot be used as a file name.", shorten(name, 120) or '""', source),
            path=source,
            suggestion=say(f"Use up to {_NAME_LIMIT} letters, digits, hyphens and underscores."),
        )
