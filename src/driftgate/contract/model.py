"""A server's contract, held as the JSON that the server sent."""

from dataclasses import dataclass, field
from typing import Any, Literal

from driftgate.contract.calls import CallRecord

Item = dict[str, Any]
Tool = Item
Era = Literal["handshake", "stateless"]
# How to ask a stdio server for the other era: before the listing on its connection, or on a start of its own.
Route = Literal["first", "apart"]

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
    # The quickest way that was found to ask about the other era. It decides no verdict.
    revision_routes: dict[str, Route] = field(default_factory=dict)
    # Whether each `ui://` resource that a tool names could be read.
    views: dict[str, bool] | None = None
    # The first words of each line that a stdio server printed to stdout until it was listed.
    stdout: tuple[str, ...] | None = None
