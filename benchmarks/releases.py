"""The pinned releases, and where they are installed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / ".build" / "bench"
ENVIRONMENTS = BUILD / "env"
TRACKER = ROOT / "examples" / "tracker"

# Dependencies resolve as of this moment: a server's schemas depend on the generator beneath it.
AS_OF = "2026-12-24T00:00:00Z"
UV = "uv==0.13.15"


@dataclass(frozen=True)
class Release:
    registry: Literal["pypi", "npm"]
    package: str
    version: str
    program: str
    arguments: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.package.lstrip("@").replace("/", "-")

    @property
    def home(self) -> Path:
        return ENVIRONMENTS / self.name

    @property
    def command(self) -> list[str]:
        folder = "bin" if self.registry == "pypi" else "node_modules/.bin"
        return [str(self.home / folder / self.program), *self.arguments]


EVERYTHING = Release("npm", "@modelcontextprotocol/server-everything", "2026.8.31", "mcp-server-everything")
SERVERS = (
    EVERYTHING,
    Release("npm", "@modelcontextprotocol/server-filesystem", "2026.8.31", "mcp-server-filesystem", (".",)),
    Release("npm", "@modelcontextprotocol/server-memory", "2026.8.31", "mcp-server-memory"),
    Release("npm", "@notionhq/notion-mcp-server", "2.5.2", "notion-mcp-server"),
    Release("npm", "@playwright/mcp", "0.0.86", "playwright-mcp"),
    Release("pypi", "awslabs.aws-documentation-mcp-server", "1.2.3", "awslabs.aws-documentation-mcp-server"),
    Release("pypi", "mcp-server-git", "2026.10.19", "mcp-server-git"),
    Release("pypi", "mcp-server-time", "2026.10.19", "mcp-server-time", ("--local-timezone", "UTC")),
)

MCPDRIFT = Release("pypi", "mujin-mcpdrift", "0.1.0", "mcpdrift")
MCP_CONTRACT = Release("pypi", "mcp-contract", "0.6.0", "mcp-contract")
TOOLGUARD = Release("pypi", "mcp-toolguard", "0.2.0", "mcp-toolguard", constraints=("mcp<2",))
PEERS = (MCPDRIFT, MCP_CONTRACT, TOOLGUARD)

DRIFTGATE_HOME = ENVIRONMENTS / "driftgate"
DRIFTGATE = str(DRIFTGATE_HOME / "bin" / "driftgate")
PYTHON = str(DRIFTGATE_HOME / "bin" / "python")
TRACKER_HOME = ENVIRONMENTS / "tracker"
TRACKER_COMMAND = [str(TRACKER_HOME / "bin" / "python"), str(TRACKER / "server.py")]
UV_HOME = ENVIRONMENTS / "uv"
# What packing and installing the tracker needs, so that it can be timed without a registry.
WHEELS = ENVIRONMENTS / "wheels"
