"""A sealed server's own home: empty, apart from links to the toolchains and packages that the real one holds.

The links lead out of the writable folders, so what is behind them can only be read.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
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

    place: str
    variable: str
    # For its parts: the depth to which folders are made anew. What lies deeper is linked.
    depths: dict[str, int]


_UV_CACHE = _Cache(".cache/uv", "UV_CACHE_DIR", {"": 2})
_UV_TOOLS = _Cache(".local/share/uv/tools", "UV_TOOL_DIR", {"": 1})
_NPM_CACHE = _Cache(".npm", "NPM_CONFIG_CACHE", {"_cacache/index-v5": 3, "_cacache/content-v2": 0, "_npx": 2})
_GO_CACHE = _Cache(".cache/go-build", "GOCACHE", {"": 2})
# The server has been started unsealed before, so its launcher has nothing left to install.
_NO_INSTALLS = {
    "UV_NO_SYNC": "1",
    "UV_OFFLINE": "1",
    "NPM_CONFIG_OFFLINE": "true",
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    "GOPROXY": "off",
    "CARGO_NET_OFFLINE": "true",
}
_MOVED = {
    "XDG_RUNTIME_DIR",
    *_XDG_FOLDERS,
    *(cache.variable for cache in (_UV_CACHE, _UV_TOOLS, _NPM_CACHE, _GO_CACHE)),
}


def move_home(environment: Mapping[str, str], command: Sequence[str], cwd: Path, home: Path) -> dict[str, str]:
    """Furnish the empty folder `home` for this command. Returns the environment of a server that lives there."""
    (home / "tmp").mkdir()
    for place in _TOOLCHAINS.split():
        _mirror(_real_place(place, environment), home / place, 0)
    in_capitals = {name.upper(): value for name, value in environment.items()}
    for cache in _caches_for(" ".join(command), cwd):
        real = in_capitals.get(cache.variable) or _real_place(cache.place, environment)
        for part, depth in cache.depths.items():
            _mirror(Path(real, part), home / cache.place / part, depth)
    kept = {name: value for name, value in environment.items() if name.upper() not in _MOVED}
    return kept | _NO_INSTALLS | {"HOME": str(home)} | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(home / "tmp"))


def _caches_for(command: str, cwd: Path) -> Iterator[_Cache]:
    """A cache can have many thousands of entries, so it is mirrored only for a command that reads it."""
    if re.search(r"\buvx?\s", command):
        yield from (_UV_CACHE, _UV_TOOLS)
    if re.search(r"\bgo run\b", command):
        yield _GO_CACHE
    for program in re.findall(r"\b(?:npx|npm exec)(?:\s+-\S*)*\s+(\S+)", command):
        if not any(os.path.exists(folder / "node_modules/.bin" / program) for folder in (cwd, *cwd.parents)):
            yield _NPM_CACHE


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
            # The launcher writes these anew: its locks and markers, and what uv learns of an interpreter.
            if not name.startswith((".", "interpreter-v")):
                _mirror(real / name, mirror / name, depth - 1)
