"""Comparing two lists of tools."""

import json
from collections.abc import Iterator
from dataclasses import replace

from driftgate.compare.changes import Migration, SchemaChange, change, digest
from driftgate.compare.hints import hint_changes, task_changes
from driftgate.compare.jobs import JobRunner, SchemaJob
from driftgate.compare.location import Location
from driftgate.compare.renames import FieldRename, pair_tools
from driftgate.compare.wording import note_changes
from driftgate.contract.equality import Position, sorted_json, value_differences
from driftgate.contract.items import by_name, without
from driftgate.contract.model import SCHEMA_KEYS, Tool
from driftgate.text import say

_COMPARED_APART = frozenset({"name", *SCHEMA_KEYS, "annotations", "execution"})


def compare_tools(
    old: list[Tool], new: list[Tool], run_jobs: JobRunner, rename_threshold: float, *, has_tasks: bool = True
) -> list[SchemaChange]:
    """`has_tasks` is false when the new protocol revision has no `execution` field."""
    before, after = by_name(old), by_name(new)
    removed = {name: tools[0] for name, tools in before.items() if name not in after}
    added = {name: tools[0] for name, tools in after.items() if name not in before}
    renames = pair_tools(removed, added, rename_threshold)
    pairs = [(removed.pop(rename.from_), added.pop(rename.to)) for rename in renames]
    changes = [
        *map(_renamed, renames),
        *(change("tool-removed", Location("tools", name), say("The tool was removed.")) for name in removed),
        *(change("tool-added", Location("tools", name), say("The tool was added.")) for name in added),
    ]
    for name, tools in after.items():
        changes += _duplicates(name, len(before.get(name, ())), len(tools))
        pairs += _changed_definitions(before.get(name, []), tools)
    jobs: list[tuple[str, SchemaJob]] = []
    for was, now in pairs:
        changes += _definition_changes(was, now, has_tasks)
        jobs += [(was["name"], job) for job in _schema_jobs(was, now, rename_threshold)]
    jobs += [(name, job) for name, tool in added.items() for job in _schema_jobs(None, tool, rename_threshold)]
    for (name, job), found in zip(jobs, run_jobs([job for _, job in jobs]), strict=True):
        changes += (_in_tool(name, job, each) for each in found)
    return list({found.id: found for found in changes}.values())


def _in_tool(name: str, job: SchemaJob, found: SchemaChange) -> SchemaChange:
    """A schema's findings name no tool, so that tools with the same schemas can share one comparison."""
    location = found.location
    if location.side is None:
        location = Location("tools", None, job.keyword, tuple(found.path.split(".")[1:]))  # type: ignore[arg-type]
    location = replace(location, item=name)
    return replace(found, id=digest(name, found.id), tool_name=name, path=str(location), location=location)


def _changed_definitions(old: list[Tool], new: list[Tool]) -> list[tuple[Tool, Tool]]:
    """Under a duplicated name a caller may have used any definition, so each one that went needs a successor."""
    before, after = ({sorted_json(tool): tool for tool in side} for side in (old, new))
    gone = [before[text] for text in sorted(before.keys() - after.keys())]
    successors = [after[text] for text in sorted(after.keys() - before.keys()) or sorted(after)]
    return [(tool, successors[min(index, len(successors) - 1)]) for index, tool in enumerate(gone)]


def _renamed(rename: FieldRename) -> SchemaChange:
    old, new = rename.from_, rename.to
    advice = say("Keep {} as an alias for a while, or have callers use {}.", old, new)
    return change(
        "tool-renamed",
        Location("tools", old),
        say(f"The tool was renamed to {{}} ({rename.confidence:.0%} confidence).", new),
        renamed_to=new,
        values=new,
        confidence=rename.confidence,
        migration=Migration(advice, True, json.dumps({"name": new}, ensure_ascii=False)),
    )


def _duplicates(name: str, before: int, after: int) -> Iterator[SchemaChange]:
    if after > max(before, 1):
        advice = Migration(say("Give each tool a name of its own."))
        yield change(
            "schema-invalid", Location("tools", name), say(f"{after} tools now share this name."), migration=advice
        )
    elif before > after == 1:
        yield change("schema-repaired", Location("tools", name), say("The name is no longer shared by several tools."))


def _definition_changes(old: Tool, new: Tool, has_tasks: bool) -> Iterator[SchemaChange]:
    name = old["name"]
    notes = [without(tool, *_COMPARED_APART) for tool in (old, new)]
    yield from note_changes(notes[0], notes[1], Location("tools", name), say("the tool"))
    yield from hint_changes(old, new)
    yield from task_changes(old, new, has_tasks)
    had, has = (tool.get("outputSchema") is not None for tool in (old, new))
    if had != has:
        rule, verb = ("output-schema-added", "added") if has else ("output-schema-removed", "removed")
        yield change(rule, Location("tools", name, "outputSchema"), say(f"The output schema was {verb}."))


def _schema_jobs(old: Tool | None, new: Tool, rename_threshold: float) -> Iterator[SchemaJob]:
    for keyword in SCHEMA_KEYS:
        before, after = (old or {}).get(keyword), new.get(keyword)
        if keyword == "outputSchema" and after is None:
            continue
        if old is None or (keyword == "outputSchema" and before is None):
            has_object_root = isinstance(after, dict) and after.get("type") == "object"
            if not has_object_root or '"$ref"' in sorted_json(after):
                yield SchemaJob(keyword, None, after, rename_threshold, is_new=True)
        elif next(value_differences(before, after, position=Position.SCHEMA), None) is not None:
            yield SchemaJob(keyword, before, after, rename_threshold)
