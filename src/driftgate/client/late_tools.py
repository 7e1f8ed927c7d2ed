"""Waiting for the tools that a server announces just after its start."""

from collections.abc import Collection
from typing import NamedTuple

import anyio

from driftgate.client.listing import list_tools
from driftgate.client.negotiation import Session
from driftgate.contract.items import object_at
from driftgate.contract.model import Contract, Item, Tool

# How long to listen when a tool that used to be listed at once is missing.
_LONG_SECONDS = 1.5
# A tool that is known to come late gets this long, so that a slow machine does not report it removed.
_LONGEST_SECONDS = 10
_POLL_SECONDS = 0.25
_TICK_SECONDS = 0.02
_MAX_LISTINGS = 50


class Waiting(NamedTuple):
    seconds: float = 0  # to listen in any case
    expected: Collection[str] = ()  # the tools that should be there
    known_late: Collection[str] = ()

    def limit(self, tools: list[Tool]) -> float:
        missing = set(self.expected).difference(tool["name"] for tool in tools)
        if not missing.isdisjoint(self.known_late):
            return _LONGEST_SECONDS
        return max(self.seconds, _LONG_SECONDS if missing else 0)


async def settled_tools(session: Session, first: Contract, waiting: Waiting) -> list[Tool]:
    """The tools once the wait is over. Clients only listen to a server that declares `listChanged`."""
    tools: list[Item] = first.tools or []
    if object_at(first.capabilities, "tools").get("listChanged") is not True:
        return tools

    connection = session.connection
    # Elsewhere an announcement needs a stream of its own, and one that is sent before that is open is lost.
    can_hear = not connection.has_headers and not session.is_stateless
    started, deadline = anyio.current_time(), connection.scope.deadline
    connection.scope.deadline = deadline + _LONGEST_SECONDS
    heard = listings = 0
    while listings < _MAX_LISTINGS:
        left = started + waiting.limit(tools) - anyio.current_time()
        if left <= 0 and connection.announcements == heard:
            break
        await anyio.sleep(min(max(left, 0), _TICK_SECONDS if can_hear else _POLL_SECONDS))
        if connection.announcements > heard or not can_hear:
            heard, listings = connection.announcements, listings + 1
            tools = await list_tools(session)
    return tools
