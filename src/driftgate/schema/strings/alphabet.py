"""Choose one character, the most presentable, for each group that a set of machines cannot tell apart."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from driftgate.schema.strings.automaton import Machine
from driftgate.schema.strings.charsets import CODE_POINTS, SURROGATES
from driftgate.schema.strings.query import ALPHANUMERICS

# Validators agree on "\n", and not on the other line ends.
_PREFERRED = ALPHANUMERICS + "-_.!@#+=:/,;?*~$%&()[]{}<>|^'`\"\\ " + "éÉ中😀" + "\n\t"


class Oddness(IntEnum):
    PLAIN = 0
    PRINTABLE = 1
    LAYOUT = 2
    INVISIBLE = 3
    SURROGATE = 4


class Letter(NamedTuple):
    character: str
    kinds: tuple[int, ...]


def oddness(character: str) -> Oddness:
    if character.isprintable():
        return Oddness.PLAIN if character.isascii() else Oddness.PRINTABLE
    if character in "\n\t":
        return Oddness.LAYOUT
    return Oddness.SURROGATE if SURROGATES[0] <= ord(character) < SURROGATES[1] else Oddness.INVISIBLE


def alphabet(machines: Sequence[Machine], oddest: Oddness) -> list[Letter]:
    """A letter for every combination of kinds that has a character no odder than `oddest`, best first."""
    boundaries = {0, *SURROGATES}.union(*(machine.boundaries for machine in machines))
    # An interval often opens with an unassigned code point, so its second is a candidate too.
    others = sorted((boundaries | {boundary + 1 for boundary in boundaries}) - {CODE_POINTS})
    letters: dict[tuple[int, ...], str] = {}
    for character in sorted([*_PREFERRED, *map(chr, others)], key=oddness):
        if oddness(character) > oddest:
            break
        letters.setdefault(tuple([machine.kind_of(ord(character)) for machine in machines]), character)
    return [Letter(character, kinds) for kinds, character in letters.items()]
