"""Everything but schemas: tools as wholes, hints, prompts, resources, the greeting, hazards and remarks."""

from dataclasses import replace

import pytest
from compare.inline import compare

from driftgate import find_client_hazards
from driftgate.compare.greeting import compare_greetings
from driftgate.compare.hazards import CLIENTS, find_hazards
from driftgate.compare.hazards.checks import CHECKS
from driftgate.compare.hazards.limits import LIMITS
from driftgate.compare.observations import stripped_keyword_notes
from driftgate.contract.model import Contract

QUERY = {"type": "object", "properties": {"query": {"type": "string"}}}
BARE = {"type": "object"}
OLD_ERA, NEW_ERA = "2025-11-25", "2026-07-28"


def tool(name="search", **definition):
    return {"name": name, "inputSchema": QUERY, **definition}


def tools(*definitions, **rest):
    return Contract(list(definitions), **rest)


def hints(**annotations):
    return tools(tool(annotations=annotations))


def tasks(support, revision=None):
    return tools(tool(execution={"taskSupport": support}), protocol_version=revision)


def template(uri):
    return Contract(resource_templates=[{"name": "issue", "uriTemplate": uri}])


def greeting(revision=OLD_ERA, **capabilities):
    return Contract(capabilities=capabilities, protocol_version=revision)


# fmt: off
CASES = {
    "tools reordered": (tools(tool("a"), tool("b")), tools(tool("b"), tool("a")), []),
    "unrelated tools are no rename": (tools(tool("search", description="Find issues.")),
        tools(tool("delete", description="Remove a project.")), ["tool-removed", "tool-added"]),
    "renamed tool is still compared": (tools(tool(description="Find.", annotations={"readOnlyHint": True})),
        tools(tool("search_all", description="Find.")), ["tool-renamed", "hint-risk-raised"]),
    "tools with nothing but their names": (tools({"name": "list_users"}), tools(tool("list_teams", inputSchema=BARE)),
        ["tool-removed", "tool-added"]),
    "new tool that clients cannot load": (tools(), tools(tool(inputSchema={})), ["schema-invalid", "tool-added"]),
    "new output with a dangling reference": (tools(tool()), tools(tool(outputSchema={"$ref": "#/no"})),
        ["schema-invalid", "output-schema-added"]),
    "new tool with a sound reference": (tools(), tools(tool(inputSchema=BARE | {"items": {"$ref": "#"}})),
        ["tool-added"]),
    "duplicate name": (tools(tool()), tools(tool(), tool(description="Another.")), ["schema-invalid"]),
    "shared duplicate": (tools(tool(), tool(title="B")), tools(tool(title="B"), tool()), []),
    "read-only to non-destructive": (hints(readOnlyHint=True), hints(destructiveHint=False), ["hint-risk-raised"]),
    "non-destructive to the default": (hints(destructiveHint=False), hints(), ["hint-risk-raised"]),
    "hints without effect": (hints(readOnlyHint=True),
        hints(readOnlyHint=True, destructiveHint=True, idempotentHint=True), ["metadata-changed"]),
    "hint that is no boolean": (hints(readOnlyHint=True), hints(readOnlyHint="true"), ["listing-refused"]),
    "open world": (hints(openWorldHint=False), hints(), ["hint-changed"]),
    "hint title": (hints(title="A"), hints(title="B"), ["description-changed"]),
    "tasks withdrawn": (tasks("optional"), tasks("forbidden"), ["task-support-restricted"]),
    "tasks no longer required": (tasks("required"), tasks("optional"), ["task-support-changed"]),
    "revision without tasks": (tasks("optional", OLD_ERA),
        replace(tools(tool()), protocol_version=NEW_ERA, revisions={OLD_ERA: True}),
        ["task-support-changed", "protocol-changed"]),
    "required prompt argument added": (Contract(prompts=[{"name": "p"}]),
        Contract(prompts=[{"name": "p", "arguments": [{"name": "a", "required": True}]}]),
        ["prompt-argument-required"]),
    "MIME parameters": (Contract(resources=[{"uri": "a:b", "mimeType": "text/plain"}]),
        Contract(resources=[{"uri": "a:b", "mimeType": "text/plain; charset=utf-8"}]), ["metadata-changed"]),
    "path variable renamed": (template("t://{id}"), template("t://{number}"), ["metadata-changed"]),
    "query variable renamed": (template("t://a{?id}"), template("t://a{?number}"), ["template-uris-changed"]),
    "path variables swapped": (template("t://{a}/{b}"), template("t://{b}/{a}"), ["template-uris-changed"]),
    "tasks in a revision that has none": (tasks("optional", NEW_ERA), tasks(None, NEW_ERA), ["task-support-changed"]),
    "prefix length changed": (template("t://{id:30}"), template("t://{id:31}"), ["template-uris-changed"]),
    "sub-capability withdrawn": (greeting(resources={"subscribe": True}), greeting(resources={"subscribe": False}),
        ["capability-withdrawn"]),
    "empty container and false flag": (greeting(experimental={}, tools={"listChanged": False}), greeting(tools={}), []),
    "capabilities of another era": (greeting(logging={}), replace(greeting(NEW_ERA), revisions={OLD_ERA: True}),
        ["protocol-changed"]),
    "stateless era dropped": (greeting(NEW_ERA), greeting(), ["protocol-era-dropped"]),
    "unrecorded surface": (Contract([], prompts=[{"name": "p"}]), Contract([]), []),
}
# fmt: on


@pytest.mark.parametrize("name", CASES)
def test_change(name):
    old, new, expected = CASES[name]
    assert [change.rule for change in compare(old, new)] == expected


def with_field(schema, name="x"):
    return tool(inputSchema={"type": "object", "properties": {name: schema}})


TYPESCRIPT = {"typescript-sdk", "typescript-sdk-2-beta"}
HAZARDS = {
    "name-characters": (tool("issues.search"), {"anthropic", "openai"}),
    "name-length": (tool("n" * 65), {"claude-desktop", "openai"}),
    "qualified-name-length": (tool("n" * 60), {"cursor"}),
    "root-keyword": (tool(inputSchema=QUERY | {"anyOf": [{}]}), {"anthropic", "openai"}),
    "root-without-properties": (tool(inputSchema={"type": "object"}), {"openai"}),
    "root-not-object": (tool(outputSchema={"type": "array"}), {*TYPESCRIPT, "python-sdk"}),
    "field-name": (with_field({}, "a.b"), {"gemini"}),
    "meta-schema": (with_field({"items": [{}]}), {"anthropic"}),
    "array-without-items": (with_field({"anyOf": [{"type": "array"}]}), {"vscode"}),
    "untyped-enum": (with_field({"enum": ["a"]}), {"gemini"}),
    "empty-enum-value": (with_field({"type": "string", "enum": [""]}), {"gemini"}),
    "string-format": (with_field({"type": "string", "format": "uri"}), {"gemini"}),
    "boolean-property": (with_field(True), {"typescript-sdk"}),
    "broken-output-reference": (tool(outputSchema=QUERY | {"$ref": "#/no"}), TYPESCRIPT),
    "header-annotation": (with_field({"type": "number", "x-mcp-header": "N"}), {*TYPESCRIPT, "python-sdk"}),
    "not-strict": (tool(), {"openai-strict"}),
    "older-dialect": (tool(outputSchema=QUERY | {"$schema": "http://json-schema.org/draft-04/schema#"}), TYPESCRIPT),
    "malformed-member": (tool(title=None), TYPESCRIPT),
    "uncompilable-output": (tool(outputSchema=QUERY | {"enum": []}), TYPESCRIPT),
}


@pytest.mark.parametrize("check", HAZARDS)
def test_hazard_is_listed_when_new_and_only_for_the_chosen_clients(check):
    definition, clients = HAZARDS[check]
    (hazard,) = (hazard for hazard in find_hazards([], [definition], CLIENTS) if hazard.rule == check)
    assert set(hazard.clients) == clients and hazard.sources and hazard.suggestion
    assert find_hazards([definition], [definition | {"description": "Reworded."}], CLIENTS) == []
    assert check not in {hazard.rule for hazard in find_hazards([], [definition], CLIENTS.keys() - clients)}


def test_hazard_that_moved_is_not_new_and_one_that_took_anothers_place_is():
    array = {"type": "array"}
    moved = with_field({"$ref": "#/$defs/Tags"})
    moved["inputSchema"]["$defs"] = {"Tags": array}
    assert find_client_hazards([with_field(array)], [moved]).value == []
    assert find_client_hazards([moved], [with_field(array)]).value == []
    assert len(find_client_hazards([with_field(array)], [with_field(array, "other")]).value) == 1


def test_unused_definition_is_no_hazard():
    odd = {"type": "array", "items": [{"enum": [""]}, {"type": "array"}, {"$ref": "#/no"}]}
    unused = QUERY | {"$defs": {"Odd": odd, "User": {"$ref": "#/$defs/Odd"}}}
    assert find_client_hazards([], [tool(inputSchema=unused, outputSchema=unused)]).value == []
    used = unused | {"additionalProperties": {"$ref": "#/$defs/User"}}
    rules = {hazard.rule for hazard in find_client_hazards([], [tool(inputSchema=used, outputSchema=used)]).value}
    assert rules >= {"array-without-items", "empty-enum-value", "meta-schema", "broken-output-reference"}


def test_hazards_of_official_clients_follow_the_revision():
    def rules(definition, revision):
        found = find_hazards([], [definition], CLIENTS.keys() - {"openai-strict"}, "", greeting(revision))
        return [hazard.rule for hazard in found]

    array_output, bad_header = HAZARDS["root-not-object"][0], HAZARDS["header-annotation"][0]
    assert (rules(array_output, OLD_ERA), rules(array_output, NEW_ERA)) == (["root-not-object"], [])
    assert (rules(bad_header, OLD_ERA), rules(bad_header, NEW_ERA)) == ([], ["header-annotation"])
    assert rules(tool(outputSchema=QUERY | {"$schema": "http://json-schema.org/draft-07/schema#"}), OLD_ERA) == []


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (hints(), hints(readOnlyHint=True), "The tool is now marked read-only. It had no such hint before."),
        (hints(readOnlyHint=True), hints(), "no longer marked read-only, so clients must assume"),
        (hints(destructiveHint=True), hints(destructiveHint=False), "was destructive and is now non-destructive"),
        (hints(openWorldHint=False), hints(), "openWorldHint is no longer given, so it defaults to true."),
        (tools(tool()), tasks("optional"), 'Task support is now "optional". It was not given before.'),
    ],
)
def test_a_default_is_not_put_in_the_servers_mouth(old, new, words):
    (change,) = compare(old, new)
    assert words in change.description


def test_every_limit_names_a_check_and_a_client():
    assert {limit.check for limit in LIMITS} == {*CHECKS, "tool-count"}
    assert {limit.client for limit in LIMITS} <= set(CLIENTS)
    assert set(CHECKS) <= set(HAZARDS)


def test_tool_count_is_a_hazard_when_it_crosses_a_limit():
    many = [tool(f"t{n}") for n in range(130)]
    assert [hazard.clients for hazard in find_client_hazards(many[:128], many).value] == [("openai", "vscode")]
    assert find_client_hazards(many[:129], many).value == []


def test_vanished_keywords_are_called_stripped_unless_they_were_only_inlined():
    def notes(old, new):
        old, new = tools(tool(inputSchema=old)), tools(tool(inputSchema=new))
        return list(stripped_keyword_notes(old.tools, new.tools, compare(old, new)))

    (note,) = notes(QUERY | {"if": {"required": ["a"]}, "then": False, "additionalProperties": False}, QUERY)
    assert note.startswith("if, then and additionalProperties: false vanished from search.") and "stripped" in note
    assert (
        notes(
            {"type": "object", "properties": {"query": {"$ref": "#/$defs/S"}}, "$defs": {"S": {"type": "string"}}},
            QUERY,
        )
        == []
    )


def test_keyword_that_another_tool_still_has_was_not_stripped():
    closed = QUERY | {"additionalProperties": False}
    other = tool("other", inputSchema=closed)
    old, new = tools(tool(inputSchema=closed), other), tools(tool(), other)
    assert list(stripped_keyword_notes(old.tools, new.tools, compare(old, new))) == []


@pytest.mark.parametrize(("meta", "rules"), [({}, []), ({"ui": {"resourceUri": "ui://a"}}, ["capability-withdrawn"])])
def test_withdrawing_the_apps_extension_breaks_only_a_server_that_has_views(meta, rules):
    tools = [{"name": "show", "inputSchema": {"type": "object"}, "_meta": meta}]
    old = Contract(tools=tools, capabilities={"extensions": {"io.modelcontextprotocol/ui": {}}})
    assert [found.rule for found in compare_greetings(old, Contract(tools=tools, capabilities={}))] == rules
