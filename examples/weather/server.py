"""An MCP server that wraps a web API. Neither that API nor a key for it exists."""

import os
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from mcp.server.mcpserver import MCPServer

server = MCPServer("weather")


@server.tool()
def forecast(city: str, days: int = 3) -> str:
    """The weather in a city, for the coming days."""
    query = urlencode({"city": city, "days": days})
    headers = {"Authorization": f"Bearer {os.environ['WEATHER_KEY']}"}
    with urlopen(Request(f"https://api.weather.example/v1/forecast?{query}", headers=headers)) as reply:
        return reply.read().decode()


if __name__ == "__main__":
    server.run()
