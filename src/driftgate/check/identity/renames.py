"""Servers that came and went, and which of them are one server under a new name."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.location import Location
from driftgate.contract.model import Contract
from driftgate.contract.spec import ServerSpec
from driftgate.policy.verdict import ServerResult
from driftgate.text import say


@dataclass(frozen=True)
class KnownServer:
    """What one side knows about a server. Either part may be missing."""

    name: str
    spec: ServerSpec | None
    contract: Contract | None

    @property
    def tool_names(self) -> set[str]:
        if self.contract is None:
            return set()
        return {tool["name"] for tool in self.contract.tools or ()}


def pair_servers(gone: Iterable[KnownServer], new: Iterable[KnownServer]) -> dict[str, str]:
    """Each renamed server's old name, by its new one."""
    pairs = sorted(product(gone, new), key=lambda pair: _likeness(*pair), reverse=True)
    old_names: dict[str, str] = {}
    for before, after in pairs:
        if after.name in old_names or before.name in old_names.values():
            continue
        if _likeness(before, after) > 0:
            old_names[after.name] = before.name
    return old_names


def removal_of(server: str, new_name: str | None) -> ServerResult:
    description = say("The server {} is no longer in the config.", server)
    if new_name is not None:
        description = say("The server {} seems to be renamed to {}, which is compared with it.", server, new_name)
    return ServerResult(
        server, [change("server-removed", Location("project", server), description, renamed_to=new_name)]
    )


def addition_of(server: str) -> SchemaChange:
    return change("server-added", Location("project", server), say("The server {} was added.", server))


def _likeness(before: KnownServer, after: KnownServer) -> float:
    """Up to 1 for the tools that they share, and 1 more if they are started in the same way."""
    likeness = 0.0
    if shared := before.tool_names & after.tool_names:
        likeness += len(shared) / len(before.tool_names | after.tool_names)
    if before.spec and after.spec and _launch(before.spec) == _launch(after.spec):
        likeness += 1
    return likeness


def _launch(spec: ServerSpec) -> object:
    return spec.command, spec.url, spec.cwd
