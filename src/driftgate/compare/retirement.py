"""The end of a tool's life: first the announcement, then the removal and the stale names that it leaves behind."""

from collections.abc import Iterator
from dataclasses import replace

from driftgate.compare.changes import Migration, SchemaChange, change
from driftgate.compare.deprecation import deprecated_tools, is_server_deprecated
from driftgate.compare.location import Location
from driftgate.compare.mentions import find_mentions
from driftgate.contract.model import Contract, tool_names
from driftgate.text import say


def with_retirements(changes: list[SchemaChange], old: Contract, new: Contract) -> list[SchemaChange]:
    """The changes, with what both whole contracts say about each removal, and with the new announcements."""
    gone = [str(found.tool_name) for found in changes if found.loses_a_tool]
    mentions = find_mentions(gone, new)
    # Only the old contract counts, or one pull request could announce a tool and remove it.
    announced = deprecated_tools(old)
    if is_server_deprecated(old):
        announced.update(tool["name"] for tool in old.tools or [])

    explained = []
    for found in changes:
        if found.loses_a_tool:
            name = str(found.tool_name)
            found = replace(found, was_deprecated=name in announced, mentions=mentions.get(name, ()))
        if found.rule == "tool-removed" and found.was_deprecated:
            advice = say("It was deprecated before. If its callers have had time to move, accept the removal.")
            found = replace(found, migration=Migration(advice))
        explained.append(found)
    return [*explained, *_new_announcements(changes, old, new, announced)]


def _new_announcements(
    changes: list[SchemaChange], old: Contract, new: Contract, announced: set[str]
) -> Iterator[SchemaChange]:
    """Those that comparing each tool's own notes has not found, such as the ones in the instructions."""
    is_comparable = (old.greeting is None) == (new.greeting is None)
    if not is_comparable:
        new = replace(new, greeting=None)
    if is_server_deprecated(new) and not is_server_deprecated(old):
        location = Location("server", steps=("instructions",))
        yield change("deprecated", location, say("The whole server is now deprecated."))

    reported = {found.tool_name for found in changes if _deprecates_whole_tool(found)}
    existing = tool_names(old.tools)
    for name in sorted((deprecated_tools(new) & existing) - announced - reported):
        yield change("deprecated", Location("tools", name), say("The tool is now deprecated."))


def _deprecates_whole_tool(found: SchemaChange) -> bool:
    is_in_a_field = found.location.side is not None and bool(found.location.steps)
    return found.rule == "deprecated" and not is_in_a_field
