"""The JSON reports: ours, and mcpdrift's."""

import json
import re
from typing import Any

from driftgate.compare.changes import SchemaChange
from driftgate.errors import EvolutionError
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.text import inert

FORMAT = 1
_MCPDRIFT_KINDS = {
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


def dump(document: Any) -> str:
    return inert(json.dumps(document, indent=2)) + "\n"


def report(verdict: Verdict) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "verdict": verdict.name,
        "breaking": verdict.worst == "breaking",
        "passed": verdict.passed,
        "bump": verdict.bump,
        **_error(verdict.error),
        "notes": [*verdict.notes, *verdict.warnings],
        "results": [_result(result) for result in verdict.results],
    }


def _result(result: ServerResult) -> dict[str, Any]:
    return {
        "server": result.server,
        "missing_baseline": result.missing_baseline,
        "baseline": result.baseline,
        "breaking": any(change.type == "breaking" for change in result.changes),
        **_error(result.error),
        "hazards": [hazard.to_dict() for hazard in result.hazards],
        "changes": [change.to_dict() for change in result.changes],
        "notes": result.notes,
        "estimated_tokens": result.tokens and {"old": result.tokens[0], "new": result.tokens[1]},
    }


def _error(error: EvolutionError | None) -> dict[str, Any]:
    return {"error": str(error), "error_detail": error.to_dict()} if error else {"error": None}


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
        "kind": _MCPDRIFT_KINDS.get(change.rule, change.rule),
        "target": tool + re.sub(r"\.properties(?=\.)", "", change.path.removeprefix(tool).removeprefix(".inputSchema")),
        "detail": change.description,
    }
