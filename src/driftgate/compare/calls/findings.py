"""The findings about each call: it fails, its result lost or gained something, or it could not be checked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from driftgate.compare.calls.causes import cause_of_failure, cause_of_loss
from driftgate.compare.calls.same_day import hollowed_places
from driftgate.compare.calls.wording import describe
from driftgate.compare.changes import CallEvidence, SchemaChange, change
from driftgate.compare.location import Location
from driftgate.contract.calls import REFUSALS, CallKey, CallRecord, by_key, numbers_by_tool
from driftgate.contract.model import Contract
from driftgate.contract.shape_differences import Difference, is_as_it_may_have_been, result_differences
from driftgate.contract.shapes import STRUCTURED, TEXT
from driftgate.text import Sentence, literal, say


class _Finding(NamedTuple):
    change: SchemaChange
    cause: SchemaChange | None = None  # the change in the listing that explains it


@dataclass(frozen=True)
class _Call:
    """One call of the old list."""

    key: CallKey
    old: CallRecord
    location: Location

    def finding(self, rule: str, description: Sentence, **details: Any) -> SchemaChange:
        """The id comes from the call as it is written, and never from the server's words."""
        location = self.location.below(*details.pop("steps", ()))
        values = [self.key, location.steps, details.pop("values", None)]
        return change(rule, location, description, values=values, **details)

    def evidence(self, before: Sentence, after: Sentence) -> dict[str, Any]:
        return {"evidence": "run", "call": CallEvidence(self.key.tool, self.old.call.arguments, before, after)}


def with_call_changes(
    listed: Sequence[SchemaChange], old: Contract, new: Contract, server: str = "", *, was_replayed: bool = True
) -> list[SchemaChange]:
    """The listing's changes and those of the calls. `listed` must have the catalogue's types, before any policy.

    Set `was_replayed` to false for two baselines, where the new one was free to record other calls.
    """
    if not old.calls or (new.calls is None and not was_replayed):
        return list(listed)

    new_records = by_key(new.calls)
    findings: list[_Finding] = []
    for call in _calls_of(old):
        key, record = call.key, call.old
        if not was_replayed and _became_unstable(record, new_records.get(key)):
            description = say("The call with {} is now unstable.", literal(record.call.arguments))
            findings.append(_Finding(call.finding("call-dropped", description)))
        elif key in new_records:
            findings += _compare(call, new_records[key], listed)
        elif not was_replayed:
            description = say("The call with {} is no longer listed.", literal(record.call.arguments))
            findings.append(_Finding(call.finding("call-dropped", description)))
        elif record.outcome == "worked":
            findings.append(_unchecked(call, say("the snapshot does not have it")))
    return _attached(listed, findings, server)


def with_same_day_changes(
    changes: Sequence[SchemaChange], base_runs: Sequence[Contract], change_runs: Sequence[Contract], server: str = ""
) -> list[SchemaChange]:
    """`changes`, and a `result-changed` for each place that the base server fills and the change does not.

    Both sides have the same data on the same day, so a field that is now null, empty or missing from some items is
    lost, and so is prose that is now empty. No stored shape shows that. A place counts only if it is filled in every
    run of the base and in no run of the change: one run of each raises a suspicion, and two confirm it.

    Each contract holds the records that one start gave (those with `live` set), within the policy's scope. A call that
    did not work in every run is left to `with_call_changes`, whose result `changes` is. Calls are numbered as in the
    base's first run.
    """
    on_base, on_change = ([by_key(run.calls) for run in runs] for runs in (base_runs, change_runs))
    findings: list[_Finding] = []
    for call in _calls_of(base_runs[0]):
        differences = hollowed_places([run.get(call.key) for run in on_base], [run.get(call.key) for run in on_change])
        findings += _result_findings(call, differences, changes)
    reported = {change.path for change in changes if change.type == "breaking"}
    return _attached(changes, [finding for finding in findings if finding.change.path not in reported], server)


def _calls_of(contract: Contract) -> Iterator[_Call]:
    records = contract.calls or ()
    for (key, record), number in zip(by_key(records).items(), numbers_by_tool(records), strict=True):
        yield _Call(key, record, Location("tools", key.tool, "calls", (str(number),)))


def _became_unstable(old: CallRecord, new: CallRecord | None) -> bool:
    return old.outcome == "worked" and new is not None and new.outcome == "unstable"


def _attached(listed: Sequence[SchemaChange], findings: Sequence[_Finding], server: str) -> list[SchemaChange]:
    """A finding that a listed change explains is that change's evidence, and no finding of its own."""
    evidence: dict[str, CallEvidence | None] = {}
    unexplained = []
    for finding in findings:
        if finding.cause is None:
            unexplained.append(finding.change.on_server(server))
        else:
            evidence.setdefault(finding.cause.id, finding.change.call)

    changes = []
    for listed_change in listed:
        if listed_change.id in evidence:
            listed_change = replace(listed_change, evidence="run", call=evidence[listed_change.id])
        changes.append(listed_change)
    return changes + unexplained


def _compare(call: _Call, new: CallRecord, listed: Sequence[SchemaChange]) -> Iterator[_Finding]:
    old = call.old
    if old.has_failed and new.outcome == "worked":
        evidence = call.evidence(old.in_words(), new.in_words())
        yield _Finding(call.finding("result-extended", say("A call that failed now works."), **evidence))
    if old.shape is None or is_as_it_may_have_been(old, new):
        return

    if new.shape is not None:
        yield from _result_findings(call, result_differences(old.shape, new.shape), listed)
    elif new.outcome == "unchecked":
        yield _unchecked(call, new.detail or say("an earlier call failed, or its result is past a limit"))
    else:
        evidence = call.evidence(old.in_words(), new.in_words())
        # The manner is part of the id, so that accepting a refusal does not accept a crash.
        manner = "refused" if new.outcome in REFUSALS else new.outcome
        failure = call.finding("call-fails", say("A call that worked now fails."), values=manner, **evidence)
        yield _Finding(failure, cause_of_failure(new, listed))


def _unchecked(call: _Call, reason: str) -> _Finding:
    description = say("A call that worked could not be checked: {}.", reason)
    return _Finding(call.finding("call-unchecked", description, evidence="undecided"))


def _result_findings(call: _Call, differences: list[Difference], listed: Sequence[SchemaChange]) -> Iterator[_Finding]:
    for difference in differences:
        if _is_echo(difference, differences):
            continue
        words = describe(difference)
        details = call.evidence(words.before, words.after)
        details |= {"steps": difference.steps, "values": [difference.kind, difference.before, difference.after]}
        if difference.is_loss:
            loss = call.finding("result-changed", words.description, **details)
            yield _Finding(loss, cause_of_loss(call.key.tool, difference, listed))
        else:
            yield _Finding(call.finding("result-extended", words.description, **details))


def _is_echo(difference: Difference, differences: list[Difference]) -> bool:
    """Most servers send the same JSON twice: as `structuredContent`, and as text for older clients."""
    part, *below = difference.steps
    if part != TEXT or not below:
        return False
    # Python's frameworks wrap a list in an object, and in the text give each item a block of its own.
    for wrapping in ((), ("result",), ("result", "*")):
        if difference._replace(steps=(STRUCTURED, *wrapping, *below)) in differences:
            return True
    return False
