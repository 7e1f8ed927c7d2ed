"""Deterministic automata over code points, built only as far as they are explored."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Protocol

from driftgate.schema.strings.charsets import ANY, CODE_POINTS
from driftgate.schema.strings.derivatives import END_OF_TEXT, FALSE, TRUE, Deriver, Formula, TooComplexError, weight
from driftgate.schema.strings.syntax import ANYTHING, END, Chars, Concat, Look, Node, is_anchored, walk

REJECTS_ALL = 0
ACCEPTS_ALL = 1

_MOST_CACHED = 150_000
_TICK_EVERY = 16_384

# What the rest of the text must satisfy, and how far each lookbehind has come.
_State = tuple[Formula, tuple[Formula, ...]]


class Machine(Protocol):
    """States are numbers. Characters of one kind act alike, and the kind changes only at `boundaries`."""

    start: int
    boundaries: list[int]

    def kind_of(self, code_point: int) -> int: ...
    def step(self, state: int, kind: int) -> int: ...
    def accepts(self, state: int) -> bool: ...
    def cost(self, state: int) -> int: ...


class Automaton:
    """Accepts the texts in which a pattern matches somewhere."""

    def __init__(self, tree: Node) -> None:
        nodes = list(walk(tree))
        sets = dict.fromkeys([ANY, *(node.members for node in nodes if isinstance(node, Chars))])
        set_bits = {members: 1 << index for index, members in enumerate(sets)}
        toggles: defaultdict[int, int] = defaultdict(int)
        for members, bit in set_bits.items():
            for start, stop in members:
                toggles[start] ^= bit
                toggles[stop] ^= bit
        self.boundaries = sorted(toggles.keys() - {CODE_POINTS})
        self._kinds = [END_OF_TEXT]
        for boundary in self.boundaries:
            self._kinds.append(self._kinds[-1] ^ toggles[boundary])

        # Inner lookbehinds come first, so each can be decided from those before it.
        bodies = dict.fromkeys(node.body for node in nodes if isinstance(node, Look) and node.behind)
        self._deriver = Deriver(set_bits, {body: 1 << index for index, body in enumerate(bodies)})
        self._initial: _State = (
            self._deriver.begins_with(tree if is_anchored(tree) else Concat((ANYTHING, tree))),
            tuple(self._deriver.begins_with(Concat((ANYTHING, body, END))) for body in bodies),
        )
        self._reset()

    def _reset(self) -> None:
        self._deriver.forget()
        self._states: list[_State] = [(FALSE, ()), (TRUE, ())]
        self._numbers: dict[_State, int] = {}
        self._costs = [0, 0]
        self._moves: list[dict[int, int]] = [{}, {}]
        self._lookbehind_moves: dict[tuple[tuple[Formula, ...], int], tuple[int, tuple[Formula, ...]]] = {}
        self._cached = 0
        self.start = self._number(self._initial)

    @property
    def size(self) -> int:
        """A measure of the memory held."""
        return self._cached + self._deriver.size

    def kind_of(self, code_point: int) -> int:
        return self._kinds[bisect_right(self.boundaries, code_point)]

    def cost(self, state: int) -> int:
        return self._costs[state]

    def accepts(self, state: int) -> bool:
        return self.step(state, END_OF_TEXT) == ACCEPTS_ALL

    def step(self, state: int, kind: int) -> int:
        target = self._moves[state].get(kind)
        if target is None:
            formula, lookbehinds = self._states[state]
            behind, lookbehinds = self._step_lookbehinds(lookbehinds, kind)
            target = self._number((self._deriver.derive(formula, kind, behind), lookbehinds))
            self._moves[state][kind] = target
        return target

    def run(self, text: str, tick: Callable[[], None], most_work: int) -> bool:
        """Whether `text` is accepted. Earlier state numbers may be void afterwards."""
        kinds = {character: self.kind_of(ord(character)) for character in set(text)}
        state = self.start
        for offset in range(0, len(text), _TICK_EVERY):
            tick()
            for character in text[offset : offset + _TICK_EVERY]:
                target = self._moves[state].get(kinds[character])
                if target is None:
                    tick()
                    most_work -= self._costs[state] + 4
                    if most_work < 0:
                        raise TooComplexError
                    state = self._after_making_room(state)
                    target = self.step(state, kinds[character])
                if target <= ACCEPTS_ALL:
                    return target == ACCEPTS_ALL
                state = target
        return self.accepts(state)

    def _after_making_room(self, state: int) -> int:
        if self._cached < _MOST_CACHED:
            return state
        kept = self._states[state]
        self._reset()
        return self._number(kept)

    def _number(self, state: _State) -> int:
        if not state[0]:
            return REJECTS_ALL
        if state[0] == TRUE:
            return ACCEPTS_ALL
        number = self._numbers.setdefault(state, len(self._states))
        if number == len(self._states):
            self._states.append(state)
            self._moves.append({})
            self._costs.append(weight(state[0]) + sum(map(weight, state[1])) // 3)
            self._cached += self._costs[-1] + 4
        return number

    def _step_lookbehinds(self, formulas: tuple[Formula, ...], kind: int) -> tuple[int, tuple[Formula, ...]]:
        """The bits of the lookbehinds that match before the character, and their formulas after it."""
        move = self._lookbehind_moves.get((formulas, kind))
        if move is None:
            behind = 0
            for index, formula in enumerate(formulas):
                behind |= bool(self._deriver.derive(formula, END_OF_TEXT, behind)) << index
            move = behind, tuple(self._deriver.derive(formula, kind, behind) for formula in formulas)
            self._lookbehind_moves[formulas, kind] = move
        return move


class Trie:
    """Accepts exactly the given words."""

    def __init__(self, words: Iterable[str]) -> None:
        self.start = ACCEPTS_ALL + 1
        self._moves: dict[tuple[int, int], int] = {}
        self._ends: set[int] = set()
        for word in words:
            state = self.start
            for character in word:
                state = self._moves.setdefault((state, ord(character)), self.start + 1 + len(self._moves))
            self._ends.add(state)
        self._used = {code_point for _, code_point in self._moves}
        self.boundaries = sorted({0, *self._used, *(code_point + 1 for code_point in self._used)} - {CODE_POINTS})

    def kind_of(self, code_point: int) -> int:
        return code_point if code_point in self._used else CODE_POINTS

    def step(self, state: int, kind: int) -> int:
        return self._moves.get((state, kind), REJECTS_ALL)

    def accepts(self, state: int) -> bool:
        return state in self._ends

    def cost(self, state: int) -> int:
        return 0
