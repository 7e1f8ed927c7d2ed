"""A server on the real SDK, which answers both eras."""

from mcp.server import MCPServer

server = MCPServer("sdk", instructions="Adds numbers.")


@server.tool()
def add(a: int, b: int = 2) -> int:
    """Add two numbers."""
    return a + b


server.run()
