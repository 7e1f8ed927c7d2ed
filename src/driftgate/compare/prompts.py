"""Comparing two lists of prompts."""

from collections.abc import Iterator
from typing import Any

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.location import Location
from driftgate.compare.wording import note_changes
from driftgate.contract.items import without
from driftgate.contract.model import Item
from driftgate.text import Sentence, say


def compare_prompts(old: list[Item], new: list[Item]) -> Iterator[SchemaChange]:
    before = _named(old)
    after = _named(new)
    for name in before | after:
        location = Location("prompts", name)
        if name not in after:
            yield change("prompt-removed", location, say("The prompt {} was removed.", name))
        elif name not in before:
            yield change("prompt-added", location, say("The prompt {} was added.", name))
        else:
            yield from _prompt_changes(before[name], after[name], location)


def _prompt_changes(old: Item, new: Item, location: Location) -> Iterator[SchemaChange]:
    prompt = say("the prompt {}", location.item)
    yield from note_changes(without(old, "arguments"), without(new, "arguments"), location, prompt)

    before = _named(old.get("arguments"))
    after = _named(new.get("arguments"))
    for name in before | after:
        place = location.below("arguments", name)
        argument = say("argument {} of {}", name, prompt)
        if name not in after:
            yield change("prompt-argument-removed", place, say("The {} was removed.", argument))
        elif name in before:
            yield from _argument_changes(before[name], after[name], place, argument)
        elif after[name].get("required"):
            yield change("prompt-argument-required", place, say("The required {} was added.", argument))
        else:
            yield change("prompt-argument-added", place, say("The optional {} was added.", argument))


def _argument_changes(old: Item, new: Item, location: Location, argument: Sentence) -> Iterator[SchemaChange]:
    if new.get("required") and not old.get("required"):
        yield change("prompt-argument-required", location, say("The {} became required.", argument))
    if old.get("required") and not new.get("required"):
        yield change("prompt-argument-optional", location, say("The {} became optional.", argument))
    yield from note_changes(without(old, "required"), without(new, "required"), location, say("the {}", argument))


def _named(items: Any) -> dict[str, Item]:
    """The objects of a list by name. A prompt's `arguments` may be as malformed as the server made them."""
    if not isinstance(items, list):
        return {}
    return {str(item.get("name")): item for item in items if isinstance(item, dict)}
