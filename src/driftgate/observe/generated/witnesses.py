"""Trying on both servers the calls that only the old schema accepts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from driftgate.compare.calls.causes import value_path
from driftgate.compare.changes import SchemaChange
from driftgate.compare.generated.differences import in_words
from driftgate.compare.renames import DEFAULT_THRESHOLD
from driftgate.contract.calls import REFUSALS
from driftgate.contract.generated import Attempt, Call, Target, TriedWitness
from driftgate.contract.model import Contract, Item
from driftgate.contract.shapes import ANY
from driftgate.observe.generated.exploring import Explored, has_reached
from driftgate.observe.generated.rounds import CallRounds
from driftgate.observe.generated.sampler import Place, Sampler, forms_of, read_input
from driftgate.observe.generated.sealed import StagedCall
from driftgate.observe.generated.words import Subject
from driftgate.schema.budget import Budget, OutOfBudget
from driftgate.schema.node import all_of, one_of_values, reachable
from driftgate.schema.solver import NO_VALUE, Solver
from driftgate.schema.solver.answers import gather
from driftgate.schema.values import identity
from driftgate.worker.comparer import Comparer

_MOST_WITNESSES = 100
_FEW_VALUES = 20
_EMPTY_VALUES: tuple[Any, ...] = (None, "", [])


@dataclass(frozen=True)
class _Question:
    change: SchemaChange
    witness: StagedCall
    # If the schema drops only a few values: a call with each, and last the same call with a value that stays.
    dropped: tuple[StagedCall, ...] = ()


def try_witnesses(rounds: CallRounds, server: str) -> tuple[TriedWitness, ...]:
    """The findings are matched by id, so a witness counts only where the base server lists the baseline's schema."""
    changed = [offer for offer in rounds.offers if offer.target.surface == "tools" and len(offer.schemas) > 1]
    if not changed:
        return ()
    old, new = (Contract([offer.definitions[side] for offer in changed]) for side in (0, 1))
    questions: list[_Question] = []
    for change in Comparer(DEFAULT_THRESHOLD).compare(old, new, server):
        target = rounds.targets.get(Target("tools", change.tool_name or ""))
        is_about_a_call = change.evidence == "witness" and change.location.side == "inputSchema"
        if is_about_a_call and isinstance(change.witness, dict) and target and len(questions) < _MOST_WITNESSES:
            questions.append(_question(change, target))
    if not questions:
        return ()

    made = rounds.on_fresh_starts([step for question in questions for step in (*question.dropped, question.witness)])
    # The first attempt at a call counts. A later one may be refused for what the first has created.
    on_old = {(step.call.target, step.call.key): old for step, old, _ in reversed(made)}
    on_new = {(step.call.target, step.call.key): new for step, _, new in reversed(made)}
    tried = []
    for question in questions:
        call = question.witness.call
        old_attempt, new_attempt = on_old[call.target, call.key], on_new[call.target, call.key]
        has_caught_up = _has_caught_up([on_old[call.target, step.call.key] for step in question.dropped])
        if has_caught_up or (has_reached(old_attempt) and _is_refusal(new_attempt)):
            before = (
                "got as far as its request"
                if old_attempt.requests and not old_attempt.worked
                else in_words(old_attempt)
            )
            tried.append(TriedWitness(question.change.id, call, before, in_words(new_attempt), has_caught_up))
    return tuple(tried)


def _has_caught_up(on_base: Sequence[Attempt]) -> bool:
    """The last call shows that it was the value that the base refused, and not the rest of the call."""
    return len(on_base) > 1 and all(map(_is_refusal, on_base[:-1])) and has_reached(on_base[-1])


def _is_refusal(attempt: Attempt) -> bool:
    return attempt.outcome in REFUSALS and not attempt.requests and not attempt.blocked


def _question(change: SchemaChange, target: Explored) -> _Question:
    """A witness has the least in its other fields, such as empty strings. A server may refuse it for those."""

    def step(arguments: Item) -> StagedCall:
        return StagedCall(Call(target.plan.target, arguments), target.answer)

    path = value_path(change.location.steps)
    plain = _Question(change, step(change.witness))
    if not path:
        return plain
    others = {name: value for name, value in target.plan.first.arguments.items() if name != path[0]}
    if change.renamed_to:
        others.pop(change.renamed_to, None)
    arguments = others | {name: value for name, value in change.witness.items() if name == path[0]}
    sampler = Sampler(Subject(target.plan.target.name))
    try:
        old, new = (Place((read_input(schema),)) for schema in target.offer.schemas)
        if not sampler.fits(old, arguments) or sampler.fits(new, arguments):
            return plain
        values = list(_dropped_then_kept(sampler, old, new, path, arguments))
        calls = [_with_value(arguments, path, value) for value in values]
        if not all(sampler.fits(old, call) for call in calls):
            calls = []
    except (OutOfBudget, RecursionError):
        return plain
    return replace(plain, witness=step(arguments), dropped=tuple(map(step, calls)))


def _dropped_then_kept(sampler: Sampler, old: Place, new: Place, path: Sequence[str], witness: Any) -> Iterator[Any]:
    """Nothing, unless it is proven that the new schema drops only these few values, and the witness has one."""
    for step in path:
        forms = forms_of(old), forms_of(new)
        is_there = (
            step in witness if isinstance(witness, dict) else step == ANY and isinstance(witness, list) and witness
        )
        if len(forms[0]) != 1 or len(forms[1]) != 1 or not is_there:
            return
        is_item = isinstance(witness, list)
        old, new = (form.item if is_item else form.member(step) for (form,) in forms)
        witness = witness[0 if is_item else step]

    members = [value for enum in gather(reachable(all_of(old.nodes)), "enum") for value in enum.values()]
    candidates = {identity(value): value for value in (*_EMPTY_VALUES, *members)}
    dropped = [value for value in candidates.values() if sampler.fits(old, value) and not sampler.fits(new, value)]
    kept = sampler.first(replace(old, nodes=(*old.nodes, *new.nodes)))
    if kept is None or len(dropped) > _FEW_VALUES or identity(witness) not in map(identity, dropped):
        return
    if Solver(Budget()).find([*old.nodes, all_of(new.nodes).negated(), one_of_values(dropped).negated()]) is NO_VALUE:
        yield from (*dropped, kept.value)


def _with_value(holder: Any, path: Sequence[str], value: Any) -> Any:
    if not path:
        return value
    if isinstance(holder, list):
        return [_with_value(holder[0], path[1:], value), *holder[1:]]
    return holder | {path[0]: _with_value(holder[path[0]], path[1:], value)}
