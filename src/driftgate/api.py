"""The Python API. Bad input gives a failed `Result`, and never raises."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from driftgate.compare.changes import Hazard, SchemaChange
from driftgate.compare.classify import DetectedChange, as_schemas, classify
from driftgate.compare.hazards import DEFAULT_CLIENTS, find_hazards
from driftgate.compare.renames import DEFAULT_THRESHOLD, FieldRename
from driftgate.compare.schemas.comparison import top_level_renames
from driftgate.config.selection import DEFAULT_SERVER
from driftgate.contract.items import object_at
from driftgate.contract.model import Contract, Tool
from driftgate.contract.surfaces import TOOLS, checked_items
from driftgate.errors import EvolutionError
from driftgate.files.disk import read_file
from driftgate.files.documents import parse_json
from driftgate.repository.readers import read_contract
from driftgate.schema import engine
from driftgate.schema.budget import Budget
from driftgate.schema.inclusion import Inclusion, decide_inclusion
from driftgate.text import say
from driftgate.worker.comparer import SECONDS_PER_SCHEMA, Comparer
from driftgate.worker.worker import Stopped, run_each

T = TypeVar("T")


@dataclass(frozen=True)
class Result(Generic[T]):
    ok: bool
    value: T | None = None
    error: EvolutionError | None = None


def load_tools_from_file(path: str | os.PathLike[str]) -> Result[list[Tool]]:
    """The tools in any file that `driftgate diff` reads. Each must have an `inputSchema` with a string `type`."""
    try:
        return Result(True, _load_tools(path))
    except EvolutionError as error:
        return Result(False, error=error)


def diff_tool_snapshots(
    old: list[Tool], new: list[Tool], *, rename_threshold: float = DEFAULT_THRESHOLD
) -> Result[list[SchemaChange]]:
    """Every change from the old tools to the new, worst first."""
    if not _is_threshold(rename_threshold):
        message = f"rename_threshold is {rename_threshold!r}."
        advice = "Pass a number from 0 to 1."
        return Result(False, error=EvolutionError("INVALID_ARGUMENT", message, suggestion=advice))
    try:
        before = Contract(_checked_tools(old, "old"))
        after = Contract(_checked_tools(new, "new"))
        return Result(True, Comparer(rename_threshold).compare(before, after, DEFAULT_SERVER))
    except EvolutionError as error:
        return Result(False, error=error)


def classify_change(detected: DetectedChange) -> SchemaChange:
    """A change that cannot be placed in the table is undecided, and so breaking."""
    schemas = as_schemas(detected)
    if schemas is None:
        return classify(detected, None)
    narrower, wider = schemas
    return classify(detected, _inclusion(narrower, wider, formats=True).included)


def detect_field_renames(old_tool: Tool, new_tool: Tool, *, threshold: float = DEFAULT_THRESHOLD) -> list[FieldRename]:
    """The likely renames among the tools' top-level input fields. `diff_tool_snapshots` finds them at any depth."""
    if not _is_threshold(threshold):
        return []
    try:
        old = _as_json(object_at(old_tool).get("inputSchema"), "a tool")
        new = _as_json(object_at(new_tool).get("inputSchema"), "a tool")
    except EvolutionError:
        return []
    return _within_limits(top_level_renames, (old, new, threshold), otherwise=[])


def find_client_hazards(old: list[Tool], new: list[Tool]) -> Result[list[Hazard]]:
    """The definitions that a real client refuses in the new tools, and did not in the old."""
    try:
        return Result(True, find_hazards(_checked_tools(old, "old"), _checked_tools(new, "new"), DEFAULT_CLIENTS))
    except EvolutionError as error:
        return Result(False, error=error)


def check_inclusion(a: Any, b: Any) -> Inclusion:
    """Whether `b` accepts all that `a` accepts, in plain JSON Schema with `format` as an annotation."""
    return _inclusion(a, b, formats=False)


def _load_tools(path: Any) -> list[Tool]:
    if not isinstance(path, str | os.PathLike):
        raise EvolutionError("FILE_READ_ERROR", f"{path!r} is not a path.", suggestion="Pass a str or a Path.")
    source = os.fspath(path)
    tools = read_contract(read_file(Path(source)), source).tools
    if tools is None:
        advice = "Give a baseline, an array of tools, or a tools/list result."
        raise EvolutionError("INVALID_FORMAT", f"{source} holds no list of tools.", path=source, suggestion=advice)
    for tool in tools:
        if not isinstance(object_at(tool, "inputSchema").get("type"), str):
            message = say("In {}, the tool {} has no inputSchema with a string type.", source, tool["name"])
            raise EvolutionError("INVALID_TOOL", message, path=source, suggestion='Add {"type": "object"}.')
    return tools


def _inclusion(narrower: Any, wider: Any, *, formats: bool) -> Inclusion:
    try:
        question = (_as_json(narrower, "a schema"), _as_json(wider, "a schema"), formats)
    except EvolutionError:
        return Inclusion(None)
    return _within_limits(decide_inclusion, question, otherwise=Inclusion(None))


def _within_limits(work: Callable[[Any, Budget], T], question: Any, otherwise: T) -> T:
    """Ask in a worker process, with the budget and the backstop that one schema has in a diff."""
    engine.load()
    (outcome,) = run_each(partial(work, question), [Budget()], SECONDS_PER_SCHEMA)
    if isinstance(outcome, Stopped):
        return otherwise
    return outcome


def _is_threshold(value: Any) -> bool:
    return isinstance(value, int | float) and 0 <= value <= 1


def _checked_tools(tools: Any, source: str) -> list[Tool]:
    return checked_items(TOOLS, _as_json(tools, source), source)


def _as_json(value: Any, source: str) -> Any:
    """A copy in plain JSON types and within the limits, whatever objects the caller built it from."""
    try:
        return parse_json(json.dumps(value).encode(), source)
    except (TypeError, ValueError, RecursionError) as error:
        advice = "Pass plain dicts, lists, strings and numbers."
        raise EvolutionError("INVALID_FORMAT", f"{source} is not JSON: {error}.", suggestion=advice) from None
