"""The client that the official conformance suite runs: `python -m conformance.adapter URL`.

driftgate calls only the tools that a config lists, so a plain client sends the echo, of the schema as read back
from a written baseline.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from servers.plain_client import PlainClient, focal_schema

from driftgate.contract.baseline import serialise
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.files.disk import read_file, write_atomically
from driftgate.launch.host import Host
from driftgate.observe.all import observe_all
from driftgate.observe.plan import Plan
from driftgate.repository.readers import read_contract


def through_a_baseline(url, revision):
    with tempfile.TemporaryDirectory() as folder:
        spec = ServerSpec("default", url=url, protocol=revision, timeout=20)
        outcome = observe_all([spec], Host(Path(folder), os.environ), {"default": Plan(probes_revisions=False)})[
            "default"
        ]
        if isinstance(outcome, EvolutionError):
            sys.exit(str(outcome))
        path = Path(folder, "default.json")
        write_atomically(path, serialise(outcome.contract))
        return read_contract(read_file(path), str(path))


def exact(tools):
    return sorted(json.dumps(tool, sort_keys=True) for tool in tools)


def main(url):
    scenario = os.environ["MCP_CONFORMANCE_SCENARIO"]
    contract = through_a_baseline(url, os.environ.get("MCP_CONFORMANCE_PROTOCOL_VERSION"))
    if scenario == "initialize":
        return
    # The suite's checks are shallow, so the baseline is also held to everything that is on the wire.
    client = PlainClient(url, contract.protocol_version)
    assert exact(contract.tools) == exact(client.request("tools/list", {})["tools"]), "the baseline lost something"
    if scenario == "json-schema-2020-12-preservation":
        client.echo(focal_schema(contract.tools))


if __name__ == "__main__":
    main(sys.argv[-1])
