"""Where a contract still names a tool that it no longer has. Agents read those texts, and call the tool."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from driftgate.compare.location import Location
from driftgate.contract.items import object_at
from driftgate.contract.model import SCHEMA_KEYS, Contract, Item
from driftgate.schema.dialects import every_part

_WORD = re.compile(r"[\w-]+")
# What a sentence could hold by chance: "search", "Echo", "sign-in" or "list files". Few words are longer than this.
_EVERYDAY = re.compile(r"[A-Za-z][a-z]{0,14}(?: [A-Za-z][a-z]*|-(?:in|on|out|off|up))*|[A-Z]{1,15}|[\W\d_]*")


class _Text(NamedTuple):
    location: Location
    words: str
    own_names: frozenset[str] = frozenset()  # its tool's fields and choices, which it may name with no tool in mind


def name_pattern(name: str) -> re.Pattern[str] | None:
    """Finds the name as a whole word. `None` for an everyday word, most of whose matches would mean no tool."""
    if _EVERYDAY.fullmatch(name) or (name.isalpha() and not name.isascii()):
        return None
    pattern = rf"(?<![\w-]){re.escape(name)}(?![\w-])"
    for separator in "./":
        if separator in name:  # then `issues.get` is not a whole word of `issues.get.all`
            pattern = rf"(?<!\w[{separator}]){pattern}(?![{separator}]\w)"
    return re.compile(pattern)


def find_mentions(names: list[str], contract: Contract) -> dict[str, tuple[Location, ...]]:
    """For each name that the contract's descriptions or instructions still hold, the places that do."""
    patterns = {name: pattern for name in names if (pattern := name_pattern(name))}
    if not patterns:
        return {}
    texts_by_word = _index(contract)
    mentions = {}
    for name, pattern in patterns.items():
        longest_word = max(_WORD.findall(name), key=len)
        places = set()
        for text in texts_by_word.get(longest_word, []):
            if name not in text.own_names and pattern.search(text.words):
                places.add(text.location)
        mentions[name] = tuple(sorted(places, key=str))
    return mentions


def _index(contract: Contract) -> dict[str, list[_Text]]:
    """So that a thousand removed names need not each be sought in every description."""
    texts_by_word: dict[str, list[_Text]] = {}
    for text in _texts(contract):
        for word in set(_WORD.findall(text.words)):
            texts_by_word.setdefault(word, []).append(text)
    return texts_by_word


def _texts(contract: Contract) -> Iterator[_Text]:
    yield from _text_at(contract.greeting, "instructions", Location("server"))
    for tool in contract.tools or []:
        yield from _tool_texts(tool)
    for prompt in contract.prompts or []:
        yield from _prompt_texts(prompt)
    for resource in contract.resources or []:
        yield from _text_at(resource, "description", Location("resources", resource["uri"]))
    for template in contract.resource_templates or []:
        yield from _text_at(template, "description", Location("resourceTemplates", template["uriTemplate"]))


def _tool_texts(tool: Item) -> list[_Text]:
    texts = list(_text_at(tool, "description", Location("tools", tool["name"])))
    names: set[str] = set()
    for side in SCHEMA_KEYS:
        for steps, schema in every_part(tool.get(side)):
            texts += _text_at(schema, "description", Location("tools", tool["name"], side, steps))
            names.update(_declared_names(schema))
    own_names = frozenset(names)
    return [text._replace(own_names=own_names) for text in texts]


def _declared_names(schema: dict[str, Any]) -> list[str]:
    """Tools that are merged into one often live on under their old names, as its choices or its fields."""
    names = [*object_at(schema, "properties"), schema.get("const")]
    if isinstance(schema.get("enum"), list):
        names += schema["enum"]
    return [name for name in names if isinstance(name, str)]


def _prompt_texts(prompt: Item) -> Iterator[_Text]:
    location = Location("prompts", prompt["name"])
    yield from _text_at(prompt, "description", location)
    if isinstance(prompt.get("arguments"), list):
        for argument in prompt["arguments"]:
            name = str(object_at(argument).get("name"))
            yield from _text_at(argument, "description", location.below("arguments", name))


def _text_at(owner: Any, key: str, location: Location) -> Iterator[_Text]:
    words = object_at(owner).get(key)
    if isinstance(words, str):
        yield _Text(location.below(key), words)
