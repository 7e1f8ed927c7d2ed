"""Connects, lists and calls with the installed Python client, once for each server: `python sessions.py ERA SERVERS`.

Each tool of each server gets "works", or the step that failed.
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


async def outcomes(era, tools=("t",), seconds=180, **server):
    step, working = "connect", set()
    with contextlib.suppress(Exception), anyio.move_on_after(seconds):
        async with connect(era, transport(**server)) as client:
            step = "list"
            await client.list_tools()
            step = "call"
            for tool in tools:
                with contextlib.suppress(Exception):
                    if not (await client.call_tool(tool, {})).model_dump(by_alias=True)["isError"]:
                        working.add(tool)
    return ["works" if tool in working else step for tool in tools]


async def main(era, servers):
    each = [await outcomes(era, **server) for server in json.loads(Path(servers).read_text())]
    print(json.dumps([outcome for of_one in each for outcome in of_one]))


logging.disable()
asyncio.run(main(*sys.argv[1:]))
