"""What a comparison reports."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from driftgate.compare.location import Location
from driftgate.compare.rules import RULES, ChangeType, Severity

Evidence = Literal["run", "witness", "proof", "rule", "undecided"]


@dataclass(frozen=True)
class Migration:
    suggestion: str
    automated: bool = False
    code_example: str | None = None

    def to_dict(self) -> dict[str, Any]:
        example = {} if self.code_example is None else {"codeExample": self.code_example}
        return {"suggestion": str(self.suggestion), "automated": self.automated, **example}


@dataclass(frozen=True)
class CallEvidence:
    """A call that was really made, with what came of it on each server, in words."""

    tool: str | None  # `None` where a package failed apart from any call
    arguments: dict[str, Any]
    before: str
    after: str

    def to_dict(self) -> dict[str, Any]:
        return {"tool": self.tool, "arguments": self.arguments, "before": str(self.before), "after": str(self.after)}


@dataclass(frozen=True)
class RequestEvidence:
    """What each server sent to its API for one call, with no secret."""

    before: str
    after: str


@dataclass(frozen=True)
class SourceLine:
    file: str  # from the top of the repository
    line: int

    def to_dict(self) -> dict[str, Any]:
        return {"file": self.file, "line": self.line}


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
    location: Location = field(default=Location("server"), compare=False)  # the parts of `path`
    call: CallEvidence | None = None  # where `evidence` is "run"
    request: RequestEvidence | None = None  # of that call
    renamed_to: str | None = None  # the new name of a renamed tool or field
    was_deprecated: bool = False  # of a removal: the old contract had announced it
    mentions: tuple[SourceLine | Location, ...] = ()  # where the name of a removed or renamed tool still stands
    source: SourceLine | None = None  # the changed line that causes a break, where that is known
    # Set if the base's server had this change already and its baseline lacked it: a sentence that says whose it is.
    inherited: str | None = None
    audience: str | None = None  # the one kind of client that it affects, if it does not affect all

    @property
    def loses_a_tool(self) -> bool:
        """Whether a tool's name is gone, by a removal or by a rename."""
        return self.rule in ("tool-removed", "tool-renamed")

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
        if self.evidence == "witness" or self.witness is not None:  # a witness that was tried stays
            fields["witness"] = self.witness
        fields["accepted"] = self.accepted
        optional = {
            "reason": self.reason,
            "confidence": self.confidence,
            "wording": self.wording and {"old": self.wording[0], "new": self.wording[1]},
            "migration": self.migration and self.migration.to_dict(),
            "call": self.call and self.call.to_dict(),
            "request": self.request and vars(self.request),
            "wasDeprecated": self.was_deprecated or None,
            "mentions": [_mention_as_dict(mention) for mention in self.mentions] or None,
            "source": self.source and self.source.to_dict(),
            "audience": self.audience,
            "inherited": self.inherited and str(self.inherited),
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
    location: Location = field(default=Location("tools"), compare=False)  # the parts of `path`
    server: str = ""
    lost_before: tuple[str, ...] = ()  # those of the clients that could not use the old server either
    is_known_kind: bool = False  # the old server has a hazard of this rule too, for the same clients
    fails: bool = False  # the policy fails a check on it, unless it is accepted
    accepted: bool = False
    reason: str | None = None  # why it was accepted

    @property
    def id(self) -> str:
        """The same hazard in many places has one id, since one such place is enough to lose the client."""
        return digest("hazard", self.server, self.rule, self.description)

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "rule": self.rule,
            "clients": list(self.clients),
            "toolName": self.tool_name,
            "path": self.path,
            "description": str(self.description),
            "suggestion": str(self.suggestion),
            "sources": list(self.sources),
            "fails": self.fails,
            "accepted": self.accepted,
            **({} if self.reason is None else {"reason": self.reason}),
        }


# What an acceptance can name by its id.
Acceptable = SchemaChange | Hazard


def change(rule_id: str, location: Location, description: str, *, values: Any = None, **details: Any) -> SchemaChange:
    """A change classified by the catalogue. `values` is what changed from what to what, and keys the id."""
    rule = RULES[rule_id]
    if rule.type == "breaking" and details.get("migration") is None:
        details["migration"] = Migration(rule.advice())
    return SchemaChange(
        id=digest(rule_id, str(location), values),
        rule=rule_id,
        type=rule.type,
        category=rule.category,
        severity=rule.severity,
        tool_name=location.tool,
        path=str(location),
        description=description,
        location=location,
        **details,
    )


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:8]


def _mention_as_dict(mention: SourceLine | Location) -> dict[str, Any]:
    return mention.to_dict() if isinstance(mention, SourceLine) else {"path": str(mention)}
