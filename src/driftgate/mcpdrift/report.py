"""A verdict as the JSON that mcpdrift prints."""

from dataclasses import replace
from typing import Any

from driftgate.compare.changes import SchemaChange
from driftgate.compare.location import Location
from driftgate.policy.verdict import ServerResult, Verdict

_KINDS = {
    "tool-renamed": "tool-removed",
    "field-removed": "param-removed",
    "field-renamed": "param-removed",
    "required-field-added": "required-param-added",
    "required-field-added-with-default": "required-param-added",
    "type-narrowed": "param-type-changed",
    "type-widened": "param-type-changed",
    "field-became-required": "param-now-required",
    "field-became-optional": "param-now-optional",
    "optional-field-added": "param-added",
}


def mcpdrift_report(verdict: Verdict) -> dict[str, Any]:
    results = [_result(result) for result in verdict.results]
    fails = any(result["breaking"] or result["missing_baseline"] for result in results)
    return {"results": results, "breaking": fails}


def _result(result: ServerResult) -> dict[str, Any]:
    return {
        "server": result.server,
        "missing_baseline": result.missing_baseline,
        "breaking": any(change.type == "breaking" for change in result.changes),
        "changes": [_change(change) for change in result.changes],
    }


def _change(change: SchemaChange) -> dict[str, str]:
    """A change that mcpdrift has no kind for keeps our rule id."""
    return {
        "severity": "breaking" if change.type == "breaking" else "info",
        "kind": _KINDS.get(change.rule, change.rule),
        "target": _target(change.location),
        "detail": change.description,
    }


def _target(location: Location) -> str:
    """mcpdrift writes `search.limit` for `search.inputSchema.properties.limit`."""
    names = []
    steps = list(location.steps)
    while steps:
        step = steps.pop(0)
        names.append(steps.pop(0) if step == "properties" and steps else step)
    side = None if location.side == "inputSchema" else location.side
    return str(replace(location, side=side, steps=tuple(names)))
