"""A small issue tracker, as an MCP server on the official SDK."""

from typing import Annotated, Literal

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

server = MCPServer("tracker", instructions="Search before you create an issue, to avoid duplicates.")


class Filters(BaseModel):
    priority: Literal["low", "normal", "high", "urgent"] | None = None
    assignee: str | None = None


class Issue(BaseModel):
    title: Annotated[str, Field(min_length=1, max_length=200)]
    priority: Literal["low", "normal", "high"] = "normal"


class Page(BaseModel):
    issues: list[Issue]


issues: list[Issue] = []


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def search(
    query: Annotated[str, Field(examples=["login"])],
    filters: Filters | None = None,
    limit: Annotated[int, Field(ge=1, le=100)] = 20,
) -> Page:
    """Search issues by title."""
    return Page(issues=[issue for issue in issues if query in issue.title][:limit])


@server.tool()
def create(issue: Issue) -> Issue:
    """Create an issue."""
    issues.append(issue)
    return issue


if __name__ == "__main__":
    server.run()
