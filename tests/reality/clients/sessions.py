"""Connects, lists and calls with the installed Python client, once for each server: `python sessions.py ERA SERVERS`.

Each outcome is "works", or the step that failed.
"""

import asyncio
import contextlib
import json
import logging
import sys
from pathlib import Path

import anyio
import mcp
from client import connect


async def outcome(era, command, tool="t"):
    step = "connect"
    with contextlib.suppress(Exception), anyio.move_on_after(20) as patience:
        async with connect(era, mcp.StdioServerParameters(command=command[0], args=command[1:])) as client:
            step, patience.deadline = "list", anyio.current_time() + 5
            await client.list_tools()
            step = "call"
            if not (await client.call_tool(tool, {})).model_dump(by_alias=True)["isError"]:
                step = "works"
    return step


async def main(era, servers):
    print(json.dumps([await outcome(era, **server) for server in json.loads(Path(servers).read_text())]))


logging.disable()
asyncio.run(main(*sys.argv[1:]))
