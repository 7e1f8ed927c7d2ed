"""Two sealed servers get the same calls, in up to three rounds.

1. **Every target**, once on each server. Most runs end here.
2. **The targets that differed**, together, on fresh starts, with the further calls that show what an argument does.
3. **Each difference alone**, on fresh starts. Only one that shows again there is told.
"""

import queue
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from driftgate.compare.generated.differences import FAILURES, HARMLESS, differences, one_for_each_cause
from driftgate.compare.generated.requests import Apis
from driftgate.compare.generated.rounds import Round
from driftgate.contract.generated import Attempt, Call, Difference, GeneratedCalls, Target, Unreached
from driftgate.errors import EvolutionError
from driftgate.launch.threads import in_background, result_of, side_by_side
from driftgate.observe.generated.answers import EMPTY_LIST, EMPTY_OBJECT, FILLED_OBJECT
from driftgate.observe.generated.exploring import Explored, Explorer
from driftgate.observe.generated.material import call_id
from driftgate.observe.generated.planning import Offer
from driftgate.observe.generated.sealed import Pace, SealedServer, Step

# For one call in the first two rounds. Alone, it gets the server's whole `timeout`.
_PATIENCE_SECONDS = 10
_LINGER_SECONDS = 0.1
# Pairs of fresh starts for single breaks.
_MOST_TRIES_ALONE = 30
# Once this many tools have shown one cause alone, the second round stands for the other tools that have it.
_ALONE_PER_CAUSE = 2
# A failure that comes by chance does not come this many times in a row.
_REPEATS = 5
_MOST_PREPARATIONS = 10


class OnlyOneStarts(Exception):
    """The first of the two servers lists under the seal, and the second does not."""

    def __init__(self, error: EvolutionError) -> None:
        super().__init__(error)
        self.error = error


class _Suspect(NamedTuple):
    target: Explored
    answer: bytes
    difference: Difference


Made = list[tuple[Step, Attempt, Attempt]]  # with what came of each step on the old and the new server


@dataclass
class Trial:
    old: SealedServer
    new: SealedServer
    offers: Sequence[Offer]
    values: Mapping[str, Any]

    def __post_init__(self) -> None:
        self.targets: dict[Target, Explored] = {}
        self._made = 0
        self._told: dict[tuple[Any, ...], Difference] = {}
        self._unchecked: dict[Target, None] = {}
        self._tries_alone = 0
        self._apis = Apis([])
        self._preparations: list[Step] = []
        self._pace = Pace(min(_PATIENCE_SECONDS, self.old.server.spec.timeout))

    def run_in_copies(self, is_wanted: bool) -> None:
        self.old, self.new = (replace(server, runs_in_a_copy=is_wanted) for server in (self.old, self.new))

    def explore(self, offers: Sequence[Offer]) -> Made:
        """The first round. Raises `EvolutionError` if the old server cannot be listed, and else `OnlyOneStarts`."""
        steps: queue.SimpleQueue[Step | None] = queue.SimpleQueue()
        explorer = Explorer(offers, self.values, steps.put)
        following = in_background(partial(self.new.replay, iter(steps.get, None), self._pace))
        try:
            self.old.perform(explorer.script(), self._pace)
        except EvolutionError:
            steps.put(None)
            following.exception()  # It must have ended before either is started again.
            raise
        finally:
            steps.put(None)
        on_old = [pair for target in explorer.explored for pair in target.attempts]
        try:
            on_new = result_of(following)
        except EvolutionError:
            # The two may have competed for something, so it starts once more, alone.
            on_new = self._replay_on_new([step for step, _ in on_old], self._pace)

        self.targets |= {target.plan.target: target for target in explorer.explored}
        self._apis = Apis([attempt for target in self.targets.values() for _, attempt in target.attempts])
        return [(step, old, new) for (step, old), new in zip(on_old, on_new, strict=True)]

    def in_other_era(self, revision: str) -> Made:
        """The handlers are the same, so the first and the fullest call to each are enough for a first round."""
        self.old, self.new = (replace(server, revision=revision) for server in (self.old, self.new))
        plans = [(target.plan, target.answer) for target in self.targets.values()]
        return self._on_both(
            [Step(call, answer) for plan, answer in plans for call in (plan.first, *plan.variations[-1:])]
        )

    def confirm(self, first_round: Made) -> None:
        """The second and third rounds."""
        self._made += sum(old.outcome != "unchecked" for _, old, _ in first_round)
        self._unchecked |= {
            old.call.target: None for _, old, new in first_round if old.worked and new.outcome == "unchecked"
        }
        first = self._suspects(first_round)
        differing = {suspect.target.plan.target for suspect in first}
        creators = (target for target in self.targets.values() if target.offer.creates and target.is_local)
        working = (
            target.plan.first
            for target in creators
            if target.is_reached(self._apis) and target.plan.target not in differing
        )
        self._preparations = [Step(call) for call in working][:_MOST_PREPARATIONS]

        # A call that got no answer is costly, and goes straight to the third round.
        silent = [suspect for suspect in first if suspect.difference.kind == "no-answer"]
        silent += self._late_deaths(first_round)
        second = self._suspects(self.on_fresh_starts(self._second_round(first, silent)))
        seen_first = {suspect.difference.key for suspect in first}
        recurring = [
            each for each in second if each.difference.kind not in HARMLESS or each.difference.key in seen_first
        ]
        self._try_alone(self._one_for_each_cause([*silent, *recurring]))

    def record(self) -> GeneratedCalls:
        unreached = [target.why_unreached() for target in self.targets.values() if not target.is_reached(self._apis)]
        unplanned = (offer.target for offer in self.offers if offer.target not in self.targets)
        unreached += [Unreached(target, "no arguments were found that fit both schemas") for target in unplanned]
        tools = [offer.target for offer in self.offers if offer.target.surface == "tools"]
        left_out = [f"{each.name}.{field}" for each, target in self.targets.items() for field in target.left_out]
        return GeneratedCalls(
            made=self._made,
            reached=len(set(tools) - {each.target for each in unreached}),
            of=len(tools),
            differences=tuple(self._told.values()),
            unreached=tuple(unreached),
            left_out=tuple(left_out),
            printing_on_base=tuple(name.name for name, each in self.targets.items() if each.prints),
            unconfirmed=tuple(target.name for target in self._unchecked),
        )

    def on_fresh_starts(self, steps: Sequence[Step]) -> Made:
        """These calls, after those that they need."""
        return self._on_both([*self._needed_by(steps), *steps]) if steps else []

    def _alone(self, steps: Sequence[Step]) -> Made:
        """Fresh starts that get only these calls and those that they need."""
        return self._on_both([*self._needed_by(steps), *steps], Pace(self.old.server.spec.timeout, _LINGER_SECONDS))

    def _on_both(self, steps: Sequence[Step], pace: Pace | None = None) -> Made:
        pace = pace or self._pace
        if not steps:
            return []
        try:
            on_old, on_new = side_by_side([partial(server.replay, steps, pace) for server in (self.old, self.new)])
        except EvolutionError:
            on_old, on_new = self.old.replay(steps, pace), self._replay_on_new(steps, pace)
        return list(zip(steps, on_old, on_new, strict=True))

    def _replay_on_new(self, steps: Sequence[Step], pace: Pace) -> list[Attempt]:
        try:
            return self.new.replay(steps, pace)
        except EvolutionError as error:
            raise OnlyOneStarts(error) from None

    def _suspects(self, made: Made) -> list[_Suspect]:
        rounds: dict[tuple[Target, bytes], Made] = defaultdict(list)
        for each in made:
            rounds[each[0].call.target, each[0].answer].append(each)
        suspects = []
        for (name, answer), calls in rounds.items():
            target = self.targets[name]
            found = differences(
                Round(target.plan, [old for _, old, _ in calls], [new for *_, new in calls], self._apis)
            )
            # Under an answer that the target's other calls did not get, only a crash says anything.
            telling = (each for each in found if answer == target.answer or each.kind == "crashes")
            suspects += [_Suspect(target, answer, each) for each in telling]
        return suspects

    def _late_deaths(self, made: Made) -> Iterator[_Suspect]:
        for (step, old, _), (_, old_next, new_next) in pairwise(made):
            if new_next.follows_a_death and not old_next.follows_a_death and old.is_answered:
                yield _Suspect(self.targets[step.call.target], step.answer, Difference("no-answer", step.call))

    def _second_round(self, first: Sequence[_Suspect], silent: Sequence[_Suspect]) -> list[Step]:
        skipped = {(each.difference.call.target, each.difference.call.key) for each in silent}
        steps = []
        for name, answer in dict.fromkeys((each.target.plan.target, each.answer) for each in first):
            target = self.targets[name]
            plan = target.plan
            calls = [plan.first]
            if answer == target.answer and not target.left_out:
                calls += [*plan.variations, *(() if target.is_local else (*plan.controls, plan.first))]
            elif answer == target.answer:
                calls += [step.call for step, _ in target.attempts if step.answer == answer]
            if (name, plan.first.key) not in skipped:
                steps += [Step(call, answer) for call in calls if (name, call.key) not in skipped]
        return steps

    def _needed_by(self, steps: Sequence[Step]) -> list[Step]:
        """The calls that make what these steps refer to, or may look for."""
        own = {step.call.target for step in steps}
        needed = [*self._preparations] if any(self.targets[each].is_local for each in own) else []
        references = " ".join(step.call.key for step in steps if "${calls." in step.call.key)
        for name, target in self.targets.items() if references else ():
            if f"${{calls.{call_id(name.name)}." in references and Step(target.plan.first) not in needed:
                needed.append(Step(target.plan.first))
        return [step for step in needed if step.call.target not in own]

    def _one_for_each_cause(self, suspects: Sequence[_Suspect]) -> list[_Suspect]:
        by_target: dict[Target, list[_Suspect]] = defaultdict(list)
        for suspect in suspects:
            by_target[suspect.target.plan.target].append(suspect)
        kept = []
        for group in by_target.values():
            by_key = {suspect.difference.key: suspect for suspect in reversed(group)}
            for difference in one_for_each_cause([suspect.difference for suspect in group]):
                if difference.identity not in self._told:
                    kept.append(by_key[difference.key]._replace(difference=difference))
        return kept

    def _try_alone(self, suspects: Sequence[_Suspect]) -> None:
        confirmed: Counter[tuple[str, ...]] = Counter()
        refuted = set()
        for suspect in sorted(suspects, key=lambda suspect: suspect.difference.kind in HARMLESS):
            difference: Difference | None = suspect.difference
            cause = _cause_of(suspect.difference)
            is_known = confirmed[cause] >= _ALONE_PER_CAUSE and cause not in refuted and _has_evidence(suspect)
            if is_known:
                pass
            elif self._tries_alone >= _MOST_TRIES_ALONE:
                self._unchecked[suspect.target.plan.target] = None
                continue
            elif difference := self._shown_alone(suspect):
                confirmed[cause] += 1
            else:
                refuted.add(cause)
            if difference is not None:
                self._told[difference.identity] = difference

    def _shown_alone(self, suspect: _Suspect) -> Difference | None:
        self._tries_alone += 1
        target, difference = suspect.target, suspect.difference
        calls = [difference.call, *_contrasted_calls(target, difference), difference.call]
        if difference.kind == "no-answer":
            calls = [difference.call]
        elif difference.kind in (*FAILURES, "result-lost"):
            calls = [difference.call] * _REPEATS
        answers = [suspect.answer]
        if difference.kind in ("write-became-read", "credential-lost") and suspect.answer in (EMPTY_OBJECT, EMPTY_LIST):
            # A new check before the write, or a new request for a token, may only have got an empty answer.
            answers.append(FILLED_OBJECT)

        shown = None
        for answer in answers:
            made = [
                each
                for each in self._alone([Step(call, answer) for call in calls])
                if each[0].call.target == target.plan.target
            ]
            found = differences(Round(target.plan, [old for _, old, _ in made], [new for *_, new in made], self._apis))
            same = next((each for each in found if each.key == difference.key), None)
            if same is None:
                return None
            shown = shown or same
        return shown and replace(shown, covers=difference.covers)


def _contrasted_calls(target: Explored, difference: Difference) -> list[Call]:
    if difference.other is None:
        return []
    own = {difference.call.key, difference.other.key}
    contrasts = (each for each in target.plan.contrasts if each.field == difference.subject[0])
    return next((each.calls for each in contrasts if own <= {call.key for call in each.calls}), [])


def _has_evidence(suspect: _Suspect) -> bool:
    """A call is also suspected when the server has died soon after it, and then nothing was seen of it yet."""
    return bool(suspect.difference.after or suspect.difference.requests)


def _cause_of(difference: Difference) -> tuple[str, ...]:
    """Equal for the breaks of several tools that one edit is likely to have caused."""
    if difference.kind in (*HARMLESS, "crashes"):
        return (difference.kind,)
    return difference.kind, *difference.subject, difference.after if difference.kind in FAILURES else ""
