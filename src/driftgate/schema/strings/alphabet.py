"""Choose one character, the most presentable, for each group that a set of machines cannot tell apart."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from driftgate.schema.strings.automaton import Machine
from driftgate.schema.strings.charsets import CODE_POINTS, FIRST_SURROGATE, PAST_SURROGATES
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
    kinds: tuple[int, ...]  # its kind in each machine


def oddness(character: str) -> Oddness:
    if character.isprintable() and character.isascii():
        return Oddness.PLAIN
    if character.isprintable():
        return Oddness.PRINTABLE
    if character in "\n\t":
        return Oddness.LAYOUT
    if FIRST_SURROGATE <= ord(character) < PAST_SURROGATES:
        return Oddness.SURROGATE
    return Oddness.INVISIBLE


def alphabet(machines: Sequence[Machine], oddest: Oddness) -> list[Letter]:
    """A letter for every combination of kinds that has a character no odder than `oddest`, best first."""
    letters: dict[tuple[int, ...], Letter] = {}
    for character in sorted(_candidates(machines), key=oddness):
        if oddness(character) > oddest:
            break
        kinds = tuple([machine.kind_of(ord(character)) for machine in machines])
        if kinds not in letters:
            letters[kinds] = Letter(character, kinds)
    return list(letters.values())


def _candidates(machines: Sequence[Machine]) -> list[str]:
    """The preferred characters, and at least one from every interval that some machine tells apart."""
    firsts = {0, FIRST_SURROGATE, PAST_SURROGATES}
    for machine in machines:
        firsts.update(machine.boundaries)
    # An interval often opens with an unassigned code point, so its second is a candidate too.
    seconds = {first + 1 for first in firsts}
    others = sorted((firsts | seconds) - {CODE_POINTS})
    return [*_PREFERRED, *map(chr, others)]
