"""The phrases of an announcement, and the sentences in which they count."""

import re
from collections.abc import Iterator
from typing import Any, TypeGuard

DASHES = r"\u2013\u2014\-"  # for use inside a character class
IS_DEPRECATED = r"(?:is|are|has been|have been) (?:now )?deprecated\b"
# "(Deprecated)" or "[deprecated: use x]".
TAG = rf"[(\[]deprecated(?: ?[:,;{DASHES}] [^()\[\]]{{0,80}})?[)\]]"

# Opens a sentence: "Deprecated.", "[DEPRECATED]" or "**Deprecated** - use x", and not "Deprecated runtimes are slow".
LABEL = re.compile(
    r"""
    [^\w`"']{0,12} _{0,2}           # brackets, emphasis or a warning sign
    (?: (?:note|warning) \W{1,6} )?
    (?: deprecated | deprecation[ ](?:notice|warning) ) [*_]{0,2}
    (?: $
      | [ ]? [.:;!\])(\u2013\u2014]
      | [ ]--?[ ]
      | ,?[ ] (?: use | please | in[ ]favou?r | since[ ]v?\d+ | as[ ]of | alias[ ](?:of|for) | and[ ]will ) \b )
    """,
    re.IGNORECASE | re.VERBOSE,
)
BULLET = re.compile(r"(?:[-*+•]|\d+[.)]) ")

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) ")
_FIELD_ENTRY = re.compile(
    rf"""
      [:@]param\b                                                  # :param size: ...
    | `[\w.-]+` [ ]? [:({DASHES}]                                  # `size` - ...
    | (?!deprecated|note|warning) [a-z]\w* (?:[ ]\([^()]*\))? :[ ]  # size (int): ...
    """,
    re.VERBOSE,
)


def mentions_deprecation(text: Any) -> TypeGuard[str]:
    return isinstance(text, str) and "deprecat" in text.lower()


def lines_of(text: str) -> list[str]:
    """With single spaces between the words, and none around them."""
    return [" ".join(line.split()) for line in text.splitlines()]


def sentences_of(paragraph: str) -> list[str]:
    return _SENTENCE_END.split(paragraph)


def own_sentences(text: str) -> Iterator[str]:
    """The sentences about the item itself. Lists, and sections such as "Args:", describe its fields or its data."""
    paragraph: list[str] = []
    is_in_list = False
    for line in lines_of(text):
        # A wrapped line that happens to start with "deprecated." goes on with its sentence.
        if paragraph and not line[:1].islower():
            yield from sentences_of(" ".join(paragraph))
            paragraph = []
        if not line:
            is_in_list = False
        elif BULLET.match(line) or _FIELD_ENTRY.match(line):
            is_in_list = True
        elif not is_in_list:
            paragraph.append(line)
            is_in_list = line.endswith(":")
    if paragraph:
        yield from sentences_of(" ".join(paragraph))
