"""Run several machines side by side, to find the shortest text that some accept and the others reject."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from driftgate.schema.strings.alphabet import Oddness, alphabet
from driftgate.schema.strings.automaton import ACCEPTS_ALL, REJECTS_ALL, Machine
from driftgate.schema.strings.query import GAVE_UP, LONGEST_VALUE, NONE_EXISTS, StringAnswer
from driftgate.schema.strings.work import Meter, TooComplexError

_Joint = tuple[int, ...]  # the state of each machine


class _Arrival(NamedTuple):
    """How a joint state was first reached."""

    previous: _Joint
    character: str


_Layer = dict[_Joint, _Arrival]  # the joint states after some number of characters


@dataclass(frozen=True)
class Language:
    """The texts within the length bounds that every `required` machine accepts, and no `forbidden` one."""

    required: Sequence[Machine]
    forbidden: Sequence[Machine]
    min_length: int
    max_length: int | None

    def is_too_long(self, length: int) -> bool:
        return self.max_length is not None and length > self.max_length


class Search:
    """One breadth-first search. Its cap counts work, not time, so that the answer is the same on every run.

    With a `beam` it keeps only so many states of each length: it reaches further, and proves nothing.
    """

    def __init__(
        self, language: Language, oddest: Oddness, meter: Meter, most_work: int, beam: int | None = None
    ) -> None:
        self._language = language
        self._machines = [*language.required, *language.forbidden]
        self._wanted = [True] * len(language.required) + [False] * len(language.forbidden)
        self._letters = alphabet(self._machines, oddest)
        self._meter = meter
        self._most_work = most_work
        self._beam = beam
        self._successors: dict[_Joint, dict[_Joint, str]] = {}
        self._paid_states: set[tuple[int, int]] = set()
        start = tuple(machine.start for machine in self._machines)
        self._layers: list[_Layer] = [{start: _Arrival((), "")}]  # one for each length up to the minimum
        self._period = 0  # if the layers repeat before the minimum, after how many
        self.work = 4 * len(self._letters) + sum(len(machine.boundaries) for machine in self._machines)
        meter.spend(self.work)

    def run(self) -> StringAnswer:
        """A text of the language; or, if exhausted, that none can be written with the allowed characters."""
        if self._language.is_too_long(self._language.min_length):
            return NONE_EXISTS
        try:
            self._reach_min_length()
            return self._shortest_from_min_length()
        except TooComplexError:
            return GAVE_UP

    def _reach_min_length(self) -> None:
        """Build layers up to the minimum length, or until they repeat: from there on they are periodic."""
        first_seen_at = {frozenset(self._layers[0]): 0}
        for length in range(1, self._language.min_length + 1):
            layer = self._next_layer(self._layers[-1], set())
            self._layers.append(layer)
            states = frozenset(layer)
            if states in first_seen_at:
                self._period = length - first_seen_at[states]
                return
            first_seen_at[states] = length

    def _shortest_from_min_length(self) -> StringAnswer:
        length = max(self._language.min_length, 0)
        layer = self._layers[self._layer_index(length)]
        layers_past_minimum: list[_Layer] = []
        seen: set[_Joint] = set()
        while layer and not self._language.is_too_long(length):
            for joint in layer:
                if not self._accepts(joint):
                    continue
                if length > LONGEST_VALUE:
                    return GAVE_UP
                return StringAnswer(self._spell(joint, layers_past_minimum))
            seen.update(layer)
            layer = self._next_layer(layer, seen)
            layers_past_minimum.append(layer)
            length += 1
        if self._beam is None:
            return NONE_EXISTS
        return GAVE_UP

    def _next_layer(self, layer: _Layer, seen: set[_Joint]) -> _Layer:
        following: _Layer = {}
        for joint in layer:
            if joint not in self._successors:
                self._successors[joint] = self._expand(joint)
            successors = self._successors[joint]
            self._spend(len(successors) + 1)
            for target, character in successors.items():
                if target not in following and target not in seen:
                    following[target] = _Arrival(joint, character)
        if self._beam is None or len(following) <= self._beam:
            return following
        return _evenly_spaced(following, self._beam)

    def _expand(self, joint: _Joint) -> dict[_Joint, str]:
        """The joint states that one more character leads to, each with the best such character.

        The machines move one after another, so that a letter that one rules out costs the others nothing.
        """
        moves: list[tuple[str, tuple[int, ...], _Joint]] = [(*letter, ()) for letter in self._letters]
        for index, state in enumerate(joint):
            self._spend(len(moves) + 2)
            targets = self._targets(index, state, {kinds[index] for _, kinds, _ in moves})
            hopeless = REJECTS_ALL if self._wanted[index] else ACCEPTS_ALL
            surviving = []
            for character, kinds, reached in moves:
                target = targets[kinds[index]]
                if target != hopeless:
                    surviving.append((character, kinds, (*reached, target)))
            moves = surviving
        successors: dict[_Joint, str] = {}
        for character, _, reached in moves:
            successors.setdefault(reached, character)
        return successors

    def _targets(self, index: int, state: int, kinds: set[int]) -> dict[int, int]:
        """Where one machine goes from a state, for each kind of character."""
        machine = self._machines[index]
        if (index, state) not in self._paid_states:
            self._paid_states.add((index, state))
            self._spend((len(kinds) + 1) * (3 * machine.cost(state) + 14))
        return {kind: machine.step(state, kind) for kind in kinds}

    def _spend(self, work: int) -> None:
        self.work += work
        if self.work > self._most_work:
            raise TooComplexError
        self._meter.spend(work)

    def _layer_index(self, length: int) -> int:
        last = len(self._layers) - 1
        if length <= last:
            return length
        return last - (last - length) % self._period

    def _accepts(self, joint: _Joint) -> bool:
        parts = zip(self._machines, joint, self._wanted, strict=True)
        return all(machine.accepts(state) == wanted for machine, state, wanted in parts)

    def _spell(self, joint: _Joint, layers_past_minimum: list[_Layer]) -> str:
        """The text that leads to `joint`, traced backwards."""
        backwards: list[str] = []
        for layer in reversed(layers_past_minimum):
            joint, character = layer[joint]
            backwards.append(character)
        length = self._language.min_length
        visited: dict[tuple[int, _Joint], int] = {}  # with how long `backwards` was at the time
        while length > 0:
            index = self._layer_index(length)
            cycle_start = visited.setdefault((index, joint), len(backwards))
            if cycle := backwards[cycle_start:]:
                # Go round the cycle at once, as often as fits in the periodic part.
                rounds = max(length - len(self._layers), 0) // len(cycle)
                backwards += cycle * rounds
                length -= len(cycle) * rounds
                visited.clear()
            joint, character = self._layers[index][joint]
            backwards.append(character)
            length -= 1
        return "".join(reversed(backwards))


def _evenly_spaced(layer: _Layer, count: int) -> _Layer:
    joints = list(layer)
    kept: _Layer = {}
    for index in range(count):
        joint = joints[index * (len(joints) - 1) // (count - 1)]
        kept[joint] = layer[joint]
    return kept
