"""The JSON report. A new release may add keys to it, and never changes or drops one."""

import json
from typing import Any

from driftgate.contract.observation import BaseServer
from driftgate.errors import EvolutionError
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.text import inert

FORMAT = 1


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
        "notes": [*result.notes, *result.asides],
        "estimated_tokens": _tokens(result),
        "calls": _calls(result),
        "generated_calls": result.generated.to_dict() if result.generated and result.generated.made else None,
        "base_server": _base_server(result.base_server),
    }


def _tokens(result: ServerResult) -> dict[str, int] | None:
    if result.tokens is None:
        return None
    old, new = result.tokens
    return {"old": old, "new": new}


def _calls(result: ServerResult) -> dict[str, int] | None:
    if result.calls is None:
        return None
    return {"made": result.calls.made, "tools": result.calls.tools, "of": result.calls.of}


def _base_server(base: BaseServer) -> dict[str, Any]:
    if base.ran:
        return {"ran": True}
    return {"ran": False, "reason": "the change has the same files as its base." if base.is_the_change else base.reason}


def _error(error: EvolutionError | None) -> dict[str, Any]:
    if error is None:
        return {"error": None}
    return {"error": str(error), "error_detail": error.to_dict()}
