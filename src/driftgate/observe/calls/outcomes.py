"""Turning what a server replied to each call into a record: an outcome and a shape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from driftgate.contract.calls import REFUSALS, ArgumentPath, CallOutcome, CallRecord, ListedCall, LiveResult
from driftgate.contract.model import Contract, Era, Item, Tool, era_of
from driftgate.contract.shapes import ANY, STRUCTURED
from driftgate.launch.redaction import Redactor
from driftgate.observe.calls.error_wording import is_error
from driftgate.observe.calls.expectations import missed_expectation
from driftgate.observe.calls.results import error_in, protocol_fault
from driftgate.observe.calls.shaping import places_of_result, shape_of_result
from driftgate.text import literal, say

if TYPE_CHECKING:
    from driftgate.schema.engine import Fault


@dataclass(frozen=True)
class Reply:
    """One call as it went over the wire. It holds values, so it never leaves `observe`."""

    call: ListedCall
    arguments: Item  # as they were sent
    result: Item | None = None
    failure: CallOutcome = "unchecked"  # where there is no result
    detail: str = ""
    prints: bool = False
    expected: Any = None  # the call's `expect`, with its references filled in


def records_of(replies: Sequence[Reply], listing: Contract, redactor: Redactor) -> tuple[CallRecord, ...]:
    tools = {tool["name"]: tool for tool in listing.tools or ()}
    era = era_of(listing.protocol_version or "")
    records = [record_of(reply, tools.get(reply.call.tool, {}), era, redactor) for reply in replies]
    if records:
        records = _held_to_schemas(records, replies, tools)
    return tuple(replace(record, detail=redactor.line(record.detail)) for record in records)


def record_of(reply: Reply, tool: Tool, era: Era, redactor: Redactor) -> CallRecord:
    """Without a look at the tool's schemas. Its `detail` is not redacted yet."""

    def failed(outcome: CallOutcome, detail: str) -> CallRecord:
        return CallRecord(reply.call, outcome, prints=reply.prints, detail=detail)

    result = reply.result
    if result is None:
        return failed(reply.failure, reply.detail)
    if fault := protocol_fault(result, era):
        return failed("invalid", fault)
    error = error_in(result)
    if result.get("isError"):
        return failed("tool-error", error or "")
    if isinstance(tool.get("outputSchema"), dict) and STRUCTURED not in result:
        fault = say("the tool has an {}, and the result has no {}", "outputSchema", STRUCTURED)
        return failed("invalid", fault if error is None else f"{error} ({fault})")

    shape = shape_of_result(result, redactor)
    missed = None if reply.expected is None else missed_expectation(reply.expected, result)
    is_the_expected_error = is_error(reply.expected) and missed is None
    if error is not None and not is_the_expected_error:
        return replace(failed("content-error", error), live=LiveResult(error_shape=shape))
    if missed is not None:
        return failed("unexpected", missed)
    live = LiveResult(places_of_result(result, redactor))
    return CallRecord(reply.call, "worked", shape, prints=reply.prints, live=live)


def _held_to_schemas(
    records: list[CallRecord], replies: Sequence[Reply], tools: Mapping[str, Tool]
) -> list[CallRecord]:
    """A result must fit the output schema. For a refused call, the input schema may say what was wrong with it."""
    from driftgate.observe.calls.validation import Check, faults_of_each

    checks = {}
    for index, (record, reply) in enumerate(zip(records, replies, strict=True)):
        tool = tools.get(record.call.tool, {})
        if record.outcome == "worked" and reply.result and isinstance(tool.get("outputSchema"), dict):
            checks[index] = Check(tool["outputSchema"], reply.result[STRUCTURED])
        elif record.outcome in REFUSALS and "inputSchema" in tool:
            checks[index] = Check(tool["inputSchema"], reply.arguments)

    held = list(records)
    for index, faults in zip(checks, faults_of_each(list(checks.values())), strict=True):
        if held[index].outcome == "worked":
            held[index] = _with_result_faults(held[index], faults)
        elif faults:
            held[index] = _with_argument_faults(held[index], faults)
    return held


def _with_result_faults(record: CallRecord, faults: "list[Fault] | None") -> CallRecord:
    if faults is None:
        detail = say("holding its result to the {} went past the limit on time or memory", "outputSchema")
        return replace(record, outcome="unchecked", shape=None, detail=detail)
    if not faults:
        return record
    place = ".".join([STRUCTURED, *map(str, faults[0].path)])
    detail = say("{} breaks the rule {} of the tool's {}", place, literal(faults[0].keyword), "outputSchema")
    return replace(record, outcome="invalid", shape=None, detail=detail)


def _with_argument_faults(record: CallRecord, faults: "list[Fault]") -> CallRecord:
    rejected = frozenset(_as_written(fault.path, record.call.arguments) for fault in faults)
    return replace(record, rejected=rejected)


def _as_written(path: Sequence[str | int], arguments: Item) -> ArgumentPath:
    """The path as far as the config spells it. Keys inside a value from an earlier result may be data."""
    steps = []
    value: Any = arguments
    for step in path:
        if isinstance(value, dict):
            steps.append(str(step))
            value = value.get(str(step))
        elif isinstance(value, list):
            steps.append(ANY)
            value = value[int(step)]
        else:
            break
    return tuple(steps)
