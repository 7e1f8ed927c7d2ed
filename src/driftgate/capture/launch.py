"""A server's settings, checked and with every variable expanded."""

import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from driftgate.capture.environment import Expander, inherited
from driftgate.capture.redaction import Redactor, machine_paths, secrets_in
from driftgate.capture.spec import REVISIONS, Host, ServerSpec
from driftgate.errors import EvolutionError
from driftgate.text import Sentence, listing, say

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_HEADER_VALUE = re.compile(r"[\t -~]*")


@dataclass(frozen=True)
class Launch:
    spec: ServerSpec
    cwd: Path
    argv: tuple[str, ...] = field(repr=False)
    url: str | None = field(repr=False)
    env: dict[str, str] = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    redactor: Redactor = field(repr=False)


def prepare(spec: ServerSpec, host: Host) -> Launch:
    if spec.protocol is not None and spec.protocol not in REVISIONS:
        message = say("The protocol revision {} is not known.", spec.protocol)
        raise _invalid(message, say("Use one of {}.", listing(list(REVISIONS))))
    expander = Expander(host)
    argv = tuple(expander.expand(word, say("the command")) for word in _words(spec.command))
    url = expander.expand(spec.url, say("the URL")).strip() if spec.url else None
    env = {name: expander.expand(value, say("{}", f"env.{name}")) for name, value in spec.env.items()}
    headers = {name: expander.expand(value, say("the header {}", name)).strip() for name, value in spec.headers.items()}
    if not argv and url is None:
        message = say("The server {} has no command and no URL.", spec.name)
        raise _invalid(message, say("Set {} or {}.", "command", "url"))
    if url is not None and address_of(url) is None:
        message = say("The URL of the server {} is not a valid HTTP address.", spec.name)
        raise _invalid(message, say("Write it in full, like {}.", "http://127.0.0.1:8000/mcp"))
    _check_headers(headers)
    env = inherited(host, spec.inherit_env) | env
    secrets = secrets_in(expander.used, env, headers, url, host.withheld, argv[1:])
    homes = [
        variables.get(name) for variables in (host.environ, host.env_overrides) for name in ("HOME", "USERPROFILE")
    ]
    redactor = Redactor(secrets, machine_paths(host.root, homes))
    return Launch(spec, (host.root / (spec.cwd or "")).absolute(), argv, url, env, headers, redactor)


def address_of(url: str) -> tuple[str, int] | None:
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
        (parts.hostname or "").encode("idna")
    except ValueError:
        return None
    is_valid = parts.scheme in ("http", "https") and url.isprintable()
    return (parts.hostname, port) if is_valid and parts.hostname and port else None


def shown_url(url: str) -> str:
    """The URL without the parts that tend to hold credentials."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _words(command: str | tuple[str, ...] | None) -> list[str]:
    if not isinstance(command, str):
        return list(command or ())
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":
        lexer.escape = ""
    try:
        words = list(lexer)
    except ValueError:
        message = say("The command has an unclosed quote, or ends in a backslash.")
        raise _invalid(message, say("Correct it, or write the command as a list.")) from None
    if operator := next((word for word in command.split() if word in ("&&", "||", "|") and word in words), None):
        message = say("The command uses {}, and no shell runs it.", operator)
        raise _invalid(message, say("Use {} and {}, or write {}.", "setup", "cwd", "sh -c '...'"))
    return words


def _check_headers(headers: dict[str, str]) -> None:
    for name, value in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
            message = say("The header {} holds a character that HTTP does not allow.", name)
            raise _invalid(message, say("Use one line of ASCII, with no space or colon in the name."))


def _invalid(message: Sentence, suggestion: Sentence) -> EvolutionError:
    return EvolutionError("INVALID_CONFIG", message, suggestion=suggestion)
