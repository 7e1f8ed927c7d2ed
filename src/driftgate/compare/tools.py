"""Comparing two lists of tools: pair each old tool with its successor, and compare the pairs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from driftgate.compare.apps import without_app_keys
from driftgate.compare.changes import Migration, SchemaChange, change, digest
from driftgate.compare.clients.model import Refusal, has_header_clients
from driftgate.compare.headers import header_changes, without_headers
from driftgate.compare.hints import hint_changes, task_changes
from driftgate.compare.jobs import JobRunner, SchemaJob
from driftgate.compare.location import Location
from driftgate.compare.refused import ListRefusals, mended
from driftgate.compare.renames import pair_tools, tool_migration
from driftgate.compare.wording import note_changes
from driftgate.contract.equality import Position, sorted_json, value_differences
from driftgate.contract.items import by_name, object_at, without
from driftgate.contract.model import SCHEMA_KEYS, Contract, Tool
from driftgate.text import say

_COMPARED_APART = ("name", *SCHEMA_KEYS, "annotations", "execution")
_REVISION_WITH_TASK_SUPPORT = "2025-11-25"


@dataclass(frozen=True)
class _Pair:
    name: str  # that the findings go by: the old one, if the tool was renamed
    old: Tool | None  # `None` for an added tool
    new: Tool


@dataclass(frozen=True)
class _Comparison:
    """What is known about a pair before its schemas are compared, and the jobs that compare those."""

    name: str
    changes: list[SchemaChange]
    refusals: list[Refusal]
    jobs: list[SchemaJob]


def compare_tools(
    old: list[Tool], new: list[Tool], server: Contract, run_jobs: JobRunner, rename_threshold: float
) -> list[SchemaChange]:
    """`server` is the new contract, whose revisions decide which clients read the list."""
    pairs, changes = _pair(old, new, rename_threshold)
    refusals = ListRefusals("tools", old, server)
    comparisons = [_start_comparison(pair, server, refusals, rename_threshold) for pair in pairs]

    # All jobs run in one batch, and their answers come back in the same order.
    answers = iter(run_jobs([job for comparison in comparisons for job in comparison.jobs]))
    for comparison in comparisons:
        found = list(comparison.changes)
        for _ in comparison.jobs:
            found += [_in_tool(comparison.name, answer) for answer in next(answers)]
        changes += refusals.merged(comparison.name, comparison.refusals, found)
    return list({found.id: found for found in changes}.values())


def _pair(old: list[Tool], new: list[Tool], rename_threshold: float) -> tuple[list[_Pair], list[SchemaChange]]:
    """The definitions that differ, and the changes to the set of names."""
    before = by_name(old)
    after = by_name(new)
    removed = {name: tools[0] for name, tools in before.items() if name not in after}
    added = {name: tools[0] for name, tools in after.items() if name not in before}
    pairs = []
    changes = []

    for rename in pair_tools(removed, added, rename_threshold):
        old_tool = removed.pop(rename.from_)
        new_tool = added.pop(rename.to)
        pairs.append(_Pair(rename.from_, old_tool, new_tool))
        changes.append(_renamed(old_tool, new_tool, rename.confidence))
    for name in removed:
        changes.append(change("tool-removed", Location("tools", name), say("The tool was removed.")))
    for name, tool in added.items():
        pairs.append(_Pair(name, None, tool))
        changes.append(change("tool-added", Location("tools", name), say("The tool was added.")))
    for name, tools in after.items():
        earlier = before.get(name, [])
        pairs += _changed_definitions(name, earlier, tools)
        changes += _duplicates(name, len(earlier), len(tools))
    return pairs, changes


def _changed_definitions(name: str, old: list[Tool], new: list[Tool]) -> Iterator[_Pair]:
    """Under a duplicated name a caller may have used any definition, so each one that went needs a successor."""
    before = {sorted_json(tool): tool for tool in old}
    after = {sorted_json(tool): tool for tool in new}
    gone = sorted(before.keys() - after.keys())
    successors = sorted(after.keys() - before.keys()) or sorted(after)
    for index, text in enumerate(gone):
        successor = successors[min(index, len(successors) - 1)]
        yield _Pair(name, before[text], after[successor])


def _renamed(old: Tool, new: Tool, confidence: float) -> SchemaChange:
    return change(
        "tool-renamed",
        Location("tools", old["name"]),
        say(f"The tool was renamed to {{}} ({confidence:.0%} confidence).", new["name"]),
        values=new["name"],
        renamed_to=new["name"],
        confidence=confidence,
        migration=tool_migration(old, new),
    )


def _duplicates(name: str, count_before: int, count_after: int) -> Iterator[SchemaChange]:
    location = Location("tools", name)
    if count_after > max(count_before, 1):
        advice = Migration(say("Give each tool a name of its own."))
        yield change("schema-invalid", location, say(f"{count_after} tools now share this name."), migration=advice)
    elif count_before > 1 and count_after == 1:
        yield change("schema-repaired", location, say("The name is no longer shared by several tools."))


def _start_comparison(pair: _Pair, server: Contract, refusals: ListRefusals, rename_threshold: float) -> _Comparison:
    refused = refusals.new_in(pair.old, pair.new)
    old = pair.old
    new = mended(old, pair.new, refused)
    changes: list[SchemaChange] = []
    if old is not None:
        if has_header_clients(server):
            changes += header_changes(old, new)
            old = without_headers(old, changes)
            new = without_headers(new, changes)
        changes += _definition_changes(old, new, server)
    return _Comparison(pair.name, changes, refused, list(_schema_jobs(old, new, rename_threshold)))


def _definition_changes(old: Tool, new: Tool, server: Contract) -> Iterator[SchemaChange]:
    old_notes = without(without_app_keys(old, new), *_COMPARED_APART)
    new_notes = without(without_app_keys(new, old), *_COMPARED_APART)
    yield from note_changes(old_notes, new_notes, Location("tools", old["name"]), say("the tool"))
    yield from hint_changes(old, new)
    yield from task_changes(old, new, has_tasks=server.protocol_version in (None, _REVISION_WITH_TASK_SUPPORT))

    output = Location("tools", old["name"], "outputSchema")
    had_output = old.get("outputSchema") is not None
    has_output = new.get("outputSchema") is not None
    if has_output and not had_output:
        yield change("output-schema-added", output, say("The output schema was added."))
    if had_output and not has_output:
        yield change("output-schema-removed", output, say("The output schema was removed."))


def _schema_jobs(old: Tool | None, new: Tool, rename_threshold: float) -> Iterator[SchemaJob]:
    for side in SCHEMA_KEYS:
        before = (old or {}).get(side)
        after = new.get(side)
        if side == "outputSchema" and after is None:
            continue
        is_new = old is None or (side == "outputSchema" and before is None)
        if is_new and _may_be_unreadable(new, side):
            yield SchemaJob(side, None, after, rename_threshold, is_new=True)
        elif not is_new and next(value_differences(before, after, position=Position.SCHEMA), None) is not None:
            yield SchemaJob(side, before, after, rename_threshold)


def _may_be_unreadable(tool: Tool, side: str) -> bool:
    """A schema with no callers yet needs a job only if its root or one of its references could be at fault."""
    return object_at(tool, side).get("type") != "object" or '"$ref"' in sorted_json(tool[side])


def _in_tool(name: str, found: SchemaChange) -> SchemaChange:
    """A schema's findings name no tool, so that tools with the same schemas can share one comparison."""
    location = replace(found.location, item=name)
    return replace(found, id=digest(name, found.id), tool_name=name, path=str(location), location=location)
