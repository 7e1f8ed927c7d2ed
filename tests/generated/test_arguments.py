"""The made-up arguments, and the reading of errors. No server runs here."""

import jsonschema
import pytest

from driftgate.compare.generated.crashes import crash_in
from driftgate.config.parse import parse_config
from driftgate.contract.model import Contract
from driftgate.errors import EvolutionError
from driftgate.observe.generated.planning import CALLS_PER_TARGET, expanded, plan_calls, shared_offers

TEXT = {"type": "string"}


def tool(name="search", required=(), description="", **fields):
    schema = {"type": "object", "properties": fields, "required": list(required)}
    return {"name": name, "description": description, "inputSchema": schema}


def plan(old, new=None, **options):
    (offer,) = shared_offers(Contract([old]), Contract([new or old]))
    return plan_calls(offer, {}, **options)


def test_each_field_is_varied_alone_within_both_schemas():
    def version(most, states):
        limit = {"type": "integer", "minimum": 1, "maximum": most}
        tags = {"anyOf": [{"type": "array", "items": TEXT}, {"type": "null"}]}
        return tool(required=["query"], query=TEXT, limit=limit, state={"enum": states}, tags=tags)

    old, new = version(100, ["open", "closed", "draft"]), version(50, ["open", "closed"])
    calls = plan(old, new)
    assert calls.first.arguments == {"query": "sample query"}
    assert [{k: v for k, v in call.arguments.items() if k != "query"} for call in calls.variations] == [
        *({"limit": limit} for limit in (12, 1, 50)),
        *({"state": state} for state in ("open", "closed")),
        *({"tags": tags} for tags in (["sampletag"], ["sampletag", "othertag"], None)),
        {"limit": 12, "state": "open", "tags": ["sampletag"]},
    ]
    for call in (*calls.variations, *calls.controls):
        jsonschema.validate(call.arguments, old["inputSchema"])
        jsonschema.validate(call.arguments, new["inputSchema"])


@pytest.mark.parametrize(
    "name, field, description, value",
    [
        ("ticket", TEXT | {"pattern": "^[A-Z]{2}-[0-9]$"}, "", "AA-1"),
        ("city", TEXT, "Args:\n    city: Its name, e.g. 'Lyon'", "Lyon"),
        ("end_date", TEXT | {"description": "As 'YYYY-MM-DD'"}, "", "2025-02-20"),
        ("file_path", TEXT, "Reads a CSV table.", "${DRIFTGATE_SCRATCH}/samples/sample.csv"),
        ("fields", TEXT | {"description": "JSON, such as '{\"a\": 1}'"}, "", '{"a": 1}'),
        ("timeout", {"type": "integer", "maximum": 600}, "", 1),
    ],
)
def test_values_are_plausible(name, field, description, value):
    assert plan(tool(required=[name], description=description, **{name: field})).first.arguments == {name: value}


def test_a_file_is_of_the_kind_that_the_other_tools_name():
    listing = Contract([tool("a", ["path"], path=TEXT), tool("b", description="Opens an Excel workbook.")])
    assert plan_calls(shared_offers(listing, listing)[0], {}).first.arguments["path"].endswith("/sample.xlsx")


def test_a_field_with_a_strict_pattern_gets_a_second_value():
    (control,) = plan(tool(required=["ticket"], ticket=TEXT | {"pattern": "^T[12]$"})).controls
    assert control.arguments == {"ticket": "T2"}


def test_a_refused_address_is_tried_again_on_the_site_that_the_tool_names():
    reader = tool(required=["url"], description="Reads a page of docs.shop.com.", url=TEXT)
    assert plan(reader, style="described").first.arguments == {"url": "https://docs.shop.com/docs/page.html"}


def test_the_budget_counts_calls_and_names_what_it_left_out():
    calls = plan(tool(**{f"field{number}": TEXT for number in range(CALLS_PER_TARGET + 2)}))
    assert len(calls.variations) == CALLS_PER_TARGET + 1
    assert calls.left_out == (f"field{CALLS_PER_TARGET}", f"field{CALLS_PER_TARGET + 1}")


@pytest.mark.parametrize("field", [{"$ref": "#"}, {"type": "array", "minItems": 10**9}, TEXT | {"const": 1}])
def test_no_call_is_planned_where_nothing_fits(field):
    assert plan(tool(required=["field"], field=field)) is None


def test_creating_comes_first_and_removing_last():
    listing = Contract([tool(name) for name in ("add_tag", "create_note", "delete_note", "get_note")])
    order = [offer.target.name for offer in shared_offers(listing, listing)]
    assert order == ["create_note", "add_tag", "get_note", "delete_note"]


def test_a_template_is_filled_in_without_its_optional_parts():
    assert expanded("notes://{user}{/id}{?page}", {"user": "a b", "id": 7}) == "notes://a%20b/7"


@pytest.mark.parametrize(
    "text, may_be_the_data",
    [
        ("Error: name 'noteid' is not defined", False),
        ("ReferenceError: reply is not defined\n    at main", False),
        ("Error: client.getUsr is not a function", False),
        ("AttributeError: 'str' object has no attribute 'spilt'", False),
        ("find() got an unexpected keyword argument 'limt'", False),
        ("Error: data.map is not a function", True),
        ("AttributeError: 'list' object has no attribute 'get'", True),
        ("Cannot read properties of undefined (reading 'name')", True),
        ("The default project is not defined in your settings.", None),
        ("Error: No such note.", None),
    ],
)
def test_a_programming_error_is_told_from_a_refusal(text, may_be_the_data):
    crash = crash_in(text, has_failed=True)
    assert (crash and crash.may_be_the_data) == may_be_the_data


@pytest.mark.parametrize("setting, says", [("{value: {}}", "Did you mean values?"), ("{values: [1]}", "a mapping")])
def test_a_wrong_setting_names_its_fix(setting, says):
    with pytest.raises(EvolutionError) as raised:
        parse_config(f"servers: {{a: {{generated-calls: {setting}}}}}".encode(), "config")
    assert says in str(raised.value)
