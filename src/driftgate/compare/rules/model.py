"""The record that describes a rule, and shorthands for writing its example."""

from typing import Any, Literal, NamedTuple

from driftgate.text import Sentence, say

ChangeType = Literal["breaking", "non-breaking", "patch"]
Severity = Literal["high", "medium", "low"]
Listing = dict[str, Any]

CHANGE_TYPES: tuple[ChangeType, ...] = ("breaking", "non-breaking", "patch")


class Rule(NamedTuple):
    id: str
    type: ChangeType
    category: str
    severity: Severity
    summary: str
    reason: str
    # Two files that `driftgate diff` reads, differing by this rule alone. Rules about the repository have none.
    example: tuple[Listing, Listing] | None
    fix: str = ""

    def advice(self) -> Sentence:
        return say(self.fix)


def fields(required: str = "", **properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties} | ({"required": required.split()} if required else {})


def tool(name: str = "search", **definition: Any) -> Listing:
    return {"tools": [{"name": name, "inputSchema": {"type": "object"}, **definition}]}


STRING = {"type": "string"}
INTEGER = {"type": "integer"}
NUMBER = {"type": "number"}
CLOSED = {"additionalProperties": False}
