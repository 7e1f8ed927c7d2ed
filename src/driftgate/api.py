"""The Python API. Bad input gives a failed `Result`, and never raises."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any, Generic, TypeVar

from driftgate.compare.changes import Hazard, SchemaChange
from driftgate.compare.classify import DetectedChange, as_schemas, classify
from driftgate.compare.hazards import DEFAULT_CLIENTS, find_hazards
from driftgate.compare.renames import DEFAULT_THRESHOLD, FieldRename
from driftgate.compare.schemas.comparison import top_level_renames
from driftgate.contract.items import object_at
from driftgate.contract.model import Contract, Tool
from driftgate.contract.surfaces import TOOLS, checked_items
from driftgate.errors import EvolutionError
from driftgate.files.disk import read_file
from driftgate.files.documents import parse_json
from driftgate.limits.comparer import SECONDS_PER_CHECK, Comparer
from driftgate.limits.worker import run_each
from driftgate.repository.readers import read_contract
from driftgate.schema import engine
from driftgate.schema.inclusion import Inclusion, decide_inclusion
from driftgate.text import say

T = TypeVar("T")


@dataclass(frozen=True)
class Result(Generic[T]):
    ok: bool
    value: T | None = None
    error: EvolutionError | None = None


def load_tools_from_file(path: str | os.PathLike[str]) -> Result[list[Tool]]:
    """The tools in any file that `driftgate diff` reads. Each must have an `inputSchema` with a string `type`."""

    def load() -> list[Tool]:
        if not isinstance(path, str | os.PathLike):
            raise EvolutionError("FILE_READ_ERROR", f"{path!r} is not a path.", suggestion="Pass a str or a Path.")
        source = os.fspath(path)
        tools = read_contract(read_file(Path(source)), source).tools
        if tools is None:
            advice = "Give a baseline, an array of tools, or a tools/list result."
            raise EvolutionError("INVALID_FORMAT", f"{source} holds no list of tools.", path=source, suggestion=advice)
        for tool in tools:
            schema = tool.get("inputSchema")
            if not isinstance(schema, dict) or not isinstance(schema.get("type"), str):
                message = say("In {}, the tool {} has no inputSchema with a string type.", source, tool["name"])
                raise EvolutionError("INVALID_TOOL", message, path=source, suggestion='Add {"type": "object"}.')
        return tools

    return _attempt(load)


def diff_tool_snapshots(
    old: list[Tool], new: list[Tool], *, rename_threshold: float = DEFAULT_THRESHOLD
) -> Result[list[SchemaChange]]:
    """Every change from the old tools to the new, worst first."""

    def diff() -> list[SchemaChange]:
        if not _is_threshold(rename_threshold):
            message = f"rename_threshold is {rename_threshold!r}."
            raise EvolutionError("INVALID_ARGUMENT", message, suggestion="Pass a number from 0 to 1.")
        return Comparer(rename_threshold).compare(Contract(_tools(old, "old")), Contract(_tools(new, "new")), "default")

    return _attempt(diff)


def classify_change(detected: DetectedChange) -> SchemaChange:
    """A change that cannot be placed in the table is undecided, and so breaking."""
    schemas = as_schemas(detected)
    return classify(detected, schemas and _inclusion(*schemas, formats=True).included)


def detect_field_renames(old_tool: Tool, new_tool: Tool, *, threshold: float = DEFAULT_THRESHOLD) -> list[FieldRename]:
    """The likely renames among the tools' top-level input fields. `diff_tool_snapshots` finds them at any depth."""
    schemas = _attempt(
        lambda: _as_json([object_at(tool).get("inputSchema") for tool in (old_tool, new_tool)], "a tool")
    )
    if not schemas.value or not _is_threshold(threshold):
        return []
    return _bounded(top_level_renames, (*schemas.value, threshold)) or []


def find_client_hazards(old: list[Tool], new: list[Tool]) -> Result[list[Hazard]]:
    """The definitions that a real client refuses in the new tools, and did not in the old."""
    return _attempt(lambda: find_hazards(_tools(old, "old"), _tools(new, "new"), DEFAULT_CLIENTS))


def check_inclusion(a: Any, b: Any) -> Inclusion:
    """Whether `b` accepts all that `a` accepts, in plain JSON Schema with `format` as an annotation."""
    return _inclusion(a, b, formats=False)


def _inclusion(a: Any, b: Any, *, formats: bool) -> Inclusion:
    schemas = _attempt(lambda: _as_json([a, b], "a schema")).value
    return (schemas and _bounded(decide_inclusion, (*schemas, formats))) or Inclusion(None)


def _bounded(work: Callable[[Any, Any], T], job: Any) -> T | None:
    engine.load()
    return run_each(work, [job], SECONDS_PER_CHECK, monotonic() + SECONDS_PER_CHECK)[0]


def _attempt(work: Callable[[], T]) -> Result[T]:
    try:
        return Result(True, work())
    except EvolutionError as error:
        return Result(False, error=error)


def _is_threshold(value: Any) -> bool:
    return isinstance(value, int | float) and 0 <= value <= 1


def _tools(tools: Any, source: str) -> list[Tool]:
    return checked_items(TOOLS, _as_json(tools, source), source)


def _as_json(value: Any, source: str) -> Any:
    """A copy in plain JSON types and within the limits, whatever objects the caller built it from."""
    try:
        return parse_json(json.dumps(value).encode(), source)
    except (TypeError, ValueError, RecursionError) as error:
        advice = "Pass plain dicts, lists, strings and numbers."
        raise EvolutionError("INVALID_FORMAT", f"{source} is not JSON: {error}.", suggestion=advice) from None
