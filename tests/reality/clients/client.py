"""Lists each listing with the installed Python client: `python client.py ERA LISTINGS SERVER...`."""

import asyncio
import contextlib
import json
import logging
import sys
from pathlib import Path

import mcp
from mcp.client.stdio import stdio_client

METHODS = {
    "tools": "list_tools",
    "prompts": "list_prompts",
    "resources": "list_resources",
    "resourceTemplates": "list_resource_templates",
}


@contextlib.asynccontextmanager
async def connect(era, transport):
    if hasattr(mcp, "Client"):
        mode = {"handshake": "legacy", "stateless": "auto"}[era]
        async with mcp.Client(transport, mode=mode, cache=None) as client:
            yield client
    else:
        async with transport as streams, mcp.ClientSession(*streams[:2]) as session:
            await session.initialize()
            yield session


async def outcome(client, key):
    try:
        result = await getattr(client, METHODS[key])()
    except ValueError:  # which pydantic's errors are
        return "list"
    if key == "tools" and not result.tools:
        return "drop"
    return "works"


async def main(era, listings, command, *arguments):
    outcomes = []
    server = mcp.StdioServerParameters(command=command, args=list(arguments))
    async with connect(era, stdio_client(server)) as client:
        for number, (key, _) in enumerate(json.loads(Path(listings).read_text())):
            await client.get_prompt(str(number))
            outcomes.append(await outcome(client, key))
    print(json.dumps(outcomes))


if __name__ == "__main__":
    logging.disable()
    asyncio.run(main(*sys.argv[1:]))
