"""A server's contract, held as the JSON that the server sent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

from driftgate.contract.calls import CallRecord
from driftgate.contract.http import HttpSide

Item = dict[str, Any]
Tool = Item
Era = Literal["handshake", "stateless"]
# The kinds of client besides the one that a server is listed as. A capable one declares roots, sampling and more.
Audience = Literal["stateless", "capable", "capable-stateless"]

SCHEMA_KEYS: tuple[Literal["inputSchema", "outputSchema"], ...] = ("inputSchema", "outputSchema")
HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
FIRST_STATELESS_REVISION = "2026-07-28"
REVISIONS = (*HANDSHAKE_REVISIONS, FIRST_STATELESS_REVISION)
# Stands among a contract's `stdout` for text that runs into the first response, which clients then cannot read.
UNENDED_LINE = "(text with no line end)"


def era_of(revision: str) -> Era:
    """Revisions are dates, so they sort as text."""
    if revision >= FIRST_STATELESS_REVISION:
        return "stateless"
    return "handshake"


def tool_names(tools: Sequence[Tool] | None) -> set[str]:
    return {tool["name"] for tool in tools or ()}


class RefusedMessage(TypedDict):
    """One value in a server's response, on which official clients give up."""

    method: str
    at: str  # the keys that lead to it
    value: str  # such as "null" or "missing". Only its kind is kept
    clients: list[str]


@dataclass(frozen=True)
class Contract:
    """`None` marks a surface that the source does not record, and such a surface is not compared.

    Every tool and prompt has a string `name`, every resource a `uri` and every template a `uriTemplate`.
    Nothing else about an item is promised: it may be as malformed as the server made it.
    """

    tools: list[Tool] | None = None
    prompts: list[Item] | None = None
    resources: list[Item] | None = None
    resource_templates: list[Item] | None = None
    capabilities: Item | None = None
    # The rest of the greeting: `instructions`, `serverInfo` without its version, `_meta` and unknown fields.
    greeting: Item | None = None
    protocol_version: str | None = None
    client_capabilities: Item | None = None
    # Read from mcpdrift's baseline: only descriptions, and the type and requiredness of top-level fields.
    lossy: bool = field(default=False, compare=False)
    calls: tuple[CallRecord, ...] | None = None
    # Whether the server answers each protocol revision. One that could not be learned is left out.
    revisions: dict[str, bool] | None = None
    # Whether each `ui://` resource that a tool names could be read.
    views: dict[str, bool] | None = None
    # The first words of each line that a stdio server printed to stdout until it was listed.
    stdout: tuple[str, ...] | None = None
    # The names of the tools that were announced only after the first listing. `None` if nobody waited for any.
    late_tools: list[str] | None = None
    # In the greeting, and around the items of each list.
    refused_messages: list[RefusedMessage] | None = None
    http: HttpSide | None = None
    # What other kinds of client get: the stateless ones always, and the capable ones where they get something else.
    # One with no `tools` could not be listed.
    audiences: dict[Audience, "Contract"] | None = None
    # Why it could not be listed. It may quote the server, so no baseline holds it.
    failure: str = field(default="", compare=False)
