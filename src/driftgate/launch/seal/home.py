"""A sealed server's own home: empty, apart from links to the toolchains and packages that the real one holds.

The links lead out of the writable folders, so what is behind them can only be read.
"""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

_TOOLCHAINS = """
    .asdf .tool-versions .pyenv .nvm .volta .bun .deno .yarn .cargo .rustup .m2 .gradle .nuget .dotnet .gem go
    .local/bin .local/lib .config/mise .config/go .config/uv
    .local/share/uv/python .local/share/mise .local/share/pnpm .local/share/virtualenvs .local/share/hatch
    .local/share/pdm .cache/pypoetry/virtualenvs .cache/node .cache/deno .cache/ms-playwright .cache/puppeteer
    .cache/huggingface/hub
"""
_XDG_FOLDERS = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}


class _Cache(NamedTuple):
    """A folder that a launcher reads packages from, and also writes its locks and temporary files in."""

    launchers: str  # a pattern
    place: str
    variable: str
    depth: int  # Folders are made anew to this depth, and what they hold is linked.


_CACHES = (
    _Cache("uvx?", ".cache/uv", "UV_CACHE_DIR", 2),
    _Cache("uvx?", ".local/share/uv/tools", "UV_TOOL_DIR", 1),
    _Cache("np[mx]", ".npm", "NPM_CONFIG_CACHE", 2),
    _Cache("go", ".cache/go-build", "GOCACHE", 2),
)
# The server has been started unsealed before, so its launcher has nothing left to install.
_NO_INSTALLS = {
    "UV_NO_SYNC": "1",
    "UV_OFFLINE": "1",
    "NPM_CONFIG_OFFLINE": "true",
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    "GOPROXY": "off",
    "CARGO_NET_OFFLINE": "true",
}
_MOVED = {"XDG_RUNTIME_DIR", *_XDG_FOLDERS, *(cache.variable for cache in _CACHES)}


def move_home(environment: Mapping[str, str], command: Sequence[str], home: Path) -> dict[str, str]:
    """Furnish the empty folder `home` for this command. Returns the environment of a server that lives there."""
    (home / "tmp").mkdir()
    for place in _TOOLCHAINS.split():
        _mirror(_real_place(place, environment), home / place, 0)
    in_capitals = {name.upper(): value for name, value in environment.items()}
    for cache in _CACHES:
        if re.search(rf"(?<![\w.-])({cache.launchers})(?![\w./-])", " ".join(command)):
            real = in_capitals.get(cache.variable) or _real_place(cache.place, environment)
            _mirror(Path(real), home / cache.place, cache.depth)
    kept = {name: value for name, value in environment.items() if name.upper() not in _MOVED}
    return kept | _NO_INSTALLS | {"HOME": str(home)} | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(home / "tmp"))


def _real_place(place: str, environment: Mapping[str, str]) -> Path:
    for variable, folder in _XDG_FOLDERS.items():
        if place.startswith(f"{folder}/") and environment.get(variable):
            return Path(environment[variable], place.removeprefix(f"{folder}/"))
    return Path(environment.get("HOME") or "/nonexistent", place)


def _mirror(real: Path, mirror: Path, depth: int) -> None:
    if not real.is_absolute() or not os.access(real, os.R_OK):
        return
    if depth == 0:
        mirror.parent.mkdir(parents=True, exist_ok=True)
        mirror.symlink_to(real)
    elif real.is_dir():
        mirror.mkdir(parents=True)
        for name in os.listdir(real):
            # Hidden files are locks and markers, which the launcher wants to write.
            if not name.startswith("."):
                _mirror(real / name, mirror / name, depth - 1)
