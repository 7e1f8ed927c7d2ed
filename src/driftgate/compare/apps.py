"""MCP Apps: who may call a tool, and the `ui://` resource that displays its results, which is called its view."""

from collections.abc import Iterable, Iterator
from typing import Any

from driftgate.compare.as_written import ABSENT, replaced, value_at
from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.location import Location
from driftgate.contract.model import Contract, Tool
from driftgate.text import Sentence, literal, say

_VISIBILITY = ("_meta", "ui", "visibility")
_VIEW = ("_meta", "ui", "resourceUri")
_OLDER_VIEW = ("_meta", "ui/resourceUri")
_CALLERS = {"model": "The model", "app": "The server's views"}


def with_app_changes(changes: list[SchemaChange], old: Contract, new: Contract) -> list[SchemaChange]:
    """The changes, with those to the tools' apps. A view that has a new URI is no removed resource."""
    renames = {found.tool_name: found.renamed_to for found in changes if found.rule == "tool-renamed"}
    new_tools = {tool["name"]: tool for tool in new.tools or []}
    before = _Views(old)
    after = _Views(new)

    app_changes: list[SchemaChange] = []
    echoes = set()
    for name, old_tool in {tool["name"]: tool for tool in old.tools or []}.items():
        new_tool = new_tools.get(renames.get(name) or name)
        if new_tool is None:
            continue
        app_changes += _visibility_changes(old_tool, new_tool)
        was = _view(old_tool)
        now = _view(new_tool)
        app_changes += _view_changes(was, now, Location("tools", name, steps=_VIEW), before, after)
        if _is_view(was) and _is_view(now) and was not in after.named:
            echoes |= {("resource-removed", was), ("resource-added", now)}

    return [found for found in changes if (found.rule, found.location.item) not in echoes] + app_changes


def without_app_keys(tool: Tool, other: Tool) -> Tool:
    """The tool without the keys of `_meta` that differ from the other's in effect, which are not mere metadata."""
    keys: list[tuple[str, ...]] = []
    if _callers(tool) != _callers(other):
        keys.append(_VISIBILITY)
    if _view(tool) != _view(other):
        keys += [_VIEW, _OLDER_VIEW]
    if not keys:
        return tool
    for steps in keys:
        tool = replaced(tool, steps, ABSENT)
    for steps in (("_meta", "ui"), ("_meta",)):
        if value_at(tool, steps) == {}:
            tool = replaced(tool, steps, ABSENT)
    return tool


def view_uris(tools: Iterable[Tool]) -> set[str]:
    """The views that a host would fetch for these tools."""
    return set(filter(_is_view, map(_view, tools)))


class _Views:
    """What one contract shows about its views. A view must exist, but need not be listed."""

    def __init__(self, contract: Contract) -> None:
        self.named = view_uris(contract.tools or [])
        self.has_list = contract.resources is not None
        self.listed = {resource["uri"] for resource in contract.resources or []}
        self.reads: dict[str, bool] = contract.views or {}


def _visibility_changes(old: Tool, new: Tool) -> Iterator[SchemaChange]:
    location = Location("tools", old["name"], steps=_VISIBILITY)
    before = _callers(old)
    after = _callers(new)
    for caller, words in _CALLERS.items():
        if caller in before and caller not in after:
            description = say(f"{words} can no longer call the tool.")
            yield change("visibility-restricted", location, description, values=caller)
        elif caller in after and caller not in before:
            yield change("app-changed", location, say(f"{words} can now call the tool."), values=caller)


def _view_changes(was: Any, now: Any, location: Location, before: _Views, after: _Views) -> Iterator[SchemaChange]:
    if loss := _view_loss(was, now, before, after):
        values = [uri for uri in (was, now) if uri is not ABSENT]
        yield change("view-lost", location, loss, values=values)
    elif was != now and _is_view(now):
        yield change("app-changed", location, say("The tool's view is now {}.", now), values=now)
    elif was != now:
        yield change("app-changed", location, say("The tool's view, which did not work, was dropped or replaced."))


def _view_loss(was: Any, now: Any, before: _Views, after: _Views) -> Sentence | None:
    """Why a host can no longer display the tool's results, if it cannot."""
    was_broken = was is not ABSENT and (not _is_view(was) or before.reads.get(was) is False)
    if was_broken or (was is ABSENT and now is ABSENT):
        return None
    if now is ABSENT:
        return say("The tool no longer has its view {}.", was)
    if not _is_view(now):
        return say("The tool's view is now {}, and hosts take only a {} URI.", literal(now), "ui://")

    if was == now:
        # A view that left the list is reported as a removed resource.
        left_list = was in before.listed and was not in after.listed
        if before.reads.get(was) is True and after.reads.get(now) is False and not left_list:
            return say("The tool's view {} can no longer be read.", now)
    elif after.reads.get(now) is False:
        return say("The tool's view is now {}, which cannot be read.", now)
    elif now not in after.reads and after.has_list and was in before.listed and now not in after.listed:
        return say("The tool's view is now {}, which is not among the resources, as {} was.", now, was)
    return None


def _callers(tool: Tool) -> set[str]:
    visibility = value_at(tool, _VISIBILITY)
    if not isinstance(visibility, list):
        return set(_CALLERS)
    return {caller for caller in _CALLERS if caller in visibility}


def _view(tool: Tool) -> Any:
    """What a host reads as the view's URI, which may be any value, or `ABSENT`."""
    view = value_at(tool, _VIEW)
    if view is ABSENT:
        return value_at(tool, _OLDER_VIEW)
    return view


def _is_view(uri: Any) -> bool:
    return isinstance(uri, str) and uri.startswith("ui://")
