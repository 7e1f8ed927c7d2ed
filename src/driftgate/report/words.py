"""Small pieces of English that every report uses."""

from collections.abc import Sequence

from driftgate.text import Sentence, listing, say, shorten

FEW = 3  # names that read well in one sentence
_NAME_CHARACTERS = 300  # the protocol's names end at 128, and a URI can be longer


def counted(number: int, noun: str) -> str:
    return f"{number:,} {plural(noun, number)}"


def plural(noun: str, number: int) -> str:
    if number == 1:
        return noun
    if noun.endswith("y"):
        return noun.removesuffix("y") + "ies"
    return noun + "s"


def name_of(text: str) -> Sentence:
    return say("{}", shorten(text, _NAME_CHARACTERS))


def names(values: Sequence[str], limit: int) -> Sentence:
    """The names as "a, b and c". "And 1 more" would take the room of the name that it hides, so that one is shown."""
    if len(values) == limit + 1:
        limit += 1
    return listing([name_of(value) for value in values], limit)


def names_or_count(values: Sequence[str], noun: str) -> Sentence:
    if len(values) > FEW:
        return say(counted(len(values), noun))
    return names(values, FEW)


def beginning_of(text: str, limit: int) -> str:
    """As much of a sentence as fits, with our words still apart from its values."""
    if len(text) <= limit or not isinstance(text, Sentence):
        return shorten(text, limit)
    parts = []
    for part, is_untrusted in text.parts:
        parts.append((shorten(part, limit), is_untrusted))
        limit -= len(part)
        if limit <= 0:
            break
    return say("{} (continued in the details)", Sentence(tuple(parts)))


def joined(pieces: Sequence[str], separator: str) -> Sentence:
    return say(separator.join(["{}"] * len(pieces)), *pieces)
