"""Calls to propose: read-only tools, with arguments that fit their schemas."""

import json
import re
from typing import Any

from driftgate.contract.calls import ListedCall
from driftgate.contract.items import object_at
from driftgate.contract.model import Contract, Item
from driftgate.schema import engine

MAX_SUGGESTIONS = 10

_MAX_CHARACTERS = 300
_MAX_VALUES = 100
_READING_VERB = re.compile(r"(get|list|search|find|read|describe|show|count)([_-]|[A-Z]|$)")
_WRITING_VERB = re.compile(r"create|delete|remove|update|write|replace|send|clear|reset", re.IGNORECASE)
# As in "a city, e.g. 'Paris'" and "local branches ('local')".
_EXAMPLE_IN_PROSE = re.compile(r"""(?:e\.g\.|example|such as|\()[,: ]*['"`]([^'"`]+)['"`]""")
_BY_FORMAT = {
    "date": "2025-01-15",
    "date-time": "2025-01-15T12:00:00Z",
    "time": "12:00:00Z",
    "duration": "PT1H",
    "email": "user@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "uri": "https://example.com",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
# By the last word of a field's name.
_BY_NAME = {
    "timezone|tz": "UTC",
    "url|uri|link": "https://example.com",
    "e?mail": "user@example.com",
    "date": "2025-01-15",
    "time": "12:00",
    "file|filename": "README.md",
    "path|dir|directory|folder": ".",
    "revision|ref|commit|branch": "HEAD",
    "id": "1",
}


def suggest_calls(contract: Contract) -> list[ListedCall]:
    calls = []
    for tool in contract.tools or ():
        if _is_read_only(tool) and (call := _call_for(tool)):
            calls.append(call)
    # A call with few arguments is likeliest to work as it stands.
    calls.sort(key=lambda call: (len(call.arguments), call.tool))
    return calls[:MAX_SUGGESTIONS]


def _is_read_only(tool: Item) -> bool:
    hints = object_at(tool, "annotations")
    if "readOnlyHint" in hints:
        return hints["readOnlyHint"] is True
    if hints.get("destructiveHint") is True:
        return False
    # Many servers give no hints at all.
    return bool(_READING_VERB.match(tool["name"])) and not _WRITING_VERB.search(tool["name"])


def _call_for(tool: Item) -> ListedCall | None:
    schema = object_at(tool, "inputSchema")
    arguments = _Sampler(schema, is_about_files="file" in tool["name"].lower()).value(schema, "")
    if not isinstance(arguments, dict):
        return None

    text = json.dumps([tool["name"], arguments])
    # The config would expand `${NAME}`, and so hand the user's variables to the server.
    if len(text) > _MAX_CHARACTERS or "${" in text or not tool["name"]:
        return None
    fits = engine.validator(schema, formats=True)
    try:
        if fits is None or not fits(arguments):
            return None
    except ValueError:  # a lone surrogate
        return None
    return ListedCall(tool["name"], arguments)


class _Sampler:
    """Makes up a plausible value for a schema. The caller checks that it fits."""

    def __init__(self, root: Item, is_about_files: bool) -> None:
        self._root = root
        self._is_about_files = is_about_files
        self._values_left = _MAX_VALUES  # ends a schema that refers to itself

    def value(self, schema: Any, name: str) -> Any:
        self._values_left -= 1
        schema = object_at(schema)
        if self._values_left < 0:
            return None
        if "const" in schema:
            return schema["const"]
        if schema.get("default") is not None:
            return schema["default"]
        for keyword in ("examples", "enum"):
            if choices := _list_at(schema, keyword):
                return choices[0]

        if isinstance(schema.get("$ref"), str):
            return self.value(object_at(self._root, *schema["$ref"].split("/")[1:]), name)
        for keyword in ("anyOf", "oneOf", "allOf"):
            variants = [variant for variant in _list_at(schema, keyword) if variant != {"type": "null"}]
            if variants and "properties" not in schema:
                return self.value(variants[0], name)
        return self._of_its_type(schema, name)

    def _of_its_type(self, schema: Item, name: str) -> Any:
        types = _list_at(schema, "type") or [schema.get("type")]
        if "object" in types or "properties" in schema:
            fields = [field for field in _list_at(schema, "required") if isinstance(field, str)]
            return {field: self.value(object_at(schema, "properties", field), field) for field in fields}
        if "array" in types:
            count = min(max(int(_number_at(schema, "minItems", 1)), 1), _MAX_VALUES)
            return [self.value(schema.get("items"), name.removesuffix("s")) for _ in range(count)]
        if "integer" in types or "number" in types:
            return _number(schema)
        if "boolean" in types:
            return False
        if self._is_about_files and name == "path":
            return _text(schema, "file")
        return _text(schema, name)


def _number(schema: Item) -> float:
    number = _number_at(schema, "multipleOf", 1)
    number = max(number, _number_at(schema, "minimum", number))
    if number <= _number_at(schema, "exclusiveMinimum", number - 1):
        number = _number_at(schema, "exclusiveMinimum", number) + 1
    return min(number, _number_at(schema, "maximum", number))


def _text(schema: Item, name: str) -> str:
    if str(schema.get("format")) in _BY_FORMAT:
        return _BY_FORMAT[schema["format"]]

    last_word = re.split(r"[_-]|(?<=[a-z])(?=[A-Z])", name)[-1].lower()
    text = "example"
    for pattern, sample in _BY_NAME.items():
        if re.fullmatch(pattern, last_word):
            text = sample
    if example := _EXAMPLE_IN_PROSE.search(str(schema.get("description"))[:_MAX_CHARACTERS]):
        text = example[1]
    shortest = int(min(_number_at(schema, "minLength", 0), _MAX_CHARACTERS))
    longest = int(min(_number_at(schema, "maxLength", _MAX_CHARACTERS), _MAX_CHARACTERS))
    return text.ljust(shortest, "x")[:longest]


def _list_at(schema: Item, keyword: str) -> list[Any]:
    value = schema.get(keyword)
    if isinstance(value, list):
        return value
    return []


def _number_at(schema: Item, keyword: str, default: float) -> float:
    value = schema.get(keyword)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    return default
