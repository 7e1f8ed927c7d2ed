"""Which changes have the same cause, and how to say that cause once for several fields.

A description keeps our words apart from the values in it. Two changes have one cause when their rule and their
descriptions are the same, apart from the name of the field.
"""

import re
from collections.abc import Hashable

from driftgate.compare.changes import SchemaChange
from driftgate.report.words import FEW, names
from driftgate.text import Sentence, say

# A whole tool, prompt or resource came or went.
WHOLE_ITEM_VERBS = {
    "tool-added": "added",
    "tool-removed": "removed",
    "prompt-added": "added",
    "prompt-removed": "removed",
    "resource-added": "added",
    "resource-removed": "removed",
}
_THE_FIELD = re.compile(r"The (optional |required )?field ")
_CONFIDENCE = re.compile(r"\d+% confidence")


def cause_of(change: SchemaChange) -> Hashable:
    """Equal for the changes that belong in one entry."""
    treatment = (change.rule, change.accepted, change.reason, change.was_deprecated, change.inherited)
    if change.rule in WHOLE_ITEM_VERBS:
        return treatment, change.location.surface, change.call is None
    return treatment, change.location.side, _words_apart_from_the_field(change), change.wording


def field_of(change: SchemaChange) -> str | None:
    """The field that the change is about, as its description calls it: `filters.priority` or `labels[]`."""
    around = _split_at_the_field(change)
    if around is None:
        return None
    return around.field


def said_of_fields(change: SchemaChange, fields: list[str], how_many: int) -> Sentence:
    """The change's description with several fields in the place of its one. Many are counted, and not named."""
    around = _split_at_the_field(change)
    assert around is not None and around.is_mergeable, "only such changes share a cause across fields"
    before, after = around.before, around.after
    subject = names(fields, FEW)
    if len(fields) > FEW:
        subject = say(f"{how_many:,} fields")
    if not before:
        return say("Each of {}{}", subject, after)
    if before.endswith(" of "):
        return say("{}{}{}", before, subject, after)

    # "The optional field x was added" becomes "The optional fields x and y were", or "7 optional fields were".
    adjectives = before.removeprefix("The ").removesuffix("field ")
    predicate = _reworded(after, r"^ was ", " were ")
    if len(fields) > FEW:
        return say(f"{how_many:,} {adjectives}fields{{}}", predicate)
    return say(f"The {adjectives}fields {{}}{{}}", subject, predicate)


class _AroundTheField:
    """A description in three pieces: the field's name, and what stands before and after it."""

    def __init__(self, description: Sentence, position: int) -> None:
        self.before = Sentence(description.parts[:position])
        self.field = description.parts[position][0]
        self.after = Sentence(description.parts[position + 1 :])

    @property
    def is_mergeable(self) -> bool:
        """Whether we know how to put the sentence in the plural."""
        if not self.before or self.before.endswith(" of "):
            return True
        return bool(_THE_FIELD.fullmatch(self.before)) and self.after.startswith((" was ", " became "))


def _words_apart_from_the_field(change: SchemaChange) -> Hashable:
    if change.location.side == "calls":
        return str(change.description)  # The steps start with the call's number, which is no part of a cause.
    around = _split_at_the_field(change)
    if around is None or not around.is_mergeable:
        return str(change.description), change.location.steps
    # One rename is found with more confidence in some tools than in others.
    return str(around.before), _CONFIDENCE.sub("", around.after)


def _split_at_the_field(change: SchemaChange) -> _AroundTheField | None:
    name = change.location.innermost_field
    if name is None or change.location.side == "calls" or not isinstance(change.description, Sentence):
        return None
    for position, (text, is_untrusted) in enumerate(change.description.parts):
        if is_untrusted and _is_label_of(name, text):
            return _AroundTheField(change.description, position)
    return None


def _is_label_of(name: str, text: str) -> bool:
    """A label may have the field's parents before the name, and an item or a member after it."""
    return any(f".{name}{ending}" in f".{text}\n" for ending in ("\n", "[", "."))


def _reworded(sentence: Sentence, pattern: str, words: str) -> Sentence:
    parts = []
    for text, is_untrusted in sentence.parts:
        if not is_untrusted:
            text = re.sub(pattern, words, text)
        parts.append((text, is_untrusted))
    return Sentence(tuple(parts))
