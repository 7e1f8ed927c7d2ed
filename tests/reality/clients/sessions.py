"""Connects, lists and calls with the installed Python client, once for each server: `python sessions.py ERA SERVERS`.

Each outcome is "works", or the step that failed.
"""

import asyncio
import contextlib
import importlib
import json
import logging
import sys
from pathlib import Path

import anyio
import mcp
from client import connect
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client


def transport(command=None, url=None, headers=None):
    if command:
        return stdio_client(mcp.StdioServerParameters(command=command[0], args=command[1:]))
    http = importlib.import_module("httpx2" if hasattr(mcp, "Client") else "httpx")
    return streamable_http_client(url, http_client=http.AsyncClient(headers=headers, timeout=60, trust_env=False))


async def outcome(era, tool="t", seconds=180, **server):
    step = "connect"
    with contextlib.suppress(Exception), anyio.move_on_after(seconds):
        async with connect(era, transport(**server)) as client:
            step = "list"
            await client.list_tools()
            step = "call"
            if not (await client.call_tool(tool, {})).model_dump(by_alias=True)["isError"]:
                step = "works"
    return step


async def main(era, servers):
    print(json.dumps([await outcome(era, **server) for server in json.loads(Path(servers).read_text())]))


logging.disable()
asyncio.run(main(*sys.argv[1:]))
