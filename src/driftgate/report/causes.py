"""Which changes have the same cause, and how to say that cause once for several fields.

A description keeps our words apart from the values in it. Two changes have one cause when their rule and their
descriptions are the same, apart from the name of the field.
"""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from driftgate.compare.changes import SchemaChange
from driftgate.compare.subjects import FieldName, Verb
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


def cause_of(change: SchemaChange) -> Hashable:
    """Equal for the changes that belong in one entry."""
    treatment = (change.rule, change.accepted, change.reason, change.was_deprecated, change.inherited)
    if change.rule in WHOLE_ITEM_VERBS:
        return treatment, change.location.surface, change.call is None
    return treatment, change.location.side, _words_apart_from_the_field(change), change.wording


def once_each(changes: Iterable[SchemaChange]) -> list[SchemaChange]:
    """For counting. Entries of the config that start one server in several ways each find the same change."""
    return list({(one.type, one.rule, one.path, str(one.description), one.accepted): one for one in changes}.values())


def field_of(change: SchemaChange) -> str | None:
    """The field that the change is about, as its description calls it: `filters.priority` or `labels[]`."""
    around = _split_at_the_field(change)
    return None if around is None else around.field


def said_of_fields(change: SchemaChange, fields: list[str], how_many: int) -> Sentence:
    """The change's description with several fields in the place of its one. Many are counted, and not named."""
    around = _split_at_the_field(change)
    assert around is not None, "only such changes share a cause across fields"
    before, field, after = around
    are_many = len(fields) > FEW
    if any(isinstance(text, Verb) for text, _ in after.parts):
        predicate = Sentence(tuple((getattr(text, "plural", text), is_theirs) for text, is_theirs in after.parts))
        if are_many:
            return say(f"{how_many:,} {field.noun}s{{}}", predicate)
        return say(f"The {field.noun}s {{}}{{}}", names(fields, FEW), predicate)

    subject = say(f"{how_many:,} fields") if are_many else names(fields, FEW)
    if field.noun or not before:
        return say("Each of {}{}", subject, after)
    return say("{}{}{}", before, subject, after)


class _AroundTheField(NamedTuple):
    before: Sentence
    field: FieldName
    after: Sentence


def _words_apart_from_the_field(change: SchemaChange) -> Hashable:
    if change.location.side == "calls":
        return str(change.description)  # The steps start with the call's number, which is no part of a cause.
    around = _split_at_the_field(change)
    if around is None:
        return str(change.description), change.location.steps
    # One rename is found with more confidence in some tools than in others.
    after = around.after if change.confidence is None else around.after.replace(f"{change.confidence:.0%}", "")
    return str(around.before), str(after)


def _split_at_the_field(change: SchemaChange) -> _AroundTheField | None:
    parts = change.description.parts if isinstance(change.description, Sentence) else ()
    for position, (text, _) in enumerate(parts):
        if isinstance(text, FieldName) and change.location.innermost_field is not None:
            return _AroundTheField(Sentence(parts[:position]), text, Sentence(parts[position + 1 :]))
    return None
