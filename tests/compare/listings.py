"""Listings of one item each, and the official clients that refuse them in a handshake revision.

`make reality` lists each of them with the clients themselves.
"""

from typing import NamedTuple

TS_1, TS_2, PY_1, PY_2 = "TypeScript 1", "TypeScript 2", "Python 1", "Python 2"
NOBODY = ()
TYPESCRIPT = (TS_1, TS_2)
ALL_BUT_PY_1 = (TS_1, TS_2, PY_2)
EVERYONE = (TS_1, TS_2, PY_1, PY_2)

OBJECT = {"type": "object"}
STRING = {"type": "string"}
BAD = {"type": "str"}
DRAFT_07 = "http://json-schema.org/draft-07/schema#"


class Listing(NamedTuple):
    key: str  # of the list in a result
    item: dict
    refused_by: tuple


def tool(refused_by, **members):
    return Listing("tools", {"name": "export", "inputSchema": OBJECT, **members}, refused_by)


def output(refused_by, field, **root):
    return tool(refused_by, outputSchema={**OBJECT, "properties": {"a": field}, **root})


def icon(refused_by, **members):
    return tool(refused_by, icons=[{"src": "icon.png", **members}])


def prompt(refused_by, **members):
    return Listing("prompts", {"name": "triage", **members}, refused_by)


def resource(refused_by, **members):
    return Listing("resources", {"uri": "notes://guide", "name": "guide", **members}, refused_by)


def template(refused_by, **members):
    return Listing("resourceTemplates", {"uriTemplate": "notes://{id}", "name": "note", **members}, refused_by)


# fmt: off
REFUSED_PATTERNS = [
    "(?i)a", "(?i:a)", "(?P<n>a)", r"\Aa\Z", "a++", "[[:alpha:]]", r"\p{Han}", r"[\w-.]", "a{", r"\_", r"\:", r"a\-b",
    "(a", "*.json", r"\b+", "(?<n>a)|(?<n>b)", r"\2(a)", "[z-a]",
]
SOUND_PATTERNS = ["", r"(?<n>a)\k<n>", "(?<!a)b", r"\p{L}", r"\p{Script=Han}", r"[\w\-.]", r"\/", "[(?i]", r"\\b+"]
MALFORMED_KEYWORDS = [
    BAD, {"type": ["string", "None"]}, {"type": None}, {"nullable": True}, {"type": "null", "nullable": False},
    {"enum": []}, {"enum": "a"}, {"required": True}, {"exclusiveMinimum": True}, {"maximum": "10"},
    {"maxLength": None}, {"format": None}, {"properties": []}, {"items": "string"}, {"properties": {"b": None}},
    {"id": "A"}, {"uniqueItems": 1}, {"anyOf": {}}, {"additionalProperties": None}, {"$anchor": "1 2"},
    {"$ref": "#/no"}, {"$ref": "other.json"}, {"$ref": "https://json-schema.org/draft/2020-12/schema"}, {"$ref": 1},
    {"$ref": "#/properties/a"}, {"patternProperties": {"(?i)a": STRING}}, {"items": BAD}, {"not": BAD},
    {"anyOf": [STRING, BAD]}, {"oneOf": [{}, BAD]}, {"if": STRING, "else": BAD}, {"dependencies": {"b": BAD}},
    {"properties": {"b": {"$id": "x", **STRING}, "c": {"$id": "x", **OBJECT}}},
]
HARMLESS_KEYWORDS = [
    {}, {"items": True}, {**STRING, "nullable": True}, {"format": "ticket"}, {"description": None}, {"examples": "a"},
    {"default": BAD}, {"minLength": -1}, {"enum": [1, 1]}, {"required": [1]}, {"x-other": BAD}, {"$ref": "#"},
    {"$ref": DRAFT_07}, {"contentSchema": BAD}, {"then": BAD}, {"if": BAD}, {"additionalItems": BAD},
    {"anyOf": [{}, BAD]}, {"patternProperties": {"(?i)a": {}}}, {"properties": {"id": STRING, "pattern": STRING}},
    {"properties": {"b": "string"}}, {"dependencies": {"b": ["c"]}}, {"items": [STRING]}, {"prefixItems": [BAD]},
    {"dependentSchemas": {"b": BAD}}, {"unevaluatedProperties": BAD}, {"minContains": "1"},
]

LISTINGS = [
    *(tool(TYPESCRIPT, **{key: None})
      for key in ("description", "title", "outputSchema", "annotations", "icons", "_meta", "execution")),
    *(tool(TYPESCRIPT, annotations={"readOnlyHint": value}) for value in (None, "true", "No", 1, 0)),
    *(tool(EVERYONE, annotations={"openWorldHint": value}) for value in ("sometimes", 2, [])),
    tool(TYPESCRIPT, annotations={"title": None}), tool(EVERYONE, annotations=[]), tool(EVERYONE, title=2),
    tool(EVERYONE, _meta=[]), tool(NOBODY, _meta={"a": None}, tags=None, annotations={"costHint": None}),
    tool(EVERYONE, icons={}), tool(EVERYONE, icons=[None]), tool(EVERYONE, icons=[{}]), icon(EVERYONE, src=None),
    icon(TYPESCRIPT, mimeType=None), icon(TYPESCRIPT, sizes=None), icon(EVERYONE, sizes="48x48"),
    icon(EVERYONE, sizes=[48]), icon(ALL_BUT_PY_1, theme="grey"), icon(TYPESCRIPT, theme=None),
    icon(NOBODY, theme="dark", sizes=["large"]),
    tool(TYPESCRIPT, execution={"taskSupport": None}), tool(EVERYONE, execution={"taskSupport": "never"}),
    tool(EVERYONE, execution="optional"), tool(NOBODY, execution={"timeout": None}),
    tool(NOBODY, name="export a/b"),

    Listing("tools", {"name": "export"}, EVERYONE),
    tool(EVERYONE, inputSchema=None), tool(EVERYONE, inputSchema=True), tool(EVERYONE, outputSchema=True),
    *(tool(refused_by, **{side: root}) for side in ("inputSchema", "outputSchema") for root, refused_by in [
        ({}, ALL_BUT_PY_1), ({"type": "array"}, ALL_BUT_PY_1), ({"type": ["object"]}, ALL_BUT_PY_1),
        (OBJECT | {"properties": None}, TYPESCRIPT), (OBJECT | {"required": None}, TYPESCRIPT),
        (OBJECT | {"properties": []}, ALL_BUT_PY_1), (OBJECT | {"required": True}, ALL_BUT_PY_1),
        (OBJECT | {"required": [1]}, ALL_BUT_PY_1), (OBJECT | {"required": ["a", "a"]}, NOBODY),
        (OBJECT | {"$schema": 7}, (PY_2,)), (OBJECT | {"$schema": None}, NOBODY),
        (OBJECT | {"$schema": DRAFT_07}, NOBODY), (OBJECT | {"$schema": "https://example.com/dialect"}, NOBODY),
        (OBJECT | {"$schema": "http://json-schema.org/draft-04/schema#"}, NOBODY),
        (OBJECT | {"properties": {"a": True}}, (TS_1,)), (OBJECT | {"properties": {"a": []}}, (PY_2,)),
        (OBJECT | {"properties": {"a": "string"}}, (TS_1, PY_2)), (OBJECT | {"properties": {"a": None}}, (TS_1, PY_2)),
    ]),

    *(output((TS_1,), STRING | {"pattern": pattern}) for pattern in REFUSED_PATTERNS),
    *(output(NOBODY, STRING | {"pattern": pattern}) for pattern in SOUND_PATTERNS),
    *(output((TS_1,), field) for field in MALFORMED_KEYWORDS),
    *(output(NOBODY, field) for field in HARMLESS_KEYWORDS),
    output(NOBODY, STRING, **{"$defs": {"A": BAD}}),
    output((TS_1,), {"$ref": "#/$defs/A"}, **{"$defs": {"A": BAD}}),
    output((TS_1,), {"$ref": "#/$defs/A"}, **{"$defs": {"A": {"$ref": "#/$defs/B"}, "B": {"$ref": "#/$defs/A"}}}),
    output(NOBODY, {"items": [STRING]}, **{"$schema": DRAFT_07}),
    output(NOBODY, {"prefixItems": [BAD]}, **{"$schema": DRAFT_07}),
    *(tool(NOBODY, inputSchema=OBJECT | {"properties": {"a": field}})
      for field in (BAD, {"pattern": "(?i)a"}, {"enum": []}, {"required": True})),

    prompt(TYPESCRIPT, description=None), prompt(TYPESCRIPT, arguments=None), prompt(EVERYONE, arguments={}),
    prompt(EVERYONE, arguments=[{}]), prompt(TYPESCRIPT, arguments=[{"name": "a", "required": "true"}]),
    prompt((PY_2,), arguments=[{"name": "a", "title": 1}]), prompt(NOBODY, arguments=[{"name": "a", "title": None}]),
    resource(TYPESCRIPT, mimeType=None), resource(EVERYONE, name=None), resource((PY_1,), uri="guide.md"),
    resource(EVERYONE, annotations={"priority": 2}), resource(TYPESCRIPT, annotations={"priority": "0.5"}),
    resource(EVERYONE, annotations={"audience": ["model"]}),
    resource(NOBODY, annotations={"priority": 1, "audience": ["user"]}),
    template(TYPESCRIPT, description=None), template(EVERYONE, title=[]), template(NOBODY, uriTemplate="{id}"),
]
# fmt: on
