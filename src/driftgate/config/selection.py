"""Which servers a run is about, once flags or inputs are laid over the config."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from driftgate.config.names import check_server_name
from driftgate.config.parse import Config
from driftgate.config.values import nearest
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.text import say

DEFAULT_SERVER = "default"
# A program, then only a launcher's own words and source files.
_PLAIN_COMMAND = re.compile(
    r"[\w./-]+( (run|start|python3?|node|tsx|\.|-m [a-z_.]+|[\w./-]+\.(py|[cm]?[jt]s|go|jar|json)))*"
)
_PLAIN_URL = re.compile(r"http://(127\.0\.0\.1|localhost)(:\d+)?/?(mcp|sse)?/?")


@dataclass(frozen=True)
class Selection:
    name: str | None = None
    command: str | None = None
    url: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    timeout: float | None = None
    is_supplied: bool = False  # a snapshot stands in for the server, so nothing has to say how it starts

    @property
    def names_its_own_server(self) -> bool:
        return bool(self.command or self.url)

    def servers(self, config: Config) -> list[ServerSpec]:
        if self.name:
            check_server_name(self.name, "the options")
        if self.names_its_own_server or (self.is_supplied and (self.name or not config.servers)):
            name = self.name or DEFAULT_SERVER
            spec = config.servers.get(name, ServerSpec(name))
            specs = [replace(spec, command=self.command, url=self.url)]
        else:
            specs = [spec for name, spec in config.servers.items() if self.name in (None, name)]
        return [self.overridden(spec) for spec in specs]

    def overridden(self, spec: ServerSpec) -> ServerSpec:
        env, headers = {**spec.env, **self.env}, {**spec.headers, **self.headers}
        return replace(spec, env=env, headers=headers, timeout=self.timeout or spec.timeout)

    def as_flags(self) -> dict[str, str | None]:
        """For the commands that a report prints. A command or an address that may hold a secret is not repeated."""
        is_plain = _PLAIN_COMMAND.fullmatch(self.command or "")
        return {
            "--command": self.command and (self.command if is_plain else "COMMAND"),
            "--url": self.url and (self.url if _PLAIN_URL.fullmatch(self.url) else "URL"),
        }

    def nothing_selected(self, config: Config) -> EvolutionError:
        if self.name and config.servers:
            message = say("{} has no server named {}.", config.source, self.name)
            return EvolutionError("INVALID_CONFIG", message, suggestion=nearest(self.name, config.servers))
        where = say("{} lists none", config.source) if config.source else say("there is no {}", ".driftgate.yml")
        advice = say("Run {}, or give a {} or a {}.", "driftgate init", "command", "url")
        return EvolutionError("NO_SERVER", say("There is no server to check: {}.", where), suggestion=advice)


def parse_pairs(lines: Iterable[str], separator: str, source: str) -> dict[str, str]:
    """`K=V` or `K: V`, one a line. An error never repeats the line, which may be a secret."""
    pairs = {}
    for number, line in enumerate(lines, 1):
        name, found, value = line.strip().partition(separator)
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if not found or len(name.split()) != 1:
            form = "NAME=value" if separator == "=" else "Name: value"
            message = say(f"Entry {number} of {{}} is not of the form {{}}.", source, form)
            raise EvolutionError("INVALID_CONFIG", message, suggestion=say("Give one name and its value in each."))
        pairs[name.strip()] = value.strip() if separator == ":" else value
    return pairs
