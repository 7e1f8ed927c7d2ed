"""Putting a difference between two results into words."""

from typing import NamedTuple

from driftgate.contract.shape_differences import Difference
from driftgate.contract.shapes import CONTENT, RESOURCE, STRUCTURED, TEXT
from driftgate.text import Sentence, say


class Words(NamedTuple):
    description: Sentence
    before: Sentence
    after: Sentence


def describe(difference: Difference) -> Words:
    thing = _thing(difference)
    present = say("returned {}", thing)
    absent = say("did not return {}", thing)
    if difference.kind == "gained":
        return Words(say("The result gained {}.", thing), absent, present)
    if difference.kind == "emptied":
        return Words(say("The result is now empty."), say("returned data in {}", thing), say("{} is empty", thing))
    if difference.kind == "empty" and difference.steps == (CONTENT,):
        return Words(say("The result's text is now empty."), say("returned text"), say("returned empty text"))
    if difference.kind in ("null", "empty", "missing"):
        state = say("missing from some items" if difference.kind == "missing" else difference.kind)
        description = say("In the result, {} is now {}.", thing, state)
        return Words(description, say("returned data in {}", thing), say("{} is {}", thing, state))
    if difference.kind == "retyped":
        description = say("The type of {} changed from {} to {}.", thing, difference.before, difference.after)
        before, after = (say("returned {} as {}", thing, types) for types in (difference.before, difference.after))
        return Words(description, before, after)
    if difference.steps == (TEXT,):
        return Words(say("The result's text is no longer JSON."), present, say("returned prose"))
    if difference.steps == (RESOURCE,):
        return Words(say("The text of the result's resource is no longer JSON."), present, say("returned prose"))
    return Words(say("The result lost {}.", thing), present, absent)


def _thing(difference: Difference) -> Sentence:
    part, *below = difference.steps
    if part == CONTENT:
        return say("content of the kind {}", difference.before or difference.after)
    if below:
        return say("the field {}", ".".join(below))
    if part == STRUCTURED:
        return say("{}", STRUCTURED)
    return say("JSON text")
