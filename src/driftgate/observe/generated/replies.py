"""Reading the reply to a generated call as that of a listed call is read, whether it is a tool's or not."""

import json
from dataclasses import replace

from driftgate.contract.calls import CallRecord
from driftgate.contract.generated import Target
from driftgate.contract.items import object_at
from driftgate.contract.model import Era, Tool
from driftgate.contract.shapes import STRUCTURED
from driftgate.launch.redaction import Redactor
from driftgate.observe.calls.error_wording import is_error
from driftgate.observe.calls.outcomes import Reply, record_of
from driftgate.observe.calls.results import resource_texts_of
from driftgate.schema.budget import Budget, OutOfBudget
from driftgate.schema.evaluate import Evaluator
from driftgate.schema.node import Node
from driftgate.schema.reader import read_schema

_STEPS_PER_RESULT = 100_000


def as_tool_result(reply: Reply, target: Target) -> Reply:
    """A prompt's messages and a resource's contents, as the blocks of a tool's result."""
    if target.surface == "tools" or reply.result is None:
        return reply
    key = "messages" if target.surface == "prompts" else "contents"
    items = reply.result.get(key)
    if not isinstance(items, list):
        return replace(reply, result=None, failure="invalid", detail=f"it has no list of {key}")
    if key == "contents":
        return replace(reply, result={"content": [{"type": "resource", "resource": item} for item in items]})
    if any(object_at(item).get("role") not in ("user", "assistant") for item in items):
        return replace(reply, result=None, failure="invalid", detail="a message's role is neither user nor assistant")
    return replace(reply, result={"content": [item.get("content") for item in items]})


class ReplyReader:
    def __init__(self, era: Era, redactor: Redactor) -> None:
        self._era = era
        self._redactor = redactor
        self._output_schemas: dict[str, Node] = {}
        self._last: tuple[tuple[Target, str], tuple[CallRecord, bool]] | None = None

    def record(self, reply: Reply, target: Target, tool: Tool) -> tuple[CallRecord, bool]:
        """The outcome and shape, and whether the result is invalid only by the tool's own output schema."""
        if reply.result is None:
            return record_of(reply, tool, self._era, self._redactor), False
        # Under a made-up answer, most calls to a tool give the very same result.
        key = target, json.dumps(reply.result)
        if self._last is None or self._last[0] != key:
            self._last = key, self._read(reply, target, tool)
        return self._last[1]

    def _read(self, reply: Reply, target: Target, tool: Tool) -> tuple[CallRecord, bool]:
        record = record_of(reply, tool, self._era, self._redactor)
        if target.surface == "prompts" and record.outcome == "content-error":
            # A prompt may well open with an error: the one that it asks a model to look into.
            return replace(record, outcome="worked", detail=""), False
        if record.outcome != "worked" or reply.result is None:
            return record, False
        if target.surface != "tools" and any(map(is_error, texts := resource_texts_of(reply.result)[:1])):
            return CallRecord(record.call, "content-error", detail=texts[0]), False
        if isinstance(tool.get("outputSchema"), dict) and not self._fits(tool, reply.result[STRUCTURED]):
            return CallRecord(record.call, "invalid", detail=f"{STRUCTURED} breaks the tool's outputSchema"), True
        return record, False

    def _fits(self, tool: Tool, value: object) -> bool:
        """Our own validator counts its steps, so thousands of results need no worker process."""
        try:
            if tool["name"] not in self._output_schemas:
                self._output_schemas[tool["name"]] = read_schema(tool["outputSchema"], formats=True)
            return Evaluator(Budget(_STEPS_PER_RESULT)).accepts(self._output_schemas[tool["name"]], value) is not False
        except (OutOfBudget, RecursionError):
            return True
