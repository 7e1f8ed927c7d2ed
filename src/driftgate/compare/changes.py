"""What a comparison reports."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import Any, Literal

from driftgate.compare.rules import RULES, ChangeType, Severity

Evidence = Literal["witness", "proof", "rule", "undecided"]


@dataclass(frozen=True)
class Migration:
    suggestion: str
    automated: bool = False
    code_example: str | None = None

    def to_dict(self) -> dict[str, Any]:
        example = {} if self.code_example is None else {"codeExample": self.code_example}
        return {"suggestion": str(self.suggestion), "automated": self.automated, **example}


@dataclass(frozen=True)
class SchemaChange:
    """One classified change. `witness` has a meaning only when `evidence` is "witness"; it may be `None`, for null."""

    id: str
    rule: str
    type: ChangeType
    category: str
    severity: Severity
    tool_name: str | None
    path: str
    description: str
    evidence: Evidence = "rule"
    witness: Any = None
    accepted: bool = False
    migration: Migration | None = None
    confidence: float | None = None  # of a rename
    wording: tuple[str, str] | None = None  # the old and new text of a reworded description
    reason: str | None = None  # why the break was accepted

    def on_server(self, server: str) -> "SchemaChange":
        """The same change with an id of its own, so that accepting it on one server accepts it on no other."""
        return replace(self, id=digest(server, self.id))

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "id": self.id,
            "rule": self.rule,
            "type": self.type,
            "category": self.category,
            "severity": self.severity,
            "toolName": self.tool_name,
            "path": self.path,
            "description": str(self.description),
            "evidence": self.evidence,
        }
        if self.evidence == "witness":
            fields["witness"] = self.witness
        fields["accepted"] = self.accepted
        optional = {
            "reason": self.reason,
            "confidence": self.confidence,
            "wording": self.wording and {"old": self.wording[0], "new": self.wording[1]},
            "migration": self.migration and self.migration.to_dict(),
        }
        return fields | {key: value for key, value in optional.items() if value is not None}


@dataclass(frozen=True)
class Hazard:
    """A legal definition that the named clients refuse."""

    rule: str
    clients: tuple[str, ...]
    tool_name: str | None
    path: str
    description: str
    suggestion: str
    sources: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "rule": self.rule,
            "clients": list(self.clients),
            "toolName": self.tool_name,
            "path": self.path,
            "description": str(self.description),
            "suggestion": str(self.suggestion),
            "sources": list(self.sources),
        }


def change(
    rule_id: str, path: str, description: str, *, tool: str | None = None, values: Any = None, **details: Any
) -> SchemaChange:
    """A change classified by the catalogue. `values` is what changed from what to what, and keys the id."""
    rule = RULES[rule_id]
    if rule.type == "breaking" and details.get("migration") is None:
        details["migration"] = Migration(rule.advice())
    change_id = digest(rule_id, path, values)
    return SchemaChange(change_id, rule_id, rule.type, rule.category, rule.severity, tool, path, description, **details)


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:8]
