"""The field that a description is about, marked within it, so that a report can say it once of several fields."""

from driftgate.text import Sentence, visible


class FieldName(str):
    """A field as a sentence names it: `filters.priority` or `labels[]`."""

    noun = ""  # what stands before it as the sentence opens, such as "optional field"


class Verb(str):
    plural = ""


def named_field(label: str, noun: str = "") -> Sentence:
    """The name alone, or with a noun the opening of a sentence: "The optional field x"."""
    name = FieldName(visible(label))
    name.noun = noun
    return Sentence(((f"The {noun} ", False), (name, True)) if noun else ((name, True),))


def _verb(singular: str, plural: str) -> Sentence:
    verb = Verb(singular)
    verb.plural = plural
    return Sentence(((verb, False),))


WAS = _verb("was", "were")
BECAME = _verb("became", "became")
