"""What the official SDKs' clients refuse, as hazards. One that takes something from their users is a break as well."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from driftgate.compare.changes import Hazard
from driftgate.compare.clients.items import refusal_location, refusals_of
from driftgate.compare.clients.model import Clients, has_header_clients
from driftgate.compare.headers import invalid_headers
from driftgate.compare.location import Location
from driftgate.compare.rules import RULES
from driftgate.contract.items import object_at
from driftgate.contract.model import Contract, Tool
from driftgate.text import Sentence, say

_VERSIONS = {
    "typescript-sdk": Clients.TYPESCRIPT,
    "python-sdk": Clients.PYTHON,
    "typescript-sdk-2-beta": Clients.TYPESCRIPT_2 | Clients.TYPESCRIPT_2_STATELESS,
}
_SOURCES = {
    "typescript-sdk": "modelcontextprotocol/typescript-sdk 1.32.3 and 2.6.0",
    "python-sdk": "modelcontextprotocol/python-sdk 1.30.0 and 2.4.1",
    "typescript-sdk-2-beta": "modelcontextprotocol/typescript-sdk 2.6.0",
}


def official_hazards(tool: Tool, server: Contract, chosen: Collection[str]) -> Iterator[Hazard]:
    """One hazard for each fault and each chosen client that minds it."""
    for refusal in refusals_of(tool, "tools", server):
        location = refusal_location("tools", tool["name"], refusal)
        rule = refusal.hazard
        description = say("The definition is refused: {}.", refusal.problem)
        fix = refusal.fix
        if rule == "malformed-member" and _is_about_the_root(tool, location):
            location = replace(location, steps=())
            rule = "root-not-object"
            description = say("The root of {} is not an object.", location.side)
            fix = "Give the root the type object, and wrap any other value in a field."
        yield from _hazards(rule, location, description, fix, refusal.lose_list | refusal.lose_calls, chosen)

    if has_header_clients(server):
        for header in invalid_headers(tool.get("inputSchema")):
            location = Location("tools", tool["name"], "inputSchema", header.steps)
            description = say("An {} is invalid, so the tool is dropped: {}.", "x-mcp-header", header.reason)
            fix = RULES["header-invalid"].fix
            yield from _hazards("header-annotation", location, description, fix, Clients.STATELESS, chosen)


def _is_about_the_root(tool: Tool, location: Location) -> bool:
    if location.side is None or location.steps not in ((), ("type",)):
        return False
    is_null_output = location.side == "outputSchema" and tool["outputSchema"] is None
    return not is_null_output and object_at(tool, location.side).get("type") != "object"


def _hazards(
    rule: str, location: Location, description: Sentence, fix: str, refusing: Clients, chosen: Collection[str]
) -> Iterator[Hazard]:
    for client, versions in _VERSIONS.items():
        if client in chosen and versions & refusing:
            sources = (_SOURCES[client],)
            yield Hazard(rule, (client,), location.tool, str(location), description, say(fix), sources, location)
