"""The checks that client limits name. Each looks at the raw spelling, as a client does."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from driftgate.contract.items import object_at
from driftgate.contract.model import SCHEMA_KEYS, Tool
from driftgate.schema import engine
from driftgate.schema.dialects import LATEST, dialect_of, every_subschema
from driftgate.schema.references import References
from driftgate.text import Sentence, literal, say

_META_SCHEMAS = {
    "2020-12": "https://json-schema.org/draft/2020-12/schema",
    "draft-07": "http://json-schema.org/draft-07/schema#",
}
_HTTP_TOKEN = re.compile(r"[!#$%&'*+\-.^_`|~0-9A-Za-z]+")


class Subject:
    def __init__(self, tool: Tool, server: str) -> None:
        self.tool = tool
        self.server = server
        self.name: str = tool["name"]

    def schema(self, keyword: str = "inputSchema") -> dict[str, Any]:
        return object_at(self.tool, keyword)

    def fields(self, keyword: str = "inputSchema") -> dict[str, Any]:
        return object_at(self.tool, keyword, "properties")

    @cached_property
    def inputs(self) -> list[tuple[str, dict[str, Any]]]:
        return list(every_subschema(self.schema(), "inputSchema"))


Sightings = Iterator[tuple[str, Sentence]]  # a path within the tool, and what is wrong there


class Check(NamedTuple):
    find: Callable[[Subject, Any], Sightings]
    fix: str


CHECKS: dict[str, Check] = {}


def _check(name: str, fix: str) -> Callable[[Callable[[Subject, Any], Sightings]], None]:
    def register(find: Callable[[Subject, Any], Sightings]) -> None:
        CHECKS[name] = Check(find, fix)

    return register


@_check("name-characters", "Start with a letter, and use only letters, digits, underscores and hyphens.")
def _name_characters(subject: Subject, allowed: str) -> Sightings:
    if not re.fullmatch(allowed, subject.name):
        yield "", say("The name has a character that is not allowed there.")


@_check("name-length", "Shorten the name. Clients also put the server's name in front of it.")
def _name_length(subject: Subject, limit: int) -> Sightings:
    if len(subject.name) > limit:
        yield "", say(f"The name is {len(subject.name)} characters long.")


@_check("qualified-name-length", "Shorten the name.")
def _qualified_name_length(subject: Subject, limit: int) -> Sightings:
    if len(subject.server) + 1 + len(subject.name) > limit:
        yield "", say(f"With the server's name in front, the name is longer than about {limit} characters.")


@_check("root-keyword", "Move it under a property, or check the combination in the server.")
def _root_keyword(subject: Subject, refused: tuple[str, ...]) -> Sightings:
    for keyword in refused:
        if keyword in subject.schema():
            yield f"inputSchema.{keyword}", say("The input has {} at its root.", keyword)


@_check("root-without-properties", "Add an empty properties object.")
def _root_without_properties(subject: Subject, _: None) -> Sightings:
    if subject.schema().get("type") == "object" and "properties" not in subject.schema():
        yield "inputSchema", say("The input has no {}.", "properties")


@_check("root-not-object", "Give the root the type object, and wrap any other value in a field.")
def _root_not_object(subject: Subject, keywords: tuple[str, ...]) -> Sightings:
    for keyword in keywords:
        is_expected = keyword == "inputSchema" or subject.tool.get(keyword) is not None
        if is_expected and subject.schema(keyword).get("type") != "object":
            yield keyword, say("The root of {} is not an object.", keyword)


@_check("field-name", "Use at most 64 letters, digits and underscores.")
def _field_name(subject: Subject, allowed: str) -> Sightings:
    for name in subject.fields():
        if not re.fullmatch(allowed, name):
            yield f"inputSchema.properties.{name}", say("The field name {} is too long or has an odd character.", name)


@_check("meta-schema", "Spell it in a way that both draft-07 and 2020-12 allow.")
def _meta_schema(subject: Subject, dialect: str) -> Sightings:
    if not engine.fits_meta_schema(subject.schema(), _META_SCHEMAS[dialect]):
        yield "inputSchema", say("The input does not fit the meta-schema that the client checks it against.")


@_check("array-without-items", "Add items, even if it is an empty schema.")
def _array_without_items(subject: Subject, _: None) -> Sightings:
    for path, schema in subject.inputs:
        if schema.get("type") == "array" and "items" not in schema:
            yield path, say("An array has no {}.", "items")


@_check("untyped-enum", "Give it the type string, and string values.")
def _untyped_enum(subject: Subject, _: None) -> Sightings:
    for path, schema in subject.inputs:
        if "enum" in schema and "type" not in schema:
            yield path, say("An enum has no {}.", "type")
        elif "enum" in schema and schema["type"] in ("integer", "number", "boolean"):
            yield path, say("An enum is not of strings.")


@_check("empty-enum-value", "Drop the empty string, and make the field optional.")
def _empty_enum_value(subject: Subject, _: None) -> Sightings:
    for path, schema in subject.inputs:
        if isinstance(schema.get("enum"), list) and "" in schema["enum"]:
            yield path, say("An enum has the empty string as a value.")


@_check("string-format", "Name the format in the description, and check it in the server.")
def _string_format(subject: Subject, allowed: tuple[str, ...]) -> Sightings:
    for path, schema in subject.inputs:
        if schema.get("type") == "string" and schema.get("format", allowed[0]) not in allowed:
            yield path, say("A string has the format {}.", literal(schema["format"]))


@_check("boolean-property", "Write an empty schema in place of true, and leave out a field that is false.")
def _boolean_property(subject: Subject, _: None) -> Sightings:
    for keyword in SCHEMA_KEYS:
        for name, schema in subject.fields(keyword).items():
            if isinstance(schema, bool):
                yield f"{keyword}.properties.{name}", say("The schema of {} is a boolean.", name)


@_check("broken-output-reference", "Inline the definition. Output schemas are compiled while tools are listed.")
def _broken_output_reference(subject: Subject, _: None) -> Sightings:
    output = subject.schema("outputSchema")
    uses = [(path, s["$ref"]) for path, s in every_subschema(output, "outputSchema") if isinstance(s.get("$ref"), str)]
    references = References(output) if uses else None
    for path, reference in uses:
        if references and not references.resolves(reference):
            yield path, say("The reference {} does not resolve within the schema.", literal(reference))


@_check(
    "header-annotation", "Use a unique HTTP token, on a string, integer or boolean field outside any union or $ref."
)
def _header_annotation(subject: Subject, _: None) -> Sightings:
    headers = [(path, schema) for path, schema in subject.inputs if "x-mcp-header" in schema]
    names = [str(schema["x-mcp-header"]).lower() for _, schema in headers]
    plain = {id(schema) for schema in _through_properties(subject.schema())} if headers else set()
    for (path, schema), name in zip(headers, names, strict=True):
        is_token = isinstance(schema["x-mcp-header"], str) and _HTTP_TOKEN.fullmatch(name) and names.count(name) == 1
        is_plain = schema.get("type") in ("string", "integer", "boolean") and id(schema) in plain
        if not is_token or not is_plain:
            yield path, say("An {} is invalid, so the tool is dropped.", "x-mcp-header")


def _through_properties(schema: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for field in object_at(schema, "properties").values():
        if isinstance(field, dict):
            yield field
            yield from _through_properties(field)


@_check("not-strict", "Require every field, make optional ones nullable, and set additionalProperties to false.")
def _not_strict(subject: Subject, _: None) -> Sightings:
    for path, schema in subject.inputs:
        if schema.get("type") == "object":
            fields, required = schema.get("properties"), schema.get("required")
            has_optional = isinstance(fields, dict) and len(fields) > len(
                required if isinstance(required, list) else ()
            )
            if has_optional or schema.get("additionalProperties") is not False:
                yield path, say("An object is open or has optional fields.")


@_check("older-dialect", "Emit JSON Schema 2020-12, or leave $schema out.")
def _older_dialect(subject: Subject, _: None) -> Sightings:
    for keyword in SCHEMA_KEYS:
        if dialect_of(subject.schema(keyword)) != LATEST:
            yield keyword, say("{} declares a dialect other than 2020-12.", keyword)
