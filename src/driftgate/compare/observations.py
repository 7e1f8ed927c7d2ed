"""Remarks that judge nothing: keywords that vanished, and how much the tool list grew."""

import json
from collections.abc import Iterator
from typing import Any

from driftgate.compare.changes import SchemaChange
from driftgate.contract.model import SCHEMA_KEYS, Tool
from driftgate.schema.dialects import every_subschema
from driftgate.text import Sentence, listing, say

_CLOSED = "additionalProperties: false"
_OFTEN_STRIPPED = ("$schema", "$defs", "$anchor", "allOf", "anyOf", "if", "then", "else", _CLOSED)
# A generator may inline or respell these. That is only suspect if the meaning changed too.
_OFTEN_RESPELLED = {"$defs", "allOf", "anyOf"}
_CHARACTERS_PER_TOKEN = 4
_compact_json = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False).encode


def estimate_tokens(tools: list[Tool]) -> int:
    shown = ({key: tool.get(key) for key in ("name", "description", "inputSchema")} for tool in tools)
    return sum(len(_compact_json(tool)) for tool in shown) // _CHARACTERS_PER_TOKEN


def stripped_keyword_notes(old: list[Tool], new: list[Tool], changes: list[SchemaChange]) -> Iterator[Sentence]:
    before, after = ({tool["name"]: tool for tool in side} for side in (old, new))
    altered = {change.tool_name for change in changes if change.type != "patch"}
    losers: dict[tuple[str, ...], list[str]] = {}
    for name in sorted({change.tool_name or "" for change in changes} & before.keys() & after.keys()):
        lost: set[str] = set()
        for keyword in SCHEMA_KEYS:
            if after[name].get(keyword) is not None:
                lost |= _keywords(before[name].get(keyword)) - _keywords(after[name][keyword])
        if name not in altered:
            lost -= _OFTEN_RESPELLED
        if lost:
            losers.setdefault(tuple(keyword for keyword in _OFTEN_STRIPPED if keyword in lost), []).append(name)
    for keywords, names in losers.items():
        yield say(
            "{} vanished from {}. If no edit explains that, an SDK or a proxy probably stripped "
            + ("it." if len(keywords) == 1 else "them."),
            listing(list(keywords), len(keywords)),
            listing(names, 3),
        )


def _keywords(schema: Any) -> set[str]:
    found: set[str] = set()
    for _, subschema in every_subschema(schema):
        found.update(subschema, [_CLOSED] * (subschema.get("additionalProperties") is False))
        found.update(["$defs"] * ("definitions" in subschema), ["anyOf"] * ("oneOf" in subschema))
    return found.intersection(_OFTEN_STRIPPED)
