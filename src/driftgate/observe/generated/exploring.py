"""The first round on the base: finding arguments that reach each handler, and the answer that takes it furthest."""

import re
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from driftgate.compare.generated.requests import Apis
from driftgate.contract.generated import MANY_FIELDS, Attempt, Call, CallPlan, Target, Unreached
from driftgate.observe.generated.answers import EMPTY_LIST, EMPTY_OBJECT, FILLED_LIST, filled_object
from driftgate.observe.generated.material import call_id, optional_ids, with_handles
from driftgate.observe.generated.planning import Offer, plan_calls
from driftgate.observe.generated.sampler import Reference
from driftgate.observe.generated.sealed import Script, StagedCall
from driftgate.observe.generated.words import RETRY_STYLES, words_of

# A tool that sleeps or waits gets only so many calls. Even a busy machine answers a working call sooner.
_SLOW_SECONDS = 3
_MOST_SLOW_CALLS = 5
_MISSED_KEY = re.compile(r"(?:^|: |KeyError\()'(\w+)'")
_MOST_SOURCES_OF_IDS = 100
# Some servers say so as a success.
_SWITCHED_OFF = re.compile(r"\b(is|are) (currently )?(disabled|not (enabled|configured))\b", re.IGNORECASE)


@dataclass
class Explored:
    """One target, once the base has had its calls."""

    offer: Offer
    plan: CallPlan
    answer: bytes = EMPTY_OBJECT
    attempts: list[tuple[StagedCall, Attempt]] = field(default_factory=list)
    left_out: tuple[str, ...] = ()
    slow_calls: int = 0

    def is_reached(self, apis: Apis) -> bool:
        """Telemetry about a refusal reaches nothing."""
        return any(has_reached(replace(each, requests=tuple(apis.answered(each)))) for _, each in self.attempts)

    @property
    def is_local(self) -> bool:
        return not any(attempt.requests for _, attempt in self.attempts)

    @property
    def prints(self) -> bool:
        return any(attempt.record.prints for _, attempt in self.attempts)

    def calls_to_repeat(self, answer: bytes) -> list[Call]:
        """Those of a second round. They include the controls, and end with the first call again, to show noise."""
        plan = self.plan
        if answer != self.answer:
            return [plan.first]
        answered = {step.call.key for step, attempt in self.attempts if is_worth_repeating(attempt)}
        calls = [call for call in (plan.first, *plan.variations) if call.key in answered]
        has_controls = not self.is_local and self.slow_calls < _MOST_SLOW_CALLS and plan.first in calls
        return [*calls, *plan.controls, plan.first] if has_controls else calls

    def why_unreached(self) -> Unreached:
        attempt = self.attempts[0][1]
        reason = f"the seal blocked a {attempt.blocked[0]}" if attempt.blocked else attempt.detail or attempt.opening
        fields = [name for name, value in attempt.call.arguments.items() if not isinstance(value, bool)]
        named = [
            name for name in fields if name.lower() in reason.lower() or str(attempt.call.arguments[name]) in reason
        ]
        is_about_values = attempt.outcome != "unchecked" and not attempt.blocked and not attempt.worked
        return Unreached(self.plan.target, reason or "it was refused", tuple(named or fields) * is_about_values)


def has_reached(attempt: Attempt) -> bool:
    """A refusal has checked nothing."""
    return bool(attempt.requests) or (attempt.worked and not _SWITCHED_OFF.search(attempt.opening))


def is_worth_repeating(on_base: Attempt) -> bool:
    """Where the base gave no answer, the change has nothing to lose."""
    return on_base.outcome not in ("no-answer", "unchecked")


class Explorer:
    def __init__(
        self, offers: Sequence[Offer], values: Mapping[str, Any], on_step: Callable[[StagedCall], None]
    ) -> None:
        """`on_step` hears of each step once it is made, so that the change can follow."""
        self.explored: list[Explored] = []
        self._offers = offers
        self._values = values
        self._on_step = on_step
        self._handles: dict[str, Mapping[str, Any]] = {}

    def script(self) -> Script:
        for offer in self._offers:
            plan = plan_calls(offer, self.given(offer.target))
            if plan is not None:
                self.explored.append(Explored(offer, plan))
                yield from self._explore(self.explored[-1])

    def given(self, target: Target) -> dict[str, Any]:
        """The config's values for any tool, and over them those for this one."""
        prefix = f"{target.name}."
        own = {name.removeprefix(prefix): value for name, value in self._values.items() if name.startswith(prefix)}
        return {**self._values, **own}

    def _explore(self, target: Explored) -> Script:
        first = yield from self._make(target, target.plan.first)
        if first.is_answered and not first.requests:
            first = yield from self._find_arguments(target, first)
        if first.requests:
            yield from self._find_answer(target, first)

        made = {step.call.key for step, _ in target.attempts if step.answer == target.answer}
        waiting = [call for call in target.plan.variations if call.key not in made]
        while waiting and target.slow_calls < _MOST_SLOW_CALLS:
            yield from self._make(target, waiting.pop(0))
        if not target.is_local and not waiting:
            # Whatever differs between the first call and this one is noise.
            yield from self._make(target, target.plan.first)
        unmade = (_top_field(call) for call in waiting if call.varies != MANY_FIELDS)
        target.left_out = tuple(dict.fromkeys([*target.plan.left_out, *unmade]))

    def _find_arguments(self, target: Explored, first: Attempt) -> Generator[StagedCall, Attempt, Attempt]:
        """Settle on a plan whose first call reaches the handler, if any does. Returns what came of that call."""
        offer, given = target.offer, self.given(target.plan.target)
        # An id that exists comes first even where a made-up one worked, since "nothing found" often reads as success.
        required = target.plan.first.arguments
        handles = () if offer.creates and has_reached(first) else self._handles_for(target, required)
        plans = [plan_calls(offer, each | given) for each in handles]
        if not has_reached(first):
            plans += [plan_calls(offer, given, style) for style in RETRY_STYLES]
            # An id is often optional, and then means "the current one", which a new server does not have.
            ids = optional_ids(target.plan)
            handles = self._handles_for(target, required | ids) if ids else ()
            plans += [plan_calls(offer, each | given, also=[name for name in ids if name in each]) for each in handles]
        for plan in filter(None, plans):
            if all(step.call.key != plan.first.key for step, _ in target.attempts):
                attempt = yield from self._make(target, plan.first)
                if has_reached(attempt):
                    target.plan = plan
                    return attempt
        if has_reached(first):
            return first

        # It may need one of its optional fields, or several.
        for call in target.plan.variations:
            attempt = yield from self._make(target, call)
            added = [name for name, value in call.arguments.items() if value is not None]
            if has_reached(attempt):
                kept = {name: call.arguments[name] for name in added}
                target.plan = plan_calls(offer, given | kept, also=added) or target.plan
                return (yield from self._make(target, target.plan.first))
        return first

    def _handles_for(self, target: Explored, arguments: dict[str, Any]) -> list[dict[str, Any]]:
        name = target.plan.target.name
        earlier = {source: handles for source, handles in self._handles.items() if source != call_id(name)}
        choices = with_handles(name, arguments, earlier)
        return [{field: Reference(*pair) for field, pair in choice.items()} for choice in choices]

    def _find_answer(self, target: Explored, first: Attempt) -> Script:
        tried = {EMPTY_OBJECT: first}
        if first.is_answered and not first.worked:
            tried[EMPTY_LIST] = yield from self._make(target, target.plan.first, EMPTY_LIST)
        filled = (
            FILLED_LIST if tried.get(EMPTY_LIST, first).worked and not first.worked else filled_object(_nouns(first))
        )
        tried[filled] = yield from self._make(target, target.plan.first, filled)

        def depth(answer: bytes) -> tuple[bool, int, bool]:
            attempt = tried[answer]
            return attempt.is_answered, len({request.route for request in attempt.requests}), attempt.worked

        target.answer = max(tried, key=depth)

    def _make(
        self, target: Explored, call: Call, answer: bytes | None = None
    ) -> Generator[StagedCall, Attempt, Attempt]:
        step = StagedCall(call, answer or target.answer)
        began = time.monotonic()
        attempt = yield step
        target.slow_calls += time.monotonic() - began > _SLOW_SECONDS
        target.attempts.append((step, replace(attempt, handles={})))
        if attempt.handles and len(self._handles) < _MOST_SOURCES_OF_IDS:
            self._handles.setdefault(call_id(call.target.name), attempt.handles)
        if is_worth_repeating(attempt):
            self._on_step(step)
        return attempt


def _nouns(attempt: Attempt) -> list[str]:
    """What the call seems to ask for: by the tool's name, by its request's path, and by a key that it has missed."""
    segments = [word for word in words_of(attempt.requests[-1].path) if word.isalpha()]
    missed = _MISSED_KEY.findall(f"{attempt.detail} {attempt.crash}")
    return [*words_of(attempt.call.target.name)[-1:], *segments[-2:], *missed[:1]]


def _top_field(call: Call) -> str:
    return re.split(r"[.\[]", call.varies)[0]
