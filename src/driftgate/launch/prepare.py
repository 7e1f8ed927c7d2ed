"""A server's settings, checked and with every variable expanded."""

import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from driftgate.contract.model import REVISIONS
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.environment import Expander
from driftgate.launch.host import Host
from driftgate.launch.redaction import Redactor, machine_paths
from driftgate.launch.secrets import Secret, secrets_in, secrets_in_command
from driftgate.text import Sentence, listing, say

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_HEADER_VALUE = re.compile(r"[\t -~]*")


class Address(NamedTuple):
    host: str
    port: int


@dataclass(frozen=True)
class Launch:
    spec: ServerSpec
    cwd: Path
    argv: tuple[str, ...] = field(repr=False)
    url: str | None = field(repr=False)
    env: dict[str, str] = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    redactor: Redactor = field(repr=False)
    scratch: Path | None = None


def prepare(spec: ServerSpec, host: Host, scratch: Path | None = None) -> Launch:
    """`scratch` is the folder that `${DRIFTGATE_SCRATCH}` names."""
    _check_protocol(spec)
    expander = Expander(host, scratch)
    argv = tuple(expander.expand(word, say("the command")) for word in command_words(spec.command))
    url = None
    if spec.url:
        url = expander.expand(spec.url, say("the URL")).strip()
    env = expander.environment(spec.env, inherits_all=spec.inherit_env)
    headers = {}
    for name, value in spec.headers.items():
        headers[name] = expander.expand(value, say("the header {}", name)).strip()

    _check_address(spec, argv, url)
    _check_headers(headers)
    secrets = [Secret(token, "token") for token in host.withheld]
    secrets += secrets_in_command(argv)
    for text in (url, spec.setup, spec.before_calls, host.setup):
        secrets += secrets_in(text or "")
    for name, value in [*env.items(), *expander.used, *headers.items()]:
        secrets += secrets_in(value, name)
    # A workflow can put a secret under any name. In "Bearer TOKEN", the token may be quoted on its own.
    secrets += [Secret(value) for _, value in [*expander.used, *headers.items()]]
    secrets += [Secret(value.split()[-1]) for value in headers.values() if value]
    redactor = Redactor(secrets, machine_paths(_labelled_folders(host, scratch)))
    cwd = (host.root / (spec.cwd or "")).absolute()
    return Launch(spec, cwd, argv, url, env, headers, redactor, scratch)


def _labelled_folders(host: Host, scratch: Path | None) -> dict[Path, str]:
    """The folders that differ between machines or starts, and what a baseline calls them."""
    folders = {}
    for variables in (host.environ, host.env_overrides):
        for name in ("HOME", "USERPROFILE"):
            if home := variables.get(name):
                folders[Path(home)] = "<home>"
    folders[host.root] = "<root>"
    if scratch is not None:
        folders[scratch] = "<scratch>"
    return folders


def address_of(url: str) -> Address | None:
    """Where an HTTP URL leads, or `None` if it is not a valid one."""
    try:
        parts = urlsplit(url)
        port = parts.port
        (parts.hostname or "").encode("idna")
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname or not url.isprintable():
        return None
    return Address(parts.hostname, port or _DEFAULT_PORTS[parts.scheme])


def shown_url(url: str) -> str:
    """The URL without the parts that tend to hold credentials."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def command_words(command: str | tuple[str, ...] | None) -> list[str]:
    """A command as its program and arguments, with nothing expanded."""
    if not isinstance(command, str):
        return list(command or ())
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if os.name == "nt":
        lexer.escape = ""
    try:
        words = list(lexer)
    except ValueError:
        message = say("The command has an unclosed quote, or ends in a backslash.")
        raise _invalid(message, say("Correct it, or write the command as a list.")) from None
    for word in command.split():
        if word in ("&&", "||", "|") and word in words:
            message = say("The command uses {}, and no shell runs it.", word)
            raise _invalid(message, say("Use {} and {}, or write {}.", "setup", "cwd", "sh -c '...'"))
    return words


def _check_protocol(spec: ServerSpec) -> None:
    if spec.protocol is not None and spec.protocol not in REVISIONS:
        message = say("The protocol revision {} is not known.", spec.protocol)
        raise _invalid(message, say("Use one of {}.", listing(list(REVISIONS))))


def _check_address(spec: ServerSpec, argv: tuple[str, ...], url: str | None) -> None:
    if not argv and url is None:
        message = say("The server {} has no command and no URL.", spec.name)
        raise _invalid(message, say("Set {} or {}.", "command", "url"))
    if url is not None and address_of(url) is None:
        message = say("The URL of the server {} is not a valid HTTP address.", spec.name)
        raise _invalid(message, say("Write it in full, like {}.", "http://127.0.0.1:8000/mcp"))


def _check_headers(headers: dict[str, str]) -> None:
    for name, value in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
            message = say("The header {} holds a character that HTTP does not allow.", name)
            raise _invalid(message, say("Use one line of ASCII, with no space or colon in the name."))


def _invalid(message: Sentence, suggestion: Sentence) -> EvolutionError:
    return EvolutionError("INVALID_CONFIG", message, suggestion=suggestion)
