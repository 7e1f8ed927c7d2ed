"""Observing one server: how often its calls are made, and which records a fresh baseline gets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from driftgate.contract.calls import CallRecord, ListedCall, by_key, call_keys, calls_of, is_same_list
from driftgate.contract.model import REVISIONS, Contract
from driftgate.contract.observation import Observation
from driftgate.contract.shape_differences import bears_out, has_lost
from driftgate.contract.shapes import agreed_result
from driftgate.observe.plan import Plan
from driftgate.observe.server import Questions, Server
from driftgate.observe.survey import visit_and_survey
from driftgate.text import Sentence, listing, literal, say

Records = tuple[CallRecord, ...]


def observe(server: Server, plan: Plan) -> Observation:
    listed = server.spec.calls
    recorded: Records = ()
    if plan.baseline is not None:
        recorded = plan.baseline.calls or ()
    if not plan.makes_calls:
        contract = replace(visit_and_survey(server, plan, ()), calls=_carried_over(listed, recorded))
        return Observation(contract, replayed=recorded, skipped_calls=True)

    # The baseline's calls are made whatever the config lists now, so that editing one hides no break.
    contract = visit_and_survey(server, plan, calls_of(recorded) or listed)
    first = contract.calls or ()
    fresh = _fresh_records(server, recorded, first)
    warnings = tuple(_warnings(fresh, recorded))
    if plan.baseline is None:
        warnings += tuple(_unknown_revision_warnings(contract))
    if not recorded:
        return Observation(replace(contract, calls=fresh), warnings)
    return Observation(replace(contract, calls=fresh), warnings, replayed=_without_lucky_gains(recorded, first, fresh))


def replay(server: Server, calls: Sequence[ListedCall]) -> Observation:
    return Observation(server.visit(Questions(calls)).contract)


def _carried_over(listed: Sequence[ListedCall], recorded: Records) -> Records:
    """For a run that makes no calls. One that the baseline lacks gets the outcome that is never compared."""
    known = by_key(recorded)
    records = []
    for key, call in zip(call_keys(listed), listed, strict=True):
        records.append(replace(known.get(key, CallRecord(call, "unstable")), call=call))
    return tuple(records)


def _fresh_records(server: Server, recorded: Records, first: Records) -> Records:
    """The records of the calls that the config lists. `first` is what the first start showed."""
    listed = server.spec.calls
    if not listed:
        return ()
    if not is_same_list(listed, calls_of(first)):
        first = _make_calls(server)
    elif recorded and all(map(_still_holds, recorded, first)):
        return recorded

    on_base = by_key(recorded)
    records = []
    for key, one, other in zip(call_keys(listed), first, _make_calls(server), strict=True):
        # A record that still holds is kept, so that a baseline changes only where the server did.
        if key in on_base and _still_holds(on_base[key], one) and _still_holds(on_base[key], other):
            records.append(replace(on_base[key], call=one.call))
        else:
            records.append(agreed(one, other))
    return tuple(records)


def _make_calls(server: Server) -> Records:
    return server.visit(Questions(server.spec.calls)).contract.calls or ()


def _still_holds(record: CallRecord, seen: CallRecord) -> bool:
    return bears_out(record, seen) and (record.prints or not seen.prints)


def agreed(first: CallRecord, second: CallRecord) -> CallRecord:
    """What two runs of one call have in common."""
    prints = first.prints or second.prints
    if first.outcome != second.outcome:
        detail = f"first {first.in_words()}; then {second.in_words()}"
        return CallRecord(first.call, "unstable", prints=prints, detail=detail)
    if first.shape is not None and second.shape is not None:
        return replace(first, shape=agreed_result(first.shape, second.shape), prints=prints)
    return replace(first, rejected=first.rejected & second.rejected, prints=prints)


def _without_lucky_gains(recorded: Records, replayed: Records, fresh: Records) -> Records:
    """A gain makes the baseline stale, so it counts only if a second run had it too. A loss counts at once."""
    twice = by_key(fresh)
    kept = []
    for (key, record), seen in zip(by_key(recorded).items(), replayed, strict=True):
        confirmed = twice.get(key, seen)
        if not has_lost(record, seen) and not has_lost(record, confirmed) and not bears_out(record, seen):
            seen = confirmed
        kept.append(seen)
    return tuple(kept)


def _unknown_revision_warnings(contract: Contract) -> Iterator[Sentence]:
    if contract.revisions is None:
        return
    for revision in REVISIONS:
        if revision not in contract.revisions:
            words = "Asked for protocol revision {}, the server failed or stayed silent, so it is not held to that one."
            yield say(words, revision)


def _warnings(fresh: Records, recorded: Records) -> Iterator[Sentence]:
    """The calls that guard nothing, or soon will not. What the baseline has already is old news or a finding."""
    on_base = by_key(recorded)
    listed = by_key(fresh)
    for key, record in listed.items():
        was_working = key in on_base and on_base[key].outcome == "worked"
        if record.outcome == "unstable" and was_working:
            yield say("The call {} has become unstable ({}).", _named(record), record.detail)
        if record.outcome == "worked" or key in on_base:
            continue
        if record.outcome == "unstable":
            yield say("The call {} is unstable, so it is not compared ({}).", _named(record), record.detail)
        else:
            yield say("The call {} does not work, so it guards nothing ({}).", _named(record), record.in_words())

    dropped = [_named(record) for key, record in on_base.items() if key not in listed]
    if dropped:
        yield say(
            "The config no longer lists {}. A call is made until it leaves the base's baseline.", listing(dropped, 3)
        )


def _named(record: CallRecord) -> str:
    return f"{record.call.tool} {literal(record.call.arguments)}"
