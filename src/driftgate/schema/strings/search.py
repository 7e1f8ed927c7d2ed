"""Search the product of several machines for the shortest text within length bounds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from driftgate.schema.strings.alphabet import Oddness, alphabet
from driftgate.schema.strings.automaton import ACCEPTS_ALL, REJECTS_ALL, Machine
from driftgate.schema.strings.derivatives import TooComplexError
from driftgate.schema.strings.query import GAVE_UP, LONGEST_VALUE, NONE_EXISTS, StringAnswer

_Joint = tuple[int, ...]
# The joint states after some number of characters, each with the state and the character that led to it.
_Layer = dict[_Joint, tuple[_Joint, str]]


@dataclass(frozen=True)
class Language:
    """The texts within the length bounds that every `required` machine accepts, and no `forbidden` one."""

    required: Sequence[Machine]
    forbidden: Sequence[Machine]
    min_length: int
    max_length: int | None


class Search:
    """One breadth-first search. Its cap counts work, not time, so that the answer is the same on every run.

    With a `beam` it keeps only so many states of each length: it reaches further, and proves nothing.
    """

    def __init__(
        self, language: Language, oddest: Oddness, tick: Callable[[], None], most_work: int, beam: int | None = None
    ) -> None:
        self._language = language
        self._machines = [*language.required, *language.forbidden]
        self._wanted = [True] * len(language.required) + [False] * len(language.forbidden)
        self._letters = alphabet(self._machines, oddest)
        self._tick = tick
        self._most_work = most_work
        self._beam = beam
        self._successors: dict[_Joint, dict[_Joint, str]] = {}
        self._charged: set[tuple[int, int]] = set()
        self._layers: list[_Layer] = [{tuple(machine.start for machine in self._machines): ((), "")}]
        self._period = 0
        self.work = 4 * len(self._letters) + sum(len(machine.boundaries) for machine in self._machines)

    def run(self) -> StringAnswer:
        """A text of the language; or, if exhausted, that none can be written with the allowed characters."""
        if self._language.max_length is not None and self._language.max_length < self._language.min_length:
            return NONE_EXISTS
        try:
            self._reach_min_length()
            return self._shortest_from_min_length()
        except TooComplexError:
            return GAVE_UP

    def _spend(self, work: int) -> None:
        self.work += work
        if self.work > self._most_work:
            raise TooComplexError

    def _expand(self, joint: _Joint) -> dict[_Joint, str]:
        self._tick()
        moves: list[tuple[str, tuple[int, ...], _Joint]] = [(*letter, ()) for letter in self._letters]
        for index, (machine, state) in enumerate(zip(self._machines, joint, strict=True)):
            kinds = {move[1][index] for move in moves}
            self._spend(len(moves) + 2)
            if (index, state) not in self._charged:
                self._charged.add((index, state))
                self._spend((len(kinds) + 1) * (3 * machine.cost(state) + 14))
            targets = {kind: machine.step(state, kind) for kind in kinds}
            hopeless = REJECTS_ALL if self._wanted[index] else ACCEPTS_ALL
            moves = [
                (character, letter_kinds, (*reached, target))
                for character, letter_kinds, reached in moves
                if (target := targets[letter_kinds[index]]) != hopeless
            ]
        successors: dict[_Joint, str] = {}
        for character, _, reached in moves:
            successors.setdefault(reached, character)
        self._successors[joint] = successors
        return successors

    def _next_layer(self, layer: _Layer, seen: set[_Joint]) -> _Layer:
        self._tick()
        following: _Layer = {}
        for joint in layer:
            successors = self._successors[joint] if joint in self._successors else self._expand(joint)
            self._spend(len(successors) + 1)
            for target, character in successors.items():
                if target not in following and target not in seen:
                    following[target] = (joint, character)
        if self._beam is None or len(following) <= self._beam:
            return following
        entries = list(following.items())
        return dict(entries[index * (len(entries) - 1) // (self._beam - 1)] for index in range(self._beam))

    def _reach_min_length(self) -> None:
        """Build layers up to the minimum length, or until they repeat: from there on they are periodic."""
        lengths = {frozenset(self._layers[0]): 0}
        for length in range(1, self._language.min_length + 1):
            self._layers.append(self._next_layer(self._layers[-1], set()))
            self._period = length - lengths.setdefault(frozenset(self._layers[-1]), length)
            if self._period:
                return

    def _layer_index(self, length: int) -> int:
        last = len(self._layers) - 1
        return length if length <= last else last - (last - length) % self._period

    def _accepts(self, joint: _Joint) -> bool:
        parts = zip(self._machines, joint, self._wanted, strict=True)
        return all(machine.accepts(state) == wanted for machine, state, wanted in parts)

    def _shortest_from_min_length(self) -> StringAnswer:
        length = max(self._language.min_length, 0)
        layers = [self._layers[self._layer_index(length)]]
        seen: set[_Joint] = set()
        while layers[-1] and (self._language.max_length is None or length <= self._language.max_length):
            for joint in layers[-1]:
                if self._accepts(joint):
                    return StringAnswer(self._spell(joint, layers[1:]), False) if length <= LONGEST_VALUE else GAVE_UP
            seen.update(layers[-1])
            layers.append(self._next_layer(layers[-1], seen))
            length += 1
        return NONE_EXISTS if self._beam is None else GAVE_UP

    def _spell(self, joint: _Joint, layers_past_minimum: list[_Layer]) -> str:
        """The text that leads to `joint`, traced backwards."""
        backwards: list[str] = []
        for layer in reversed(layers_past_minimum):
            joint, character = layer[joint]
            backwards.append(character)
        length = self._language.min_length
        visited: dict[tuple[int, _Joint], int] = {}
        while length > 0:
            index = self._layer_index(length)
            cycle = backwards[visited.setdefault((index, joint), len(backwards)) :]
            if cycle:
                # Go round the cycle at once, as often as fits in the periodic part.
                rounds = max(length - len(self._layers), 0) // len(cycle)
                backwards += cycle * rounds
                length -= len(cycle) * rounds
                visited.clear()
            joint, character = self._layers[index][joint]
            backwards.append(character)
            length -= 1
        return "".join(backwards)[::-1]
