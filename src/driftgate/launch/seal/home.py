"""A sealed server's own home: empty, apart from links to the toolchains and packages that the real one holds."""

import os
from collections.abc import Mapping
from pathlib import Path

# The links lead out of the writable folders, so all of this can only be read.
_TOOLCHAINS = """
    .asdf .tool-versions .pyenv .nvm .volta .bun .deno .yarn .cargo .rustup .m2 .gradle .nuget .dotnet .gem go
    .local/bin .local/lib .config/mise .config/go .config/uv
    .local/share/uv .local/share/mise .local/share/pnpm .local/share/virtualenvs .local/share/hatch .local/share/pdm
    .cache/pypoetry/virtualenvs .cache/node .cache/deno .cache/ms-playwright .cache/puppeteer .cache/huggingface/hub
"""
_XDG_FOLDERS = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}
# The server has been started unsealed before, so its launcher has nothing left to install.
_NO_INSTALLS = {
    "UV_NO_SYNC": "1",
    "UV_OFFLINE": "1",
    "NPM_CONFIG_OFFLINE": "true",
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    "GOPROXY": "off",
    "CARGO_NET_OFFLINE": "true",
}
_MOVED = ("XDG_RUNTIME_DIR", "UV_CACHE_DIR", "NPM_CONFIG_CACHE", "GOCACHE", *_XDG_FOLDERS)


def move_home(environment: Mapping[str, str], home: Path) -> dict[str, str]:
    """Furnish the empty folder `home`. Returns the environment of a server that lives there."""
    (home / "tmp").mkdir()
    for name in _TOOLCHAINS.split():
        _link(home / name, _real_place(name, environment))
    kept = {name: value for name, value in environment.items() if name.upper() not in _MOVED}
    return kept | _NO_INSTALLS | {"HOME": str(home)} | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(home / "tmp"))


def _real_place(name: str, environment: Mapping[str, str]) -> Path:
    for variable, folder in _XDG_FOLDERS.items():
        if name.startswith(f"{folder}/") and environment.get(variable):
            return Path(environment[variable], name.removeprefix(f"{folder}/"))
    return Path(environment.get("HOME") or "/nonexistent", name)


def _link(link: Path, target: Path) -> None:
    if os.path.exists(target):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)
