"""Telling a server that runs a published copy from one that runs the project's own source.

No change to the project can alter a published copy, so a check of one can never fail.
Only the words of the settings are read. What they leave open is taken for the source.
"""

import ipaddress
import re
import shlex
from collections.abc import Sequence
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from driftgate.contract.spec import ServerSpec
from driftgate.text import Sentence, say

# Each of these fetches the package that is named after it, and runs it.
_FETCHERS = (
    ("uvx",),
    ("uv", "tool", "run"),
    ("pipx", "run"),
    ("npx",),
    ("npm", "exec"),
    ("npm", "x"),
    ("pnpx",),
    ("pnpm", "dlx"),
    ("yarn", "dlx"),
    ("bunx",),
    ("bun", "x"),
)
# Packages that are fetched only to run the project's code.
_RUNNERS = re.compile(
    r"tsx|ts-node(-esm|-dev)?|vite-node|jiti|esno|nodemon|node|bun|deno|npm|pnpm|yarn|corepack|nx|turbo|next|wrangler"
    r"|cross-env|dotenv(-cli)?|@dotenvx/dotenvx|python[\d.]*|uv|poetry|pdm|hatch|pipenv|uvicorn|fastmcp|mcp"
)
_SOURCE_OPTIONS = ("--from", "--spec", "--package", "-p", "--with", "--with-editable")
_OPTIONS_WITH_A_VALUE = (
    *_SOURCE_OPTIONS,
    *("--python", "--with-requirements", "--index", "--index-url", "--default-index", "--extra-index-url"),
    *("--registry", "--directory", "--project", "--prefix", "--env-file", "--workspace", "-w", "--extra", "--group"),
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

    words = _without_wrappers(command_words(spec.command))
    if not words:
        return None
    if words[0] in ("docker", "podman") and "run" in words[1:3]:
        return _ready_made_image(words, f"{shared_setup or ''}\n{spec.setup or ''}")

    package = _fetched_package(words)
    if package is None:
        return None
    return say("a published copy of {}", _without_credentials(package))


def command_words(command: str | Sequence[str] | None) -> list[str]:
    if not isinstance(command, str):
        return list(command or ())
    try:
        return shlex.split(command)
    except ValueError:  # starting the server reports the unclosed quote
        return command.split()


def program_name(word: str) -> str:
    """`npx` for `/usr/bin/npx` and for `npx.cmd`."""
    name = PurePosixPath(word.replace("\\", "/")).name
    return re.sub(r"\.(exe|cmd)$", "", name)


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
        return _without_wrappers(command_words(last_command))
    return [program, *rest]


def _fetched_package(words: list[str]) -> str | None:
    for fetcher in _FETCHERS:
        if tuple(words[: len(fetcher)]) == fetcher:
            return _package_unless_local(words[len(fetcher) :])

    if words[0] not in ("uv", "deno", "go") or words[1:2] != ["run"]:
        return None
    sources, command = _split_options(words[2:])
    if not command:
        return None
    if _REMOTE_CODE.fullmatch(command[0]):
        return command[0]
    # `uv run --with NAME NAME` is `uvx NAME` spelled out.
    if "--with" in words and command[0] in map(_without_version, sources):
        return _package_unless_local(words[2:])
    return None


def _package_unless_local(arguments: list[str]) -> str | None:
    sources, command = _split_options(arguments)
    if not command:
        return None
    options = arguments[: len(arguments) - len(command)]
    if "--no-install" in options or "--no" in options:
        return None
    if any(_LOCAL_PATH.match(source) for source in [*sources, command[0]]):
        return None

    package = _without_version(command[0])
    if _RUNNERS.fullmatch(package):
        # As in `npx pnpm dlx NAME`.
        return _fetched_package(_without_wrappers([package, *command[1:]]))
    # A tool that we do not know, as in `npx some-loader src/index.ts`.
    if any(_SOURCE_FILE.fullmatch(word) for word in command[:2]):
        return None
    return command[0]


def _split_options(arguments: list[str]) -> tuple[list[str], list[str]]:
    """The packages that a launcher's own options name, and the command that follows those options."""
    sources = []
    rest = list(arguments)
    while rest and rest[0].startswith("-"):
        option, has_value, value = rest.pop(0).partition("=")
        if option in _OPTIONS_WITH_A_VALUE and not has_value and rest:
            value = rest.pop(0)
        if option in _SOURCE_OPTIONS:
            sources.append(value)
    return sources, rest


def _without_version(package: str) -> str:
    # A scope's `@` comes first, and starts no version.
    return package[:1] + re.split(r"[@=<>~\[]", package[1:])[0]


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
