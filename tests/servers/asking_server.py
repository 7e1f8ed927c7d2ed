"""A server on the real SDK whose tools ask the client for something."""

from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.resolve import Elicit, ListRoots, Resolve, Sample
from mcp.types import CreateMessageResult, ListRootsResult, SamplingMessage, TextContent
from pydantic import BaseModel

server = MCPServer("asking")


class Confirmation(BaseModel):
    sure: bool


def confirm() -> Elicit[Confirmation]:
    return Elicit("Are you sure?", Confirmation)


def sample() -> Sample:
    return Sample([SamplingMessage(role="user", content=TextContent(type="text", text="Hello"))], max_tokens=5)


def roots() -> ListRoots:
    return ListRoots()


@server.tool()
def confirmed(answer: Annotated[Confirmation, Resolve(confirm)]) -> str:
    return str(answer.sure)


@server.tool()
def sampled(answer: Annotated[CreateMessageResult, Resolve(sample)]) -> str:
    return answer.content.text


@server.tool()
def rooted(answer: Annotated[ListRootsResult, Resolve(roots)]) -> int:
    return len(answer.roots)


server.run()
