"""The changes that a record of generated calls shows, and what it adds to the changes in the listing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from driftgate.compare.calls.causes import cause_of_loss
from driftgate.compare.calls.wording import describe
from driftgate.compare.changes import CallEvidence, Hazard, RequestEvidence, SchemaChange, change
from driftgate.compare.failures import gist
from driftgate.compare.location import Location
from driftgate.compare.rules import RULES
from driftgate.compare.stdout import stdout_hazards
from driftgate.contract.calls import CallRecord, ListedCall
from driftgate.contract.generated import (
    GENERATED_STEPS,
    MANY_FIELDS,
    Call,
    Difference,
    GeneratedCalls,
    Kind,
    TriedWitness,
)
from driftgate.contract.model import Contract
from driftgate.contract.shape_differences import Difference as ShapeDifference
from driftgate.contract.shapes import STRUCTURED, TEXT
from driftgate.text import Sentence, say

_RULES: dict[Kind, str] = {
    "no-answer": "call-fails",
    "invalid": "call-fails",
    "fails": "call-fails",
    "crashes": "call-fails",
    "no-request": "request-lost",
    "write-became-read": "request-lost",
    "credential-lost": "request-header-lost",
    "scheme-lost": "request-header-lost",
    "header-lost": "request-header-lost",
    "argument-ignored": "argument-ignored",
    "value-ignored": "argument-ignored",
    "item-ignored": "argument-ignored",
    "result-lost": "result-changed",
    "route-changed": "request-changed",
    "field-changed": "request-changed",
    "answer-read-differently": "request-changed",
}
# Each completes "A call …".
_OF_A_CALL: dict[Kind, str] = {
    "no-answer": "now gets no answer",
    "invalid": "now gets an invalid result",
    "fails": "now fails",
    "crashes": "now runs into a programming error",
    "no-request": "no longer sends its request",
    "write-became-read": "now only reads, where it wrote",
}
# Each is about the difference's subject.
_OF_A_SUBJECT: dict[Kind, str] = {
    "credential-lost": "The request no longer has the credential in {}.",
    "scheme-lost": "The credential in {} has lost its scheme.",
    "header-lost": "The request no longer has the header {}.",
    "argument-ignored": "The argument {} is now ignored.",
    "value-ignored": "A value of {} no longer has an effect of its own.",
    "item-ignored": "An item of {} is now ignored.",
}


def with_generated_changes(listed: Sequence[SchemaChange], record: GeneratedCalls, server: str) -> list[SchemaChange]:
    """`listed` holds the changes found so far, with the catalogue's types. One that explains a call gains evidence."""
    witnesses = {witness.change_id: witness for witness in record.witnesses}
    changes = {each.id: _with_witness(each, witnesses.get(each.id)) for each in listed}
    for difference in record.differences:
        found = generated_change(difference)
        if found is None or _is_echo(difference, record.differences) or _is_told(found, difference, listed):
            continue
        cause = _cause_among(listed, difference)
        if cause is None:
            found = found.on_server(server)
            changes[found.id] = found
        elif changes[cause.id].call is None:
            changes[cause.id] = replace(cause, evidence="run", call=found.call)
    return list(changes.values())


def printing_hazards(record: GeneratedCalls, base: Contract, clients: tuple[str, ...]) -> list[Hazard]:
    """New text on stdout, weighed as that of a listed call is."""

    def printing(*names: str) -> Contract:
        return replace(base, calls=tuple(CallRecord(ListedCall(name), "worked", prints=True) for name in names))

    now = [each.call.target.name for each in record.differences if each.kind == "prints"]
    return stdout_hazards(printing(*record.printing_on_base), printing(*now), clients)


def generated_change(difference: Difference) -> SchemaChange | None:
    """`None` for a difference that is no change, such as text on stdout."""
    if difference.kind not in _RULES:
        return None
    target = difference.call.target
    before, after = difference.before, difference.after
    if difference.kind == "result-lost":
        description, before, after = describe(_lost_in_result(difference))
    else:
        description = _describe(difference)
    if target.surface != "tools":
        description = say("{}: {}", target.name, description)
    return change(
        _RULES[difference.kind],
        Location(target.surface, target.name, "calls", GENERATED_STEPS),
        description,
        values=difference.identity,
        evidence="run",
        call=_evidence(difference.call, before, after),
        request=difference.requests and RequestEvidence(*difference.requests),
    )


def _describe(difference: Difference) -> Sentence:
    kind, subject, varies = difference.kind, difference.subject, difference.call.varies
    if kind in _OF_A_SUBJECT:
        return say(_OF_A_SUBJECT[kind], "".join(subject[:1]).removeprefix("?"))
    if kind in _OF_A_CALL and varies == MANY_FIELDS:
        return say(f"A call with several optional fields {_OF_A_CALL[kind]}.")
    if kind in _OF_A_CALL:
        return say(f"A call with {{}} {_OF_A_CALL[kind]}.", varies) if varies else say(f"A call {_OF_A_CALL[kind]}.")
    if kind == "route-changed":
        return say(
            "The request goes to another route." if len(subject) > 1 else "One of its requests is no longer sent."
        )
    if kind == "field-changed":
        words = "The request has another value for {}." if len(subject) > 2 else "The request no longer has {}."
        return say(words, "".join(subject[:1]).removeprefix("?"))
    if subject:
        return say("With the same made-up answer from the API, the result differs in {}.", subject[0])
    return say("With the same made-up answer from the API, the call now ends in an error.")


def _evidence(call: Call, before: str, after: str) -> CallEvidence:
    return CallEvidence(call.target.name, call.arguments, before, after)


def _lost_in_result(difference: Difference) -> ShapeDifference:
    kind: Any
    kind, before, after, *steps = *difference.subject, *[""] * (4 - len(difference.subject))
    return ShapeDifference(kind, tuple(steps), before, after)


def _is_echo(difference: Difference, differences: Sequence[Difference]) -> bool:
    """Most servers send the same JSON twice: as `structuredContent`, and as text for older clients."""
    if difference.kind != "result-lost" or (loss := _lost_in_result(difference)).steps[0] != TEXT:
        return False
    same_target = (
        each for each in differences if each.kind == "result-lost" and each.call.target == difference.call.target
    )
    losses = [_lost_in_result(each).steps for each in same_target]
    return len(loss.steps) > 1 and any(steps[0] == STRUCTURED and steps[-1] == loss.steps[-1] for steps in losses)


def _is_told(found: SchemaChange, difference: Difference, listed: Sequence[SchemaChange]) -> bool:
    """Whether a listed call to the same tool shows this already. That call is the maintainer's, so it is kept."""
    for other in listed:
        if (other.rule, other.tool_name) != (found.rule, found.tool_name) or other.call is None or other.inherited:
            continue
        if found.rule != "call-fails" and other.description == found.description:
            return True
        if found.rule == "call-fails" and (
            not difference.call.varies or gist(other.call.after) == gist(difference.after)
        ):
            return True
    return False


def _cause_among(listed: Sequence[SchemaChange], difference: Difference) -> SchemaChange | None:
    """The arguments fit both schemas, so of the listing only a change to the output can explain a difference."""
    if difference.kind != "result-lost":
        return None
    return cause_of_loss(difference.call.target.name, _lost_in_result(difference), listed)


def _with_witness(listed: SchemaChange, witness: TriedWitness | None) -> SchemaChange:
    if witness is None or listed.evidence != "witness":
        return listed
    tried = replace(listed, evidence="run", call=_evidence(witness.call, witness.before, witness.after))
    if not witness.has_caught_up:
        return tried
    rule = RULES["schema-caught-up"]
    description = say("{} The base server refused these values too.", listed.description)
    return replace(tried, rule=rule.id, type=rule.type, severity=rule.severity, description=description, migration=None)
