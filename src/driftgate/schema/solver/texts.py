"""Building a string from plain constraints."""

import json

from driftgate.schema.formats import JSON_TEXT
from driftgate.schema.node import Node
from driftgate.schema.solver.answers import NO_VALUE, UNKNOWN, Answer, Found, Search, gather
from driftgate.schema.strings import StringQuery


def build_string(search: Search, parts: list[Node]) -> Answer:
    query = StringQuery(
        min_length=max(gather(parts, "minLength"), default=0),
        max_length=min(gather(parts, "maxLength"), default=None),
        patterns=_distinct(parts, "pattern"),
        not_patterns=_distinct(parts, "notPattern"),
        formats=_distinct(parts, "format"),
        not_formats=_distinct(parts, "notFormat"),
        excluded=frozenset().union(*gather(parts, "notEnum")),
    )
    if contents := gather(parts, "contentSchema"):
        return _build_json_text(search, query, contents)
    answer = search.find_string(query)
    if answer.value is not None:
        return Found(answer.value)
    if answer.exhausted:
        return NO_VALUE
    return UNKNOWN


def _build_json_text(search: Search, query: StringQuery, contents: list[Node]) -> Answer:
    """Build the content first, and then see whether its text meets the query."""
    if JSON_TEXT in query.not_formats:
        return NO_VALUE
    content = search.solve(contents)
    if not isinstance(content, Found):
        return content
    text = json.dumps(content.value)
    answer = search.find_string(query, hints=(text,))
    if answer.value == text:
        return Found(text)
    if answer.exhausted:
        return NO_VALUE
    return UNKNOWN


def _distinct(parts: list[Node], keyword: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(gather(parts, keyword)))
