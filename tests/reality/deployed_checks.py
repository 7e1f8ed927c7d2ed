"""Whole checks of servers on the real frameworks: their HTTP side, and each framework's upgrade with the same source.

What a check says is held to what the official clients do with the same two servers.
"""

import functools
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from reality.clients_checks import command_of
from reality.installs import node_home, offline, python_home

from driftgate.compare.clients.model import Clients

SOURCES = Path(__file__).with_name("deployed")
PYTHON = {
    "mcp-1.22": "mcp==1.22.0",
    "mcp-1": "mcp==1.30.0",
    "mcp-2": "mcp==2.4.1",
    "fastmcp-2": "fastmcp==2.13.3",
    "fastmcp-3": "fastmcp==3.4.16",
    "fastmcp-4": "fastmcp==4.2.10",
}
NODE = {
    "sdk-1.17": ("@modelcontextprotocol/sdk@1.17.5", "zod@3.25.76"),
    "sdk-1-zod-4": ("@modelcontextprotocol/sdk@1.32.3", "zod@4.6.7"),
    "server-2": ("@modelcontextprotocol/server@2.6.0", "@modelcontextprotocol/node@2", "zod@4.6.7"),
}
UPGRADES = [
    ("mcp-1.22", "mcp-1"),
    ("mcp-1", "mcp-2"),
    ("fastmcp-2", "fastmcp-3"),
    ("fastmcp-3", "fastmcp-4"),
    ("sdk-1.17", "sdk-1-zod-4"),
    ("sdk-1-zod-4", "server-2"),
]
TOOLS = ("t", "counts", "logs", "pings")
PORT = 38611
URL = f"http://127.0.0.1:{PORT}/mcp"
TOKEN = {"Authorization": "Bearer dummy-token-1234"}
# Each client in its default mode, in which only Python 2 prefers the stateless era.
DEFAULT_MODES = {
    Clients.TYPESCRIPT_1: "handshake",
    Clients.TYPESCRIPT_2: "handshake",
    Clients.PYTHON_1: "handshake",
    Clients.PYTHON_2: "stateless",
}


def command(framework, *habits):
    if framework in NODE:
        return ("node", shutil.copy(SOURCES / "server.mjs", node_home(framework, *NODE[framework])), framework, *habits)
    return (
        str(python_home(framework, PYTHON[framework]) / "bin/python"),
        str(SOURCES / "server.py"),
        framework,
        *habits,
    )


def driftgate(folder, server, *arguments):
    settings = {"command": server, "timeout": 180, "calls": [{"tool": tool} for tool in TOOLS]}
    if str(PORT) in server:
        settings |= {"url": URL, "headers": TOKEN}
    (folder / ".driftgate.yml").write_text(json.dumps({"servers": {"notes": settings}}))
    program = offline(sys.executable, "-m", "driftgate", *arguments, "--json", has_loopback=True)
    done = subprocess.run(program, cwd=folder, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def breaks(tmp_path_factory):
    @functools.cache
    def recorded(server):
        folder = tmp_path_factory.mktemp("deployed")
        driftgate(folder, server, "snapshot")
        return folder

    def between(old, new):
        (result,) = driftgate(recorded(old), new, "check", "--no-base")["results"]
        return [change for change in result["changes"] if change["type"] == "breaking"]

    return between


def outcomes(client, server, sessions):
    program = [*command_of(client, "sessions"), DEFAULT_MODES[client]]
    place = {"command": server}
    if str(PORT) in server:
        program = [sys.executable, SOURCES / "beside.py", PORT, json.dumps(server), *program]
        place = {"url": URL, "headers": TOKEN}
    with tempfile.NamedTemporaryFile("w") as file:
        print(json.dumps([place | session for session in sessions]), file=file, flush=True)
        printed = subprocess.check_output(offline(*program, file.name, has_loopback=True), stderr=subprocess.DEVNULL)
    return json.loads(printed)


@functools.cache
def working(server):
    """Each thing that works for an official client: a tool, or connecting by another host name."""
    found = set()
    for client in DEFAULT_MODES:
        sessions = [{"tools": TOOLS}]
        if str(PORT) in server and client in Clients.PYTHON:  # Node's fetch cannot set this header
            sessions.append({"headers": TOKEN | {"Host": "mcp.example.com"}})
        seen = zip([*TOOLS, "http.other-host"], outcomes(client, server, sessions), strict=False)
        found |= {(client.name, name) for name, outcome in seen if outcome == "works"}
    return found


@pytest.mark.parametrize("habits", [(), (str(PORT), "guarded")], ids=["stdio", "http"])
@pytest.mark.parametrize(("older", "newer"), UPGRADES)
def test_an_upgrade_is_red_only_where_an_official_client_fails(breaks, older, newer, habits):
    old, new = command(older, *habits), command(newer, *habits)
    lost = working(old) - working(new)
    found = breaks(old, new)
    print(f"\n{older} to {newer}: clients lose {sorted(lost)}; we say {[change['description'] for change in found]}")
    assert ("PYTHON_2", "t") in working(old)
    assert {change["toolName"] or change["path"] for change in found} == {name for _, name in lost}


SERVED = ["mcp-1", "mcp-2", "fastmcp-3", "sdk-1-zod-4", "server-2"]
EDITS = [
    *((framework, ("any-host",), "http.no-token", {"headers": {}}) for framework in SERVED),
    *(
        (framework, ("guarded", "loopback-only"), "http.other-host", {"headers": TOKEN | {"Host": "mcp.example.com"}})
        for framework in SERVED
        if framework != "fastmcp-3"  # which has no such setting
    ),
    ("sdk-1-zod-4", ("guarded", "one-session"), "http.clients", {}),
]


@pytest.mark.parametrize(("framework", "habits", "path", "session"), EDITS, ids=lambda value: str(value)[:30])
def test_an_edit_of_the_http_side_is_one_break_that_a_client_feels(breaks, framework, habits, path, session):
    old, new = (command(framework, str(PORT), "no-ping", *side) for side in (("guarded", "any-host"), habits))
    assert [change["path"] for change in breaks(old, new)] == [path]
    before, after = (outcomes(Clients.PYTHON_1, server, [{}, session]) for server in (old, new))
    assert (before[0], after[0], before[1] != after[1]) == ("works", "works", True)


@pytest.mark.parametrize("framework", SERVED)
def test_an_unchanged_server_passes_with_its_login_recorded(tmp_path, framework):
    server = command(framework, str(PORT), "no-ping", "guarded", "any-host")
    driftgate(tmp_path, server, "snapshot")
    side = json.loads((tmp_path / ".driftgate/notes.json").read_text())["http"]
    assert (side["clients"], side["statuses"]["no-token"], side["metadata"]["fitsUrl"]) == ("many", 401, True)
    assert driftgate(tmp_path, server, "check", "--no-base")["verdict"] == "unchanged"
