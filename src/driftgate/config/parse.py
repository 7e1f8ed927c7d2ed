"""Reading `.driftgate.yml`."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from driftgate.compare.hazards import CLIENTS
from driftgate.compare.rules import CHANGE_TYPES, RULES
from driftgate.config.calls import read_calls
from driftgate.config.names import check_server_name
from driftgate.config.values import Value
from driftgate.contract.model import REVISIONS
from driftgate.contract.spec import GeneratedSettings, ServerSpec
from driftgate.errors import EvolutionError
from driftgate.files.documents import parse_yaml
from driftgate.policy.model import FAIL_ON, Policy
from driftgate.text import say

FORMAT = 1

Readers = Mapping[str, Callable[[Value], Any]]


@dataclass(frozen=True)
class Config:
    servers: dict[str, ServerSpec] = field(default_factory=dict)
    policy: Policy = field(default_factory=Policy)
    source: str | None = None
    # Keys, rules and clients that this version does not know. The caller decides whether they are fatal.
    unknown: list[EvolutionError] = field(default_factory=list)


def parse_config(data: bytes, source: str) -> Config:
    document = Value(parse_yaml(data, source), "", source)
    # A newer format may give the other keys another meaning, so it is refused before they are read.
    if "format" in document.members():
        _format(document.members()["format"])

    reader = _Reader()
    settings = reader.top_level(document)
    settings.pop("format", None)
    servers = settings.pop("servers", {})
    return Config(servers, Policy(**settings), source, reader.unknown)


class _Reader:
    """Collects the names that it does not know, and reads on."""

    def __init__(self) -> None:
        self.unknown: list[EvolutionError] = []

    def top_level(self, document: Value) -> dict[str, Any]:
        readers: Readers = {
            "format": _format,
            "servers": self._servers,
            "fail-on": lambda value: value.choice(FAIL_ON),
            "rules": self._rules,
            "ignore": Value.texts,
            "ignore-paths": Value.texts,
            "require-baseline": Value.boolean,
            "rename-threshold": lambda value: value.number(0, 1),
            "clients": self._clients,
            "fail-on-hazards": Value.boolean,
            "allow-deprecated-removal": Value.boolean,
            "template": Value.text,
            "run-base": Value.boolean,
            "users-run": lambda value: value.choice(("main", "releases")),
        }
        return self._section(document, readers)

    def _servers(self, value: Value) -> dict[str, ServerSpec]:
        return read_servers(value, lambda server: self._section(server, SERVER_KEYS))

    def _rules(self, value: Value) -> dict[str, str]:
        members = value.members()
        return {rule: members[rule].choice(CHANGE_TYPES) for rule in self._known(value, members, "rule", RULES)}

    def _clients(self, value: Value) -> tuple[str, ...]:
        return tuple(self._known(value, value.texts(), "client", CLIENTS))

    def _section(self, value: Value, readers: Readers) -> dict[str, Any]:
        """The settings by their Python names. A key with no value is left at its default."""
        members = value.members()
        settings = {}
        for key in self._known(value, members, "key", readers):
            if members[key].raw is not None:
                settings[key.replace("-", "_")] = readers[key](members[key])
        return settings

    def _known(self, value: Value, names: Iterable[str], noun: str, valid: Collection[str]) -> list[str]:
        known = []
        for name in names:
            if name in valid:
                known.append(name)
            else:
                self.unknown.append(value.unknown(name, noun, valid))
        return known


def read_servers(value: Value, read: Callable[[Value], dict[str, Any]]) -> dict[str, ServerSpec]:
    servers: dict[str, ServerSpec] = {}
    for name, server in value.members().items():
        check_server_name(name, value.source)
        if twin := next((other for other in servers if other.casefold() == name.casefold()), None):
            problem = say("differs from {} in case only, so their baselines can be one file", twin)
            raise server.error(problem, say("Rename one of them."))
        servers[name] = ServerSpec(name, **(read(server) if server.raw is not None else {}))
    return servers


def _format(value: Value) -> None:
    if value.text() != str(FORMAT):
        problem = say(f"is {{}}, and this driftgate reads format {FORMAT}", value.text())
        raise value.error(problem, say("If a newer driftgate wrote the file, upgrade this one."))


def _command(value: Value) -> str | tuple[str, ...]:
    return value.texts() if isinstance(value.raw, list) else value.text()


def _script(value: Value) -> str:
    return "\n".join(value.texts())


def _strings(value: Value) -> dict[str, str]:
    return {name: "" if member.raw is None else member.text() for name, member in value.members().items()}


def _capabilities(value: Value) -> dict[str, Any]:
    """A capability that has no settings may be given by its name alone."""
    if isinstance(value.raw, list):
        return {name: {} for name in value.texts()}

    def convert(member: Value) -> Any:
        if isinstance(member.raw, dict):
            return _capabilities(member)
        return {} if member.raw is None else member.as_json()

    return {name: convert(member) for name, member in value.members().items()}


def _generated_calls(value: Value) -> GeneratedSettings:
    if not isinstance(value.raw, dict):
        return GeneratedSettings(is_on=value.boolean())
    members = {key: member for key, member in value.members().items() if member.raw is not None}
    for key in members.keys() - {"values", "skip"}:
        raise value.unknown(key, "key", ("values", "skip"))
    given = members["values"].members() if "values" in members else {}
    skip = members["skip"].texts() if "skip" in members else ()
    return GeneratedSettings(values={name: member.as_json() for name, member in given.items()}, skip=skip)


SERVER_KEYS: Readers = {
    "command": _command,
    "url": Value.text,
    "setup": _script,
    "cwd": Value.text,
    "env": _strings,
    "headers": _strings,
    "timeout": Value.seconds,
    "protocol": lambda value: value.choice(REVISIONS),
    "client-capabilities": _capabilities,
    "calls": read_calls,
    "before-calls": _script,
    "generated-calls": _generated_calls,
    "package": _command,
    "version-file": Value.text,
}
