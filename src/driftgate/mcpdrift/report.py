"""A verdict as the JSON that mcpdrift prints."""

import re
from typing import Any

from driftgate.compare.changes import SchemaChange
from driftgate.policy.verdict import Verdict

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
    results = [
        {
            "server": result.server,
            "missing_baseline": result.missing_baseline,
            "breaking": any(change.type == "breaking" for change in result.changes),
            "changes": [_mcpdrift_change(change) for change in result.changes],
        }
        for result in verdict.results
    ]
    return {"results": results, "breaking": any(r["breaking"] or r["missing_baseline"] for r in results)}


def _mcpdrift_change(change: SchemaChange) -> dict[str, str]:
    """A change that mcpdrift has no kind for keeps our rule id."""
    tool = change.tool_name or ""
    return {
        "severity": "breaking" if change.type == "breaking" else "info",
        "kind": _KINDS.get(change.rule, change.rule),
        "target": tool + re.sub(r"\.properties(?=\.)", "", change.path.removeprefix(tool).removeprefix(".inputSchema")),
        "detail": change.description,
    }
