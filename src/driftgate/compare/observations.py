"""Remarks that judge nothing: keywords that vanished, and how much the tool list grew."""

import json
from collections.abc import Iterator
from typing import Any

from driftgate.compare.changes import SchemaChange
from driftgate.contract.model import SCHEMA_KEYS, Tool
from driftgate.schema.dialects import every_part
from driftgate.text import Sentence, listing, say

_CLOSED = "additionalProperties: false"
_OFTEN_STRIPPED = ("$schema", "$defs", "$anchor", "allOf", "anyOf", "if", "then", "else", _CLOSED)
# A generator may inline or respell these. That is only suspect if the meaning changed too.
_OFTEN_RESPELLED = {"$defs", "allOf", "anyOf"}
_SYNONYMS = {"definitions": "$defs", "oneOf": "anyOf"}
_CHARACTERS_PER_TOKEN = 4
_compact_json = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False).encode


def estimate_tokens(tools: list[Tool]) -> int:
    """Of the parts that a model is shown."""
    characters = 0
    for tool in tools:
        shown = {key: tool.get(key) for key in ("name", "description", "inputSchema")}
        characters += len(_compact_json(shown))
    return characters // _CHARACTERS_PER_TOKEN


def stripped_keyword_notes(old: list[Tool], new: list[Tool], changes: list[SchemaChange]) -> Iterator[Sentence]:
    """One note for each set of keywords that tools lost. Whatever strips a keyword does so in every tool."""
    before = {tool["name"]: tool for tool in old}
    after = {tool["name"]: tool for tool in new}
    changed = {change.tool_name for change in changes}
    changed_in_meaning = {change.tool_name for change in changes if change.type != "patch"}

    losses = {
        name: _lost_keywords(before[name], after[name]) for name in sorted(before.keys() & after.keys() & changed)
    }
    if not any(losses.values()):
        return
    surviving = _keywords_of(new)

    tools_by_loss: dict[tuple[str, ...], list[str]] = {}
    for name, lost in losses.items():
        lost -= surviving
        if name not in changed_in_meaning:
            lost -= _OFTEN_RESPELLED
        if lost:
            keywords = tuple(keyword for keyword in _OFTEN_STRIPPED if keyword in lost)
            tools_by_loss.setdefault(keywords, []).append(name)

    for keywords, names in tools_by_loss.items():
        pronoun = "them"
        if len(keywords) == 1:
            pronoun = "it"
        words = f"{{}} vanished from {{}}. If no edit explains that, an SDK or a proxy probably stripped {pronoun}."
        yield say(words, listing(list(keywords), len(keywords)), listing(names, 3))


def _lost_keywords(old: Tool, new: Tool) -> set[str]:
    lost: set[str] = set()
    for side in SCHEMA_KEYS:
        if new.get(side) is not None:
            lost |= _keywords(old.get(side)) - _keywords(new[side])
    return lost


def _keywords_of(tools: list[Tool]) -> set[str]:
    found: set[str] = set()
    for tool in tools:
        for side in SCHEMA_KEYS:
            found |= _keywords(tool.get(side))
    return found


def _keywords(schema: Any) -> set[str]:
    found: set[str] = set()
    for part in every_part(schema):
        found.update(part.schema)
        if part.schema.get("additionalProperties") is False:
            found.add(_CLOSED)
    return {_SYNONYMS.get(keyword, keyword) for keyword in found}.intersection(_OFTEN_STRIPPED)
