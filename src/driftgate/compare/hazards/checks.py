"""The checks that client limits name. Each looks at the raw spelling, as a client does."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from driftgate.compare.as_written import Steps, used_parts
from driftgate.compare.location import Location
from driftgate.contract.items import object_at
from driftgate.contract.model import Tool
from driftgate.schema import engine
from driftgate.schema.dialects import DEFINITIONS, Part, every_part
from driftgate.text import Sentence, literal, say

_LONGEST_FIELD_NAME = 64
_META_SCHEMAS = {
    "2020-12": "https://json-schema.org/draft/2020-12/schema",
    "draft-07": "http://json-schema.org/draft-07/schema#",
}


class CheckedTool:
    def __init__(self, tool: Tool, server_name: str) -> None:
        self.name: str = tool["name"]
        self.server_name = server_name
        self.input = object_at(tool, "inputSchema")
        self.location = Location("tools", self.name)

    @cached_property
    def parts(self) -> list[Part]:
        """The schemas that make up the input."""
        return every_part(self.input)

    @cached_property
    def used_steps(self) -> set[Steps]:
        return {part.steps for part in used_parts(self.input)}

    def is_unused(self, location: Location) -> bool:
        """Whether the place is in a definition that nothing refers to."""
        is_in_definition = any(step in DEFINITIONS for step in location.steps[:-1])
        return is_in_definition and location.steps not in self.used_steps

    def in_input(self, *steps: str) -> Location:
        return Location("tools", self.name, "inputSchema", steps)


class Sighting(NamedTuple):
    location: Location
    description: Sentence


Find = Callable[[CheckedTool, Any], Iterator[Sighting]]  # its second argument is a limit's value


class Check(NamedTuple):
    find: Find
    fix: str


CHECKS: dict[str, Check] = {}


def _check(name: str, fix: str) -> Callable[[Find], None]:
    def register(find: Find) -> None:
        CHECKS[name] = Check(find, fix)

    return register


@_check("name-characters", "Start with a letter, and use only letters, digits, underscores and hyphens.")
def _name_characters(tool: CheckedTool, allowed: str) -> Iterator[Sighting]:
    if not re.fullmatch(allowed, tool.name):
        yield Sighting(tool.location, say("The name has a character that is not allowed there."))


@_check("name-length", "Shorten the name. Clients also put the server's name in front of it.")
def _name_length(tool: CheckedTool, limit: int) -> Iterator[Sighting]:
    if len(tool.name) > limit:
        yield Sighting(tool.location, say(f"The name is longer than {limit} characters."))


@_check("qualified-name-length", "Shorten the name.")
def _qualified_name_length(tool: CheckedTool, limit: int) -> Iterator[Sighting]:
    if len(f"{tool.server_name}:{tool.name}") > limit:
        description = say(f"With the server's name in front, the name is longer than about {limit} characters.")
        yield Sighting(tool.location, description)


@_check("root-keyword", "Move it under a property, or check the combination in the server.")
def _root_keyword(tool: CheckedTool, refused: tuple[str, ...]) -> Iterator[Sighting]:
    for keyword in refused:
        if keyword in tool.input:
            yield Sighting(tool.in_input(keyword), say("The input has {} at its root.", keyword))


@_check("root-without-properties", "Add an empty properties object.")
def _root_without_properties(tool: CheckedTool, _: None) -> Iterator[Sighting]:
    if tool.input.get("type") == "object" and "properties" not in tool.input:
        yield Sighting(tool.in_input(), say("The input has no {}.", "properties"))


@_check("field-name", "Use at most 64 letters, digits and underscores.")
def _field_name(tool: CheckedTool, allowed: str) -> Iterator[Sighting]:
    for name in object_at(tool.input, "properties"):
        if not re.fullmatch(allowed, name):
            description = say("The field name {} has a character that is not allowed there.", name)
            if re.fullmatch(allowed, name[:_LONGEST_FIELD_NAME]):
                description = say(f"The field name {{}} is longer than {_LONGEST_FIELD_NAME} characters.", name)
            yield Sighting(tool.in_input("properties", name), description)


@_check("meta-schema", "Spell it in a way that both draft-07 and 2020-12 allow.")
def _meta_schema(tool: CheckedTool, dialect: str) -> Iterator[Sighting]:
    meta_schema = _META_SCHEMAS[dialect]
    if engine.fits_meta_schema(tool.input, meta_schema):
        return
    if not engine.fits_meta_schema(_without_unused_definitions(tool), meta_schema):
        description = say("The input does not fit the meta-schema that the client checks it against.")
        yield Sighting(tool.in_input(), description)


def _without_unused_definitions(tool: CheckedTool) -> dict[str, Any]:
    used = {steps[:2] for steps in tool.used_steps}
    schema = tool.input
    for keyword in DEFINITIONS:
        if definitions := object_at(schema, keyword):
            kept = {name: definition for name, definition in definitions.items() if (keyword, name) in used}
            schema = schema | {keyword: kept}
    return schema


@_check("array-without-items", "Add items, even if it is an empty schema.")
def _array_without_items(tool: CheckedTool, _: None) -> Iterator[Sighting]:
    for steps, schema in tool.parts:
        if schema.get("type") == "array" and "items" not in schema:
            yield Sighting(tool.in_input(*steps), say("An array has no {}.", "items"))


@_check("untyped-enum", "Give it the type string, and string values.")
def _untyped_enum(tool: CheckedTool, _: None) -> Iterator[Sighting]:
    for steps, schema in tool.parts:
        if "enum" not in schema:
            continue
        if "type" not in schema:
            yield Sighting(tool.in_input(*steps), say("An enum has no {}.", "type"))
        elif schema["type"] in ("integer", "number", "boolean"):
            yield Sighting(tool.in_input(*steps), say("An enum is not of strings."))


@_check("empty-enum-value", "Drop the empty string, and make the field optional.")
def _empty_enum_value(tool: CheckedTool, _: None) -> Iterator[Sighting]:
    for steps, schema in tool.parts:
        if isinstance(schema.get("enum"), list) and "" in schema["enum"]:
            yield Sighting(tool.in_input(*steps), say("An enum has the empty string as a value."))


@_check("string-format", "Name the format in the description, and check it in the server.")
def _string_format(tool: CheckedTool, allowed: tuple[str, ...]) -> Iterator[Sighting]:
    for steps, schema in tool.parts:
        if schema.get("type") == "string" and "format" in schema and schema["format"] not in allowed:
            yield Sighting(tool.in_input(*steps), say("A string has the format {}.", literal(schema["format"])))


@_check("not-strict", "Require every field, make optional ones nullable, and set additionalProperties to false.")
def _not_strict(tool: CheckedTool, _: None) -> Iterator[Sighting]:
    for steps, schema in tool.parts:
        if schema.get("type") != "object":
            continue
        if _has_optional_fields(schema) or schema.get("additionalProperties") is not False:
            yield Sighting(tool.in_input(*steps), say("An object is open or has optional fields."))


def _has_optional_fields(schema: dict[str, Any]) -> bool:
    required = schema.get("required")
    if not isinstance(required, list):
        required = []
    return len(object_at(schema, "properties")) > len(required)
