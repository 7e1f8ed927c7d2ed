"""Comparing two lists of prompts."""

from collections.abc import Iterator

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.wording import note_changes
from driftgate.contract.items import without
from driftgate.contract.model import Item
from driftgate.text import say


def compare_prompts(old: list[Item], new: list[Item]) -> Iterator[SchemaChange]:
    before, after = _named(old), _named(new)
    for name in before | after:
        path = f"prompts.{name}"
        if name not in after:
            yield change("prompt-removed", path, say("The prompt {} was removed.", name))
        elif name not in before:
            yield change("prompt-added", path, say("The prompt {} was added.", name))
        else:
            notes = [without(side[name], "arguments") for side in (before, after)]
            yield from note_changes(notes[0], notes[1], path, say("the prompt {}", name))
            yield from _argument_changes(
                name, _named(before[name].get("arguments")), _named(after[name].get("arguments"))
            )


def _argument_changes(prompt: str, old: dict[str, Item], new: dict[str, Item]) -> Iterator[SchemaChange]:
    for name in old | new:
        path = f"prompts.{prompt}.arguments.{name}"
        subject = say("argument {} of the prompt {}", name, prompt)
        was, now = (bool(side.get(name, {}).get("required")) for side in (old, new))
        if name not in new:
            yield change("prompt-argument-removed", path, say("The {} was removed.", subject))
        elif now and not was:
            words = "The {} became required." if name in old else "The required {} was added."
            yield change("prompt-argument-required", path, say(words, subject))
        elif name not in old:
            yield change("prompt-argument-added", path, say("The optional {} was added.", subject))
        elif was and not now:
            yield change("prompt-argument-optional", path, say("The {} became optional.", subject))
        if name in old and name in new:
            notes = [without(side[name], "required") for side in (old, new)]
            yield from note_changes(notes[0], notes[1], path, say("the {}", subject))


def _named(items: object) -> dict[str, Item]:
    return {str(item.get("name")): item for item in items if isinstance(item, dict)} if isinstance(items, list) else {}
