"""The official clients, and the record of something that they refuse.

Seen on TypeScript `@modelcontextprotocol/sdk` 1.32.3 and `@modelcontextprotocol/client` 2.6.0 under Node 20,
and on Python `mcp` 1.30.0 and 2.4.1.
"""

from collections.abc import Collection
from enum import Flag, auto
from typing import NamedTuple

from driftgate.compare.as_written import Steps
from driftgate.contract.model import Contract, era_of
from driftgate.text import Sentence


class Clients(Flag):
    """A set of clients. Version 2 of each SDK also speaks the stateless revision, and checks other things there."""

    TYPESCRIPT_1 = auto()
    TYPESCRIPT_2 = auto()
    TYPESCRIPT_2_STATELESS = auto()
    PYTHON_1 = auto()
    PYTHON_2 = auto()
    PYTHON_2_STATELESS = auto()

    TYPESCRIPT = TYPESCRIPT_1 | TYPESCRIPT_2 | TYPESCRIPT_2_STATELESS
    PYTHON = PYTHON_1 | PYTHON_2 | PYTHON_2_STATELESS
    HANDSHAKE = TYPESCRIPT_1 | TYPESCRIPT_2 | PYTHON_1 | PYTHON_2
    STATELESS = TYPESCRIPT_2_STATELESS | PYTHON_2_STATELESS
    ALL = HANDSHAKE | STATELESS


NOBODY = Clients(0)

_NAMES = {
    "TypeScript 1": Clients.TYPESCRIPT_1,
    "TypeScript 2": Clients.TYPESCRIPT_2 | Clients.TYPESCRIPT_2_STATELESS,
    "Python 1": Clients.PYTHON_1,
    "Python 2": Clients.PYTHON_2 | Clients.PYTHON_2_STATELESS,
}


class Refusal(NamedTuple):
    """One fault in a tool, a prompt or a resource."""

    steps: Steps  # from the item to the fault
    problem: Sentence  # such as "title is null"
    fix: str
    lose_list: Clients  # these throw while they list, and so get none of the items
    lose_calls: Clients = NOBODY  # these list the tool, and throw on each call to it
    hazard: str = "malformed-member"  # the rule that it has as a hazard


def names_of(clients: Clients) -> list[str]:
    return [name for name, versions in _NAMES.items() if versions & clients]


def in_words(names: Collection[str]) -> str:
    """Only our own names are used, since these may come from a file."""
    *others, last = [name for name in _NAMES if name in names] or ["SDK"]
    if not others:
        return f"the official {last} client"
    return f"the official {', '.join(others)} and {last} clients"


def clients_of(contract: Contract) -> Clients:
    """The clients that can connect to the server. A bare list names no revision, and most clients shake hands."""
    if contract.protocol_version is None:
        return Clients.HANDSHAKE
    revisions = [revision for revision, is_answered in (contract.revisions or {}).items() if is_answered]
    revisions.append(contract.protocol_version)
    clients = NOBODY
    for revision in revisions:
        if era_of(revision) == "handshake":
            clients |= Clients.HANDSHAKE
        else:
            clients |= Clients.STATELESS
    return clients


def has_header_clients(contract: Contract) -> bool:
    """Handshake clients ignore `x-mcp-header`. A bare list that has one was written for the others."""
    return contract.protocol_version is None or bool(clients_of(contract) & Clients.STATELESS)
