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

from driftgate.compare.generated.differences import FAILURES, differences, one_for_each_cause
from driftgate.compare.generated.requests import Apis
from driftgate.compare.generated.rounds import Round
from driftgate.contract.generated import Attempt, Call, Difference, GeneratedCalls, Target, Unreached
from driftgate.errors import EvolutionError
from driftgate.launch.threads import in_background, result_of, side_by_side
from driftgate.observe.generated.answers import EMPTY_LIST, EMPTY_OBJECT, FILLED_OBJECT
from driftgate.observe.generated.exploring import Explored, Explorer, has_reached, is_worth_repeating
from driftgate.observe.generated.material import call_id
from driftgate.observe.generated.planning import Offer
from driftgate.observe.generated.sealed import Pace, SealedServer, StagedCall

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


class Pair(NamedTuple):
    """One step, with what came of it on each server."""

    step: StagedCall
    old: Attempt
    new: Attempt

    @property
    def target(self) -> Target:
        return self.step.call.target


class _Suspect(NamedTuple):
    """A difference that has yet to show again, and the stand-in's answer under which it showed."""

    difference: Difference
    answer: bytes

    @property
    def target(self) -> Target:
        return self.difference.call.target

    @property
    def was_seen(self) -> bool:
        """A call is also suspected when the server has died soon after it, and then nothing was seen of it yet."""
        return bool(self.difference.after or self.difference.requests)


@dataclass
class CallRounds:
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
        self._preparations: list[StagedCall] = []
        self._pace = Pace(min(_PATIENCE_SECONDS, self.old.server.spec.timeout))

    def run_in_copies(self, is_wanted: bool) -> None:
        self.old, self.new = (replace(server, runs_in_a_copy=is_wanted) for server in (self.old, self.new))

    def explore(self, offers: Sequence[Offer]) -> list[Pair]:
        """The first round. Raises `EvolutionError` if the old server cannot be listed, and else `OnlyOneStarts`."""
        steps: queue.SimpleQueue[StagedCall | None] = queue.SimpleQueue()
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
        on_old = [pair for target in explorer.explored for pair in target.attempts if is_worth_repeating(pair[1])]
        try:
            on_new = result_of(following)
        except EvolutionError:
            # The two may have competed for something, so it starts once more, alone.
            on_new = self._replay_on_new([step for step, _ in on_old], self._pace)

        self.targets |= {target.plan.target: target for target in explorer.explored}
        self._apis = Apis([attempt for target in self.targets.values() for _, attempt in target.attempts])
        return [Pair(step, old, new) for (step, old), new in zip(on_old, on_new, strict=True)]

    def in_other_era(self, old_revision: str | None, new_revision: str) -> list[Pair]:
        """The handlers are the same, so the first and the fullest call to each are enough for a first round."""
        self.old, self.new = replace(self.old, revision=old_revision), replace(self.new, revision=new_revision)
        plans = [(each.plan, each.answer) for each in self.targets.values() if each.is_reached(self._apis)]
        steps = [StagedCall(call, answer) for plan, answer in plans for call in (plan.first, *plan.variations[-1:])]
        return self._on_both(steps)

    def confirm(self, first_round: Sequence[Pair]) -> None:
        """The second and third rounds."""
        self._made += len(first_round)
        first = self._suspects(first_round)
        self._preparations = self._sound_creators({suspect.target for suspect in first})

        # A call that got no answer is costly, and goes straight to the third round.
        silent = [suspect for suspect in first if suspect.difference.kind == "no-answer"]
        # A tool that the change did not get all calls for, since it was slow once, gets another chance.
        again = [(each.target, each.answer) for each in first]
        again += [(pair.target, pair.step.answer) for pair in _not_made_on_new(first_round)]
        steps = self._second_round(again, silent)
        second_round = self.on_fresh_starts(steps)

        repeated = {step.call.target for step in steps}
        unmade = [pair for pair in _not_made_on_new(first_round) if pair.target not in repeated]
        self._unchecked |= dict.fromkeys(pair.target for pair in (*unmade, *_not_made_on_new(second_round)))
        seen_first = {suspect.difference.key for suspect in first}
        second = self._suspects(second_round)
        recurring = [each for each in second if not each.difference.is_harmless or each.difference.key in seen_first]
        self._try_alone(self._one_for_each_cause([*silent, *recurring]) + list(_before_deaths(first_round)))

    def record(self) -> GeneratedCalls:
        unreached = [target.why_unreached() for target in self.targets.values() if not target.is_reached(self._apis)]
        unplanned = (offer.target for offer in self.offers if offer.target not in self.targets)
        unreached += [Unreached(target, "no arguments were found that fit both schemas") for target in unplanned]
        tools = [offer.target for offer in self.offers if offer.target.surface == "tools"]
        left_out = [f"{each.name}.{field}" for each, target in self.targets.items() for field in target.left_out]
        broken = {each.call.target for each in self._told.values() if not each.is_harmless}
        return GeneratedCalls(
            made=self._made,
            reached=len(set(tools) - {each.target for each in unreached}),
            of=len(tools),
            differences=tuple(self._told.values()),
            unreached=tuple(unreached),
            left_out=tuple(left_out),
            printing_on_base=tuple(name.name for name, each in self.targets.items() if each.prints),
            unconfirmed=tuple(target.name for target in self._unchecked if target not in broken),
        )

    def on_fresh_starts(self, steps: Sequence[StagedCall]) -> list[Pair]:
        """These calls, after those that they need."""
        return self._on_both([*self._needed_by(steps), *steps]) if steps else []

    def _alone(self, steps: Sequence[StagedCall]) -> list[Pair]:
        """Fresh starts that get only these calls and those that they need."""
        return self._on_both([*self._needed_by(steps), *steps], Pace(self.old.server.spec.timeout, _LINGER_SECONDS))

    def _on_both(self, steps: Sequence[StagedCall], pace: Pace | None = None) -> list[Pair]:
        pace = pace or self._pace
        if not steps:
            return []
        try:
            on_old, on_new = side_by_side([partial(server.replay, steps, pace) for server in (self.old, self.new)])
        except EvolutionError:
            on_old, on_new = self.old.replay(steps, pace), self._replay_on_new(steps, pace)
        return list(map(Pair, steps, on_old, on_new))

    def _replay_on_new(self, steps: Sequence[StagedCall], pace: Pace) -> list[Attempt]:
        try:
            return self.new.replay(steps, pace)
        except EvolutionError as error:
            raise OnlyOneStarts(error) from None

    def _suspects(self, made: Sequence[Pair]) -> list[_Suspect]:
        rounds: dict[tuple[Target, bytes], list[Pair]] = defaultdict(list)
        for pair in made:
            rounds[pair.target, pair.step.answer].append(pair)
        suspects = []
        for (target, answer), pairs in rounds.items():
            # Under an answer that the target's other calls did not get, only a crash says anything.
            is_settled = answer == self.targets[target].answer
            found = self._differences(target, pairs)
            suspects += [_Suspect(each, answer) for each in found if is_settled or each.kind == "crashes"]
        return suspects

    def _differences(self, target: Target, pairs: Sequence[Pair]) -> list[Difference]:
        own = [pair for pair in pairs if pair.target == target]
        plan = self.targets[target].plan
        return differences(Round(plan, [pair.old for pair in own], [pair.new for pair in own], self._apis))

    def _sound_creators(self, differing: set[Target]) -> list[StagedCall]:
        """The calls that make something for other tools to find, and do so alike on both servers."""
        creators = (each for each in self.targets.values() if each.offer.creates and each.is_local)
        sound = (each.plan for each in creators if each.is_reached(self._apis) and each.plan.target not in differing)
        return [StagedCall(plan.first) for plan in sound][:_MOST_PREPARATIONS]

    def _second_round(self, again: Sequence[tuple[Target, bytes]], silent: Sequence[_Suspect]) -> list[StagedCall]:
        skipped = {(each.target, each.difference.call.key) for each in silent}
        answers: dict[Target, dict[bytes, None]] = defaultdict(dict)
        for name, answer in again:
            answers[name][answer] = None
        steps = []
        for name, target in self.targets.items():
            for answer in answers[name] if (name, target.plan.first.key) not in skipped else ():
                calls = target.calls_to_repeat(answer)
                steps += [StagedCall(call, answer) for call in calls if (name, call.key) not in skipped]
        return steps

    def _needed_by(self, steps: Sequence[StagedCall]) -> list[StagedCall]:
        """The calls that make what these steps refer to, or may look for."""
        own = {step.call.target for step in steps}
        needed = [*self._preparations] if any(self.targets[each].is_local for each in own) else []
        references = " ".join(step.call.key for step in steps if step.call.needs_a_result)
        for name, target in self.targets.items() if references else ():
            if f"${{calls.{call_id(name.name)}." in references and StagedCall(target.plan.first) not in needed:
                needed.append(StagedCall(target.plan.first))
        return [step for step in needed if step.call.target not in own]

    def _one_for_each_cause(self, suspects: Sequence[_Suspect]) -> list[_Suspect]:
        by_target: dict[Target, list[_Suspect]] = defaultdict(list)
        for suspect in suspects:
            by_target[suspect.target].append(suspect)
        kept = []
        for group in by_target.values():
            by_key = {suspect.difference.key: suspect for suspect in reversed(group)}
            for difference in one_for_each_cause([suspect.difference for suspect in group]):
                kept.append(by_key[difference.key]._replace(difference=difference))
        return kept

    def _try_alone(self, suspects: Sequence[_Suspect]) -> None:
        confirmed: Counter[tuple[str, ...]] = Counter()
        refuted = set()
        for suspect in sorted(suspects, key=lambda suspect: suspect.difference.is_harmless):
            cause = _cause_of(suspect.difference)
            if suspect.difference.identity in self._told:
                continue
            if confirmed[cause] >= _ALONE_PER_CAUSE and cause not in refuted and suspect.was_seen:
                self._told[suspect.difference.identity] = suspect.difference
            elif self._tries_alone >= _MOST_TRIES_ALONE:
                self._unchecked[suspect.target] = None
            elif shown := self._shown_alone(suspect):
                confirmed[cause] += 1
                self._told[shown.identity] = shown
            else:
                refuted.add(cause)

    def _shown_alone(self, suspect: _Suspect) -> Difference | None:
        self._tries_alone += 1
        target, difference = self.targets[suspect.target], suspect.difference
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
            found = self._differences(suspect.target, self._alone([StagedCall(call, answer) for call in calls]))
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


def _before_deaths(made: Sequence[Pair]) -> Iterator[_Suspect]:
    """Where the new server survived a call only at a second try, the call before it may have ended the first."""
    for earlier, pair in pairwise(made):
        if pair.new.follows_a_death and not pair.old.follows_a_death:
            yield _Suspect(Difference("no-answer", earlier.step.call), earlier.step.answer)


def _not_made_on_new(made: Sequence[Pair]) -> list[Pair]:
    return [pair for pair in made if has_reached(pair.old) and pair.new.outcome == "unchecked"]


def _cause_of(difference: Difference) -> tuple[str, ...]:
    """Equal for the breaks of several tools that one edit is likely to have caused."""
    if difference.is_harmless or difference.kind == "crashes":
        return (difference.kind,)
    return difference.kind, *difference.subject, difference.after if difference.kind in FAILURES else ""
