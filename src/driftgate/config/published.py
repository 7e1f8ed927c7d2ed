"""Telling a server that runs a published copy from one that runs the project's own source.

No change to the project can alter a published copy, so a check of one can never fail.
Only the words of the settings are read. What they leave open is taken for the source.
"""

import ipaddress
import re
from urllib.parse import urlsplit

from driftgate.contract.spec import ServerSpec
from driftgate.text import Sentence, say
from driftgate.toolchains.launchers import (
    PACKAGE_OPTIONS,
    Launcher,
    launcher_in,
    program_name,
    split_options,
    without_version,
    words_of,
)

# Packages that are fetched only to run the project's code.
_RUNNERS = re.compile(
    r"tsx|ts-node(-esm|-dev)?|vite-node|jiti|esno|nodemon|node|bun|deno|npm|pnpm|yarn|corepack|nx|turbo|next|wrangler"
    r"|cross-env|dotenv(-cli)?|@dotenvx/dotenvx|python[\d.]*|uv|poetry|pdm|hatch|pipenv|uvicorn|fastmcp|mcp"
)
_LOCAL_PATH = re.compile(r"\.|/|file:|\$\{")
_SOURCE_FILE = re.compile(r"[^:]*\.(py|[cm]?[jt]sx?)(:\w+)?")
_REMOTE_CODE = re.compile(r"(https?|npm|jsr):.+|[\w.-]+\.\w+/.+@.+")
_BUILDS_AN_IMAGE = re.compile(r"\b(docker|podman|buildah)\b.*\b(build|bake)\b|\bmake\b")
_MOUNTS_THE_PROJECT = re.compile(r"(^|=)(\.|\$\{?PWD\}?)(/src)?/?[:,]")


def published_warning(spec: ServerSpec, shared_setup: str | None = None) -> Sentence | None:
    """A warning if the server is not the project's own source. `shared_setup` is the Action's `setup`."""
    copy = published_copy(spec, shared_setup)
    if copy is None:
        return None
    return say(
        "The server {} is {}, so no change to this project can fail the check. Start it from the project's source.",
        spec.name,
        copy,
    )


def published_copy(spec: ServerSpec, shared_setup: str | None = None) -> Sentence | None:
    """What runs in place of the source, in words. None if it may be the source."""
    if not spec.command:
        return _remote_server(spec.url or "")

    words = _without_wrappers(words_of(spec.command))
    if not words:
        return None
    if words[0] in ("docker", "podman") and "run" in words[1:3]:
        return _ready_made_image(words, f"{shared_setup or ''}\n{spec.setup or ''}")

    package = _fetched_package(words)
    if package is None:
        return None
    return say("a published copy of {}", _without_credentials(package))


def _without_wrappers(words: list[str]) -> list[str]:
    """The command that `env`, `sh -c` and the like hand over to, with its program as a bare name."""
    if not words:
        return []
    program = program_name(words[0])
    rest = words[1:]
    if program in ("env", "exec", "corepack") or "=" in words[0]:
        return _without_wrappers(rest)
    if program == "cmd" and rest[:1] == ["/c"]:
        return _without_wrappers(rest[1:])
    if program in ("sh", "bash", "zsh") and len(rest) == 2 and rest[0] in ("-c", "-lc"):
        if _BUILDS_AN_IMAGE.search(rest[1]):
            return []
        last_command = rest[1].rpartition("&&")[2]
        return _without_wrappers(words_of(last_command))
    return [program, *rest]


def _fetched_package(words: list[str]) -> str | None:
    if launcher := launcher_in(words):
        return _package_unless_local(launcher)
    if words[:2] not in (["uv", "run"], ["deno", "run"], ["go", "run"]):
        return None
    return next((word for word in split_options(words[2:]).command[:1] if _REMOTE_CODE.fullmatch(word)), None)


def _package_unless_local(launcher: Launcher) -> str | None:
    command = launcher.command
    if not command or launcher.values_of("--no-install", "--no"):
        return None
    sources = launcher.values_of(*PACKAGE_OPTIONS, "--with", "--with-editable")
    if any(_LOCAL_PATH.match(source) for source in [*sources, command[0]]):
        return None

    package = without_version(command[0])
    if _RUNNERS.fullmatch(package):
        # As in `npx pnpm dlx NAME`.
        return _fetched_package(_without_wrappers([package, *command[1:]]))
    # A tool that we do not know, as in `npx some-loader src/index.ts`.
    if any(_SOURCE_FILE.fullmatch(word) for word in command[:2]):
        return None
    return command[0]


def _without_credentials(package: str) -> str:
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", package)


def _ready_made_image(words: list[str], setup: str) -> Sentence | None:
    if _BUILDS_AN_IMAGE.search(setup) or "compose" in words:
        return None
    if any(_MOUNTS_THE_PROJECT.search(word) for word in words):
        return None
    return say("a container image that no {} builds", "setup")


def _remote_server(url: str) -> Sentence | None:
    try:
        host = urlsplit(url).hostname
    except ValueError:
        return None
    # A variable may well name a deployment of this very change.
    if not host or "${" in url.partition("?")[0] or _is_nearby(host):
        return None
    return say("the deployment at {}", host)


def _is_nearby(host: str) -> bool:
    """On this machine, or in a container beside it."""
    try:
        return ipaddress.ip_address(host).is_private
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".docker.internal"))
