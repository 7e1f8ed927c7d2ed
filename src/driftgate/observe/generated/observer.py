"""Generated calls as an observer. What makes the calls is imported only when some are made."""

from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

from driftgate.contract.generated import GeneratedCalls
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.threads import in_background, result_of
from driftgate.observe.observer import Listed, Observe, Observer
from driftgate.observe.plan import Plan
from driftgate.observe.run import Run
from driftgate.policy.verdict import ServerResult
from driftgate.text import Sentence, listing, say, shorten

_REASON_CHARACTERS = 600
_PROOFS: WeakKeyDictionary[Run, Future[Sentence | None]] = WeakKeyDictionary()


class GeneratedObserver(Observer[GeneratedCalls]):
    name = "generated"

    def record_type(self) -> type[GeneratedCalls]:
        return GeneratedCalls

    def is_wanted(self, spec: ServerSpec, plan: Plan) -> bool:
        return plan.generated is not None and plan.base is not None

    def begin(self, run: Run, spec: ServerSpec, plan: Plan) -> Observe[GeneratedCalls]:
        return partial(_observe, plan, proof_of_the_seal(run))

    def judge(self, result: ServerResult, record: GeneratedCalls | None, spec: ServerSpec, plan: Plan) -> ServerResult:
        base = result.live.base if result.live else None
        if base is None:
            return result  # A drift run has no base to call.
        if plan.base_spec and plan.base_spec.generated_calls != spec.generated_calls:
            note = say("This change edits {}, which takes effect once it is merged.", "generated-calls")
            result = replace(result, notes=[*result.notes, note])
        if plan.generated is None or base.contract is None:
            reason = plan.no_generated_reason if base.contract else say("they need the base server.")
            return replace(result, asides=[*result.asides, _none_were_made(reason)])
        if record is None:
            return replace(result, notes=[*result.notes, _none_were_made(say("the snapshot records none."))])
        if record.obstacle:
            return _with_obstacle(replace(result, generated=record), record)
        return _with_findings(result, record, plan)


def proof_of_the_seal(run: Run) -> Future[Sentence | None]:
    """Why servers cannot be sealed, or `None` once the seal is proven. It is proven once for each run and side."""
    from driftgate.launch.seal.proof import why_unavailable

    if run not in _PROOFS:
        _PROOFS[run] = in_background(partial(why_unavailable, run.host))
    return _PROOFS[run]


def _observe(plan: Plan, proof: Future[Sentence | None], change: Listed, base: Listed | None) -> GeneratedCalls | None:
    if change.seen.base and change.seen.base.is_the_change:
        base = change
    reason = result_of(proof)
    if base is None or plan.generated is None:
        return None
    if reason:
        return GeneratedCalls(obstacle=reason)
    from driftgate.observe.generated.run import Contender, make_generated_calls

    change.run.host.announce(say("Making generated calls on {}", change.spec.name))
    old, new = (Contender.of(side.run, side.spec, plan.in_scope(side.seen.contract)) for side in (base, change))
    return make_generated_calls(old, new, plan.generated)


def _with_obstacle(result: ServerResult, record: GeneratedCalls) -> ServerResult:
    reason = record.obstacle
    if not record.only_the_change_fails:
        return replace(result, notes=[*result.notes, _none_were_made(reason)])
    message = say("The base server starts under the seal, and the change does not. {}", reason)
    words = "A sealed server has no network, and writes only to its project, home and temporary folder. "
    advice = say(words + "Let it start without more, or set {} on the base branch.", "generated-calls: false")
    error = EvolutionError("SANDBOX_ERROR", message, suggestion=advice, log=record.log[-4_000:])
    return replace(result, error=result.error or error)


def _with_findings(result: ServerResult, record: GeneratedCalls, plan: Plan) -> ServerResult:
    from driftgate.compare.generated.findings import printing_hazards, with_generated_changes

    base = result.live.base.contract if result.live and result.live.base else None
    assert base is not None
    known = {hazard.location for hazard in result.hazards}
    hazards = printing_hazards(record, base, plan.clients)
    return replace(
        result,
        changes=with_generated_changes(result.changes, record, result.server),
        hazards=[*result.hazards, *(hazard for hazard in hazards if hazard.location not in known)],
        notes=[*result.notes, *_what_was_not_checked(record)],
        generated=record,
    )


def _what_was_not_checked(record: GeneratedCalls) -> list[Sentence]:
    notes = []
    if record.of and not record.made:
        notes.append(_none_were_made(say("every tool is new or skipped, or no arguments fit it.")))
    elif record.of and not record.reached:
        notes.append(say("Generated calls reached no tool, so they have checked no handler."))
    if blocked := [each for each in record.differences if each.kind == "blocked"]:
        names = list(dict.fromkeys(each.call.target.name for each in blocked))
        words = "Generated calls could not check {}, since the seal blocks what the change now needs: {}."
        notes.append(say(words, listing(names), shorten("".join(blocked[0].subject), _REASON_CHARACTERS)))
    if record.unconfirmed:
        words = "Generated calls could not finish checking {}: the change did not get every call, or not again alone."
        notes.append(say(words, listing(list(record.unconfirmed))))
    return notes


def _none_were_made(reason: str) -> Sentence:
    return say("No generated calls were made: {}", reason)
