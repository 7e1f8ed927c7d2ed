"""Observing one server: how often its calls are made, and which records a fresh baseline gets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from driftgate.compare.audiences import CLIENTS_OF
from driftgate.compare.clients.model import in_words
from driftgate.contract.audiences import every_listing, listing_for, with_stateless_calls
from driftgate.contract.calls import CallRecord, ListedCall, by_key, call_keys, calls_of, is_same_list
from driftgate.contract.http import takes_one_client_only
from driftgate.contract.model import REVISIONS, Contract
from driftgate.contract.observation import Observation
from driftgate.contract.shape_differences import bears_out, has_lost
from driftgate.contract.shapes import agreed_result
from driftgate.observe.plan import Plan
from driftgate.observe.server import Questions, Server
from driftgate.observe.survey import questions_for, visit_and_survey
from driftgate.text import Sentence, listing, literal, say

Records = tuple[CallRecord, ...]


def observe(server: Server, plan: Plan) -> Observation:
    listed = server.spec.calls
    recorded: Records = ()
    if plan.baseline is not None:
        recorded = plan.baseline.calls or ()
    if not plan.makes_calls:
        contract = with_stateless_calls(visit_and_survey(server, plan, ()), None)
        contract = replace(contract, calls=_carried_over(listed, recorded))
        return Observation(contract, replayed=recorded, skipped_calls=True)

    # The baseline's calls are made whatever the config lists now, so that editing one hides no break.
    contract = visit_and_survey(server, plan, calls_of(recorded) or listed)
    first = contract.calls or ()
    fresh = _fresh_records(server, recorded, first)
    warnings = tuple(_warnings(fresh, recorded))
    if plan.baseline is None:
        warnings += tuple(dict.fromkeys(_client_warnings(contract)))
    replayed = _without_lucky_gains(recorded, first, fresh) if recorded else None
    seen = Observation(replace(contract, calls=fresh), warnings, replayed=replayed)
    return _with_steady_stateless_calls(server, plan.baseline or Contract(), seen)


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


def _with_steady_stateless_calls(server: Server, baseline: Contract, seen: Observation) -> Observation:
    """A call that does something else statelessly than is known of it is made again, and only what both show counts."""
    stateless = (seen.contract.audiences or {}).get("stateless")
    if stateless is None or stateless.calls is None:
        return seen
    server = replace(server, spec=replace(server.spec, protocol=stateless.protocol_version))
    promised = listing_for(baseline, "stateless") or Contract()
    known = by_key(seen.contract.calls)
    known |= {key: record for key, record in by_key(promised.calls).items() if record.outcome != "unstable"}

    def run(calls: Sequence[ListedCall]) -> Records:
        return server.visit(questions_for(stateless, calls)).contract.calls or () if calls else ()

    def steady(first: Records) -> Records:
        held = {key for key, one in by_key(first).items() if key in known and _still_holds(known[key], one)}
        second = first if len(held) == len(first) else run(calls_of(first))
        return tuple(
            replace(known[key], call=one.call, detail=one.detail) if key in held else agreed(one, other)
            for (key, one), other in zip(by_key(first).items(), second, strict=True)
        )

    fresh = replayed = steady(stateless.calls)
    if not is_same_list(server.spec.calls, calls_of(replayed)):
        fresh = steady(run(server.spec.calls))
    seen = replace(seen, contract=with_stateless_calls(seen.contract, fresh))
    if seen.replayed is None:
        words = "The call {} fails for stateless clients, so it guards nothing there ({})."
        pairs = zip(seen.contract.calls or (), fresh, strict=True)
        failing = [one for main, one in pairs if one.has_failed and not main.has_failed]
        return replace(seen, warnings=(*seen.warnings, *(say(words, _named(one), one.in_words()) for one in failing)))
    # What is lost after a handshake too is judged there, once.
    trios = zip(baseline.calls or (), seen.replayed, replayed, strict=True)
    own = tuple(CallRecord(one.call, "unstable") if has_lost(old, new) else one for old, new, one in trios)
    return replace(seen, replayed_statelessly=own)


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


def _client_warnings(contract: Contract) -> Iterator[Sentence]:
    """The clients that a first baseline promises nothing to."""
    for audience, unlisted in (contract.audiences or {}).items():
        if unlisted.failure:
            yield say(f"The server cannot be listed by {CLIENTS_OF[audience]}: {{}}", unlisted.failure)
    for entry in (entry for listed in every_listing(contract) for entry in listed.refused_messages or ()):
        words = f"The answer to {{}} is refused by {in_words(entry['clients'])}: {{}} is {entry['value']}."
        yield say(words, entry["method"], entry["at"])
    if takes_one_client_only(contract.http):
        yield say("The server refuses a second client, so it is not asked in any other revision.")
    if contract.revisions is None or takes_one_client_only(contract.http):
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
        is_known = key in on_base and on_base[key].call.expect == record.call.expect
        if record.outcome == "worked" or is_known:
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
