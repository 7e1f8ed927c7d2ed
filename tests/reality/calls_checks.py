"""Calls and the revision probe, through the command line, on published servers and the official SDKs."""

import json
import socket
import subprocess
import sys

import pytest
from reality.installs import node_home, offline, python_home

FILESYSTEM = "@modelcontextprotocol/server-filesystem"
# Each is installed with the dependencies of its day. On today's, the older one lists broken schemas.
RELEASES = {"2025.8.21": "2025-08-23", "2025.11.25": "2025-11-27"}
FILESYSTEM_CONFIG = """
servers:
  files:
    command: node server/dist/index.js ${DRIFTGATE_SCRATCH}
    before-calls: cd "$DRIFTGATE_SCRATCH" && echo hello > a.txt
    calls:
      - {tool: read_text_file, arguments: {path: "${DRIFTGATE_SCRATCH}/a.txt"}}
      - {tool: get_file_info, arguments: {path: "${DRIFTGATE_SCRATCH}/a.txt"}}
      - {tool: directory_tree, arguments: {path: "${DRIFTGATE_SCRATCH}"}}
      - {tool: list_directory_with_sizes, arguments: {path: "${DRIFTGATE_SCRATCH}"}}
      - {tool: move_file, arguments: {source: "${DRIFTGATE_SCRATCH}/a.txt", destination: "${DRIFTGATE_SCRATCH}/b.txt"}}
"""
SDK_2_OVER_HTTP = """
import sys
from typing import Annotated
from mcp.server import MCPServer
from pydantic import Field

server = MCPServer("zones")

@server.tool()
def locate(zone: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Zone"})]) -> dict[str, str]:
    return {"zone": zone}

server.run("streamable-http", port=int(sys.argv[1]))
"""
SDK_SERVER = """
from {module} import {name} as Server

server = Server("adder")

@server.tool()
def add(a: int) -> int:
    return a + 1

server.run()
"""


def driftgate(root, *arguments, has_loopback=False):
    command = offline(sys.executable, "-m", "driftgate", *arguments, has_loopback=has_loopback)
    return subprocess.run(command, cwd=root, capture_output=True, text=True)


def changes(done):
    return json.loads(done.stdout)["results"][0]["changes"]


def use_release(root, version):
    home = node_home(f"filesystem-{version}", f"{FILESYSTEM}@{version}", "--before", RELEASES[version])
    (root / ".driftgate.yml").write_text(FILESYSTEM_CONFIG)
    (root / "server").unlink(missing_ok=True)
    (root / "server").symlink_to(home / "node_modules" / FILESYSTEM)


def snapshot(root, **options):
    done = driftgate(root, "snapshot", **options)
    assert (done.returncode, "guards nothing" in done.stderr) == (0, False), done.stderr
    (file,) = (root / ".driftgate").glob("*.json")
    return file.read_bytes()


def configure(root, **server):
    (root / ".driftgate.yml").write_text(json.dumps({"servers": {"s": server}}))


def test_the_filesystem_release_with_failing_tools_is_red(tmp_path):
    use_release(tmp_path, "2025.8.21")
    snapshot(tmp_path)
    use_release(tmp_path, "2025.11.25")
    done = driftgate(tmp_path, "check", "--json")
    failing = {change["toolName"]: change["call"] for change in changes(done) if change["rule"] == "call-fails"}
    assert (done.returncode, sorted(failing)) == (1, ["directory_tree", "list_directory_with_sizes", "move_file"])
    assert all(call["before"] == "worked" and "-32602" in call["after"] for call in failing.values())


@pytest.mark.parametrize("version", RELEASES)
def test_a_filesystem_release_against_itself_is_green_ten_times(tmp_path, version):
    use_release(tmp_path, version)
    assert driftgate(tmp_path, "snapshot").returncode == 0
    recorded = (tmp_path / ".driftgate/files.json").read_bytes()
    for _ in range(10):
        done = driftgate(tmp_path, "check", "--json")
        assert (done.returncode, changes(done)) == (0, [])
    assert driftgate(tmp_path, "snapshot", "--output", "again.json").returncode == 0
    assert (tmp_path / "again.json").read_bytes() == recorded


def test_going_back_to_python_sdk_1_drops_the_stateless_era(tmp_path):
    def use_sdk(home, module, name):
        (tmp_path / "server.py").write_text(SDK_SERVER.format(module=module, name=name))
        calls = [{"tool": "add", "arguments": {"a": 1}}]
        configure(tmp_path, command=[str(home / "bin/python"), "server.py"], calls=calls)

    use_sdk(python_home("mcp-2", "mcp==2.4.1"), "mcp.server", "MCPServer")
    assert list(json.loads(snapshot(tmp_path))["revisions"].values()) == [True] * 5
    use_sdk(python_home("mcp-1", "mcp==1.30.0"), "mcp.server.fastmcp", "FastMCP")
    breaks = [change for change in changes(driftgate(tmp_path, "check", "--json")) if change["type"] == "breaking"]
    assert [change["rule"] for change in breaks] == ["protocol-era-dropped"]


def test_a_stateless_call_over_http_carries_the_headers_that_the_sdk_demands(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "server.py").write_text(SDK_2_OVER_HTTP)
    configure(
        tmp_path,
        command=[str(python_home("mcp-2", "mcp==2.4.1") / "bin/python"), "server.py", str(port)],
        url=f"http://127.0.0.1:{port}/mcp",
        protocol="2026-07-28",
        calls=[{"tool": "locate", "arguments": {"zone": "Zürich"}}],
    )
    baseline = json.loads(snapshot(tmp_path, has_loopback=True))
    assert (baseline["calls"][0]["outcome"], list(baseline["revisions"].values())) == ("worked", [True] * 5)
