"""Deterministic automata over code points, built only as far as they are explored."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Protocol

from driftgate.schema.strings.charsets import ANY, CODE_POINTS, CharSet
from driftgate.schema.strings.derivatives import END_OF_TEXT, FALSE, TRUE, Deriver, Formula, weight
from driftgate.schema.strings.syntax import ANYTHING, END, Chars, Concat, Look, Node, is_anchored, walk
from driftgate.schema.strings.work import Meter, TooComplexError

# The two states that no further character can leave.
REJECTS_ALL = 0
ACCEPTS_ALL = 1

_MOST_CACHED = 150_000
_WORK_PER_NODE = 8
_WORK_PER_STATE = 4
_CHARACTERS_PER_WORK = 4


class Machine(Protocol):
    """States are numbers. Characters of one kind act alike, and the kind changes only at `boundaries`."""

    start: int
    boundaries: list[int]

    def kind_of(self, code_point: int) -> int: ...
    def step(self, state: int, kind: int) -> int: ...
    def accepts(self, state: int) -> bool: ...
    def cost(self, state: int) -> int: ...


class _State(NamedTuple):
    rest: Formula  # what the rest of the text must satisfy
    lookbehinds: tuple[Formula, ...]  # how far each lookbehind has come


class _LookbehindMove(NamedTuple):
    matched: int  # the bits of the lookbehinds that match just before the character
    lookbehinds: tuple[Formula, ...]  # how far each has come after it


class Automaton:
    """Accepts the texts in which a pattern matches somewhere.

    Each set of characters in the pattern has a bit. A character's kind is the bits of the sets that hold it.
    """

    def __init__(self, tree: Node) -> None:
        nodes = list(walk(tree))
        sets = dict.fromkeys([ANY, *(node.members for node in nodes if isinstance(node, Chars))])
        set_bits = {members: 1 << index for index, members in enumerate(sets)}
        self.boundaries, self._kinds = _kinds_by_interval(set_bits)
        self.building_cost = _WORK_PER_NODE * len(nodes) + len(self.boundaries)

        # Inner lookbehinds come first, so each can be decided from those before it.
        bodies = dict.fromkeys(node.body for node in nodes if isinstance(node, Look) and node.behind)
        behind_bits = {body: 1 << index for index, body in enumerate(bodies)}
        self._deriver = Deriver(set_bits, behind_bits)

        if not is_anchored(tree):
            tree = Concat((ANYTHING, tree))
        lookbehinds = tuple(self._deriver.begins_with(Concat((ANYTHING, body, END))) for body in bodies)
        self._initial = _State(self._deriver.begins_with(tree), lookbehinds)
        self._reset()

    def _reset(self) -> None:
        self._deriver.forget()
        self._states = [_State(FALSE, ()), _State(TRUE, ())]
        self._numbers: dict[_State, int] = {}
        self._costs = [0, 0]
        self._moves: list[dict[int, int]] = [{}, {}]
        self._lookbehind_moves: dict[tuple[tuple[Formula, ...], int], _LookbehindMove] = {}
        self._cached = 0
        self.start = self._number(self._initial)

    @property
    def size(self) -> int:
        """A measure of the memory held."""
        return self._cached + self._deriver.size + len(self.boundaries)

    def kind_of(self, code_point: int) -> int:
        return self._kinds[bisect_right(self.boundaries, code_point)]

    def cost(self, state: int) -> int:
        return self._costs[state]

    def accepts(self, state: int) -> bool:
        return self.step(state, END_OF_TEXT) == ACCEPTS_ALL

    def step(self, state: int, kind: int) -> int:
        target = self._moves[state].get(kind)
        if target is None:
            current = self._states[state]
            move = self._step_lookbehinds(current.lookbehinds, kind)
            rest = self._deriver.derive(current.rest, kind, move.matched)
            target = self._number(_State(rest, move.lookbehinds))
            self._moves[state][kind] = target
        return target

    def run(self, text: str, meter: Meter, most_work: int) -> bool:
        """Whether `text` is accepted. Earlier state numbers may be void afterwards."""
        meter.spend(_WORK_PER_STATE + len(text) // _CHARACTERS_PER_WORK)
        kinds = {character: self.kind_of(ord(character)) for character in set(text)}
        state = self.start
        for character in text:
            target = self._moves[state].get(kinds[character])
            if target is None:
                work = self._costs[state] + _WORK_PER_STATE
                most_work -= work
                if most_work < 0:
                    raise TooComplexError
                meter.spend(3 * work)  # as a search pays for a new state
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
        if state.rest == FALSE:
            return REJECTS_ALL
        if state.rest == TRUE:
            return ACCEPTS_ALL
        if state not in self._numbers:
            cost = weight(state.rest) + sum(map(weight, state.lookbehinds)) // 3
            self._numbers[state] = len(self._states)
            self._states.append(state)
            self._moves.append({})
            self._costs.append(cost)
            self._cached += cost + _WORK_PER_STATE
        return self._numbers[state]

    def _step_lookbehinds(self, formulas: tuple[Formula, ...], kind: int) -> _LookbehindMove:
        move = self._lookbehind_moves.get((formulas, kind))
        if move is None:
            matched = 0
            for index, formula in enumerate(formulas):
                if self._deriver.derive(formula, END_OF_TEXT, matched):
                    matched |= 1 << index
            advanced = tuple(self._deriver.derive(formula, kind, matched) for formula in formulas)
            move = _LookbehindMove(matched, advanced)
            self._lookbehind_moves[formulas, kind] = move
        return move


def _kinds_by_interval(set_bits: dict[CharSet, int]) -> tuple[list[int], list[int]]:
    """The code points at which the kind changes, and the kind before the first of them and after each."""
    toggles: defaultdict[int, int] = defaultdict(int)
    for members, bit in set_bits.items():
        for start, stop in members:
            toggles[start] ^= bit
            toggles[stop] ^= bit
    boundaries = sorted(toggles.keys() - {CODE_POINTS})
    kinds = [END_OF_TEXT]
    for boundary in boundaries:
        kinds.append(kinds[-1] ^ toggles[boundary])
    return boundaries, kinds


class Trie:
    """Accepts exactly the given words."""

    def __init__(self, words: Iterable[str]) -> None:
        self.start = ACCEPTS_ALL + 1
        self._moves: dict[tuple[int, int], int] = {}
        self._ends: set[int] = set()
        self._used: set[int] = set()
        for word in sorted(words):
            self._add(word)
        following = {code_point + 1 for code_point in self._used}
        self.boundaries = sorted({0, *self._used, *following} - {CODE_POINTS})

    def _add(self, word: str) -> None:
        state = self.start
        for code_point in map(ord, word):
            self._used.add(code_point)
            unused_state = self.start + 1 + len(self._moves)
            state = self._moves.setdefault((state, code_point), unused_state)
        self._ends.add(state)

    def kind_of(self, code_point: int) -> int:
        if code_point in self._used:
            return code_point
        return CODE_POINTS  # all other characters are of one kind

    def step(self, state: int, kind: int) -> int:
        return self._moves.get((state, kind), REJECTS_ALL)

    def accepts(self, state: int) -> bool:
        return state in self._ends

    def cost(self, state: int) -> int:
        return 0
