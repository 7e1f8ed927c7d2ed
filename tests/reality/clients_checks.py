"""What we say that the official clients refuse, against what they do when a server lists it to them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from compare.inline import compare
from compare.listings import LISTINGS, NOBODY, OBJECT, STRING, tool
from reality.installs import node_home, offline, python_home

from driftgate.compare.clients.items import refusals_of
from driftgate.compare.clients.model import Clients, names_of
from driftgate.compare.headers import invalid_headers
from driftgate.contract.model import Contract
from driftgate.contract.surfaces import SURFACES

SOURCES = Path(__file__).with_name("clients")
REVISIONS = {"handshake": "2025-11-25", "stateless": "2026-07-28"}
HEADER = STRING | {"x-mcp-header": "Region"}
HEADER_SCHEMAS = [
    {"properties": {"a": HEADER}},
    {"properties": {"a": {"properties": {"b": HEADER}}}},
    {"properties": {"a": HEADER, "b": HEADER | {"x-mcp-header": "REGION"}}},
    {"properties": {"a": HEADER | {"x-mcp-header": "My Region"}}},
    {"properties": {"a": HEADER | {"x-mcp-header": None}}},
    {"properties": {"a": HEADER | {"type": "number"}}},
    {"properties": {"a": HEADER | {"type": ["string", "null"]}}},
    {"properties": {"a": {"anyOf": [HEADER]}}},
    {"properties": {"a": {"items": HEADER}}},
    {"properties": {"a": {"default": HEADER}}},
    {"$defs": {"Unused": HEADER}},
]
ALL_LISTINGS = [*LISTINGS, *(tool(NOBODY, inputSchema=OBJECT | schema) for schema in HEADER_SCHEMAS)]


def era_spoken_by(client):
    return "stateless" if client in Clients.STATELESS else "handshake"


def command_of(client, script="client"):
    if client is Clients.TYPESCRIPT_1:
        home = node_home("sdk-1-zod-4", "@modelcontextprotocol/sdk@1.32.3", "zod@4.6.7")
        return ["node", shutil.copy(SOURCES / f"{script}.mjs", home), 1]
    if client in Clients.TYPESCRIPT:
        home = node_home("client-2", "@modelcontextprotocol/client@2.6.0")
        return ["node", shutil.copy(SOURCES / f"{script}.mjs", home), 2]
    if client is Clients.PYTHON_1:
        return [python_home("mcp-1", "mcp==1.30.0") / "bin/python", SOURCES / f"{script}.py"]
    return [python_home("mcp-2", "mcp==2.4.1") / "bin/python", SOURCES / f"{script}.py"]


def real_outcomes(client, listings, folder):
    """For each listing "works", or what the client loses: the "list", each "call", or the tool that it must "drop"."""
    path = folder / "listings.json"
    path.write_text(json.dumps([[listing.key, listing.item] for listing in listings]))
    server = [sys.executable, SOURCES / "server.py", path]
    return json.loads(subprocess.check_output(offline(*command_of(client), era_spoken_by(client), path, *server)))


def contract_with(listing, items, client):
    attribute = next(surface.attribute for surface in SURFACES if surface.key == listing.key)
    return Contract(**{attribute: items}, protocol_version=REVISIONS[era_spoken_by(client)])


def our_outcome(client, listing):
    server = contract_with(listing, [listing.item], client)
    refusals = refusals_of(listing.item, listing.key, server)
    if any(client in refusal.lose_list for refusal in refusals):
        return "list"
    if any(client in refusal.lose_calls for refusal in refusals):
        return "call"
    # TypeScript 2 drops such a tool too, but only over HTTP.
    if client is Clients.PYTHON_2_STATELESS and list(invalid_headers(listing.item.get("inputSchema"))):
        return "drop"
    return "works"


def is_reported(client, listing):
    """Whether adding the item to an empty list is a break that names the client."""
    changes = compare(contract_with(listing, [], client), contract_with(listing, [listing.item], client))
    (name,) = names_of(client)
    return any(change.type == "breaking" and name in change.description for change in changes)


@pytest.mark.parametrize("client", list(Clients), ids=lambda client: client.name)
def test_client_refuses_what_we_say(client, tmp_path):
    outcomes = real_outcomes(client, ALL_LISTINGS, tmp_path)
    wrong = []
    for listing, real in zip(ALL_LISTINGS, outcomes, strict=True):
        ours = our_outcome(client, listing)
        if ours != real or is_reported(client, listing) != (real == "list"):
            wrong.append(f"{real}, where we say {ours}: {json.dumps(listing.item)}")

    refused = len(outcomes) - outcomes.count("works")
    print(f"\n{client.name}: we agree on {len(outcomes) - len(wrong)} of {len(outcomes)} listings; it minds {refused}.")
    assert 0 < refused < len(outcomes)
    assert not wrong, "\n".join(wrong)
