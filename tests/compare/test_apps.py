"""MCP Apps and `x-mcp-header`: the two places where a tool's metadata is contract."""

from dataclasses import replace

import pytest
from compare.inline import compare

from driftgate.contract.model import Contract

V1, V2 = "ui://chart/1", "ui://chart/2"
STRING = {"type": "string"}


def tool(name="chart", **meta):
    return {"name": name, "inputSchema": {"type": "object"}} | ({"_meta": meta} if meta else {})


def app(*listed, reads=None, **ui):
    resources = [{"uri": uri, "name": "chart"} for uri in listed]
    return Contract([tool(ui=ui) if ui else tool()], resources=resources, views=reads)


def two_tools(first, second, *listed):
    return replace(app(*listed), tools=[tool(ui={"resourceUri": first}), tool("table", ui={"resourceUri": second})])


def inputs(revision="2026-07-28", **fields):
    schema = {"type": "object", "properties": fields}
    return Contract([{"name": "query", "inputSchema": schema}], protocol_version=revision)


def header(name="Region", **schema):
    return (schema or STRING) | {"x-mcp-header": name}


def nested(**fields):
    return {"type": "object", "properties": fields}


# fmt: off
CASES = {
    "hidden from the model": (app(), app(visibility=["app"]), ["visibility-restricted"]),
    "hidden from views": (app(visibility=["app", "model"]), app(visibility=["model"]), ["visibility-restricted"]),
    "visibility gained": (app(visibility=["app"]), app(), ["app-changed"]),
    "default visibility spelled out": (app(), app(visibility=["model", "app"]), ["metadata-changed"]),
    "other metadata still shows": (app(), app(visibility=["app"], csp={}),
        ["visibility-restricted", "metadata-changed"]),
    "view added": (app(), app(resourceUri=V1), ["app-changed"]),
    "view dropped": (app(V1, resourceUri=V1), app(V1), ["view-lost"]),
    "view is null": (app(resourceUri=V1), app(resourceUri=None), ["view-lost"]),
    "view of another scheme": (app(resourceUri=V1), app(resourceUri="https://example.com"), ["view-lost"]),
    "view moved between the keys": (Contract([tool(**{"ui/resourceUri": V1})]), app(resourceUri=V1),
        ["metadata-changed"]),
    "view replaced with its tool": (app(V1, resourceUri=V1), app(V2, resourceUri=V2), ["app-changed"]),
    "view replaced for one tool of two": (two_tools(V1, V1, V1), two_tools(V2, V1, V2),
        ["resource-removed", "app-changed", "resource-added"]),
    "unlisted view replaced": (app(resourceUri=V1), app(resourceUri=V2), ["app-changed"]),
    "new view is not listed": (app(V1, resourceUri=V1), app(V1, resourceUri=V2), ["view-lost"]),
    "new view is not listed, and can be read": (app(V1, resourceUri=V1), app(V1, resourceUri=V2, reads={V2: True}),
        ["app-changed"]),
    "new view cannot be read": (app(resourceUri=V1), app(resourceUri=V2, reads={V2: False}), ["view-lost"]),
    "view left the list": (app(V1, resourceUri=V1, reads={V1: True}), app(resourceUri=V1, reads={V1: False}),
        ["resource-removed"]),
    "read fails": (app(resourceUri=V1, reads={V1: True}), app(resourceUri=V1, reads={V1: False}), ["view-lost"]),
    "read failed before": (app(resourceUri=V1, reads={V1: False}), app(resourceUri=V1, reads={V1: False}), []),
    "read was not recorded": (app(resourceUri=V1), app(resourceUri=V1, reads={V1: False}), []),

    "header added": (inputs(a=STRING), inputs(a=header()), ["header-required"]),
    "header added in a bare list": (inputs(None, a=STRING), inputs(None, a=header()), ["header-required"]),
    "header added to a nested field": (inputs(a=nested(b=STRING)), inputs(a=nested(b=header())), ["header-required"]),
    "header renamed": (inputs(a=header()), inputs(a=header("Zone")), ["header-required"]),
    "header removed": (inputs(a=header()), inputs(a=STRING), ["header-removed"]),
    "header in other capitals": (inputs(a=header()), inputs(a=header("REGION")), ["metadata-changed"]),
    "header on a new field": (inputs(), inputs(a=header()), ["optional-field-added"]),
    "header on a new nested field": (inputs(a=nested(c=STRING), b=STRING),
        inputs(a=nested(c=STRING, b=header()), b=STRING), ["optional-field-added"]),
    "field removed with its header": (inputs(a=header()), inputs(), ["field-removed"]),
    "header's field became nullable": (inputs(a=header()), inputs(a=header(type=["string", "null"])),
        ["header-invalid", "type-widened"]),
    "invalid header on a new field": (inputs(), inputs(a=header("My Region")),
        ["header-invalid", "optional-field-added"]),
    "header used twice": (inputs(a=header(), b=STRING), inputs(a=header(), b=header("region")), ["header-invalid"]),
    "invalid header on a new tool": (replace(inputs(), tools=[]), inputs(a=header("")), ["tool-added"]),
    "invalid header on both sides": (inputs(a=header("")), inputs(a=header(""), b=STRING), ["optional-field-added"]),
    "invalid header repaired": (inputs(a=header("")), inputs(a=header()), ["schema-repaired"]),
    "handshake clients ignore headers": (inputs("2025-11-25", a=STRING), inputs("2025-11-25", a=header("")),
        ["metadata-changed"]),
    "server listed by handshake has other clients too": (inputs("2025-11-25", a=STRING),
        replace(inputs("2025-11-25", a=header()), revisions={"2026-07-28": True}), ["header-required"]),
}
# fmt: on


@pytest.mark.parametrize("name", CASES)
def test_change(name):
    old, new, expected = CASES[name]
    assert [change.rule for change in compare(old, new)] == expected


def test_header_on_a_field_that_was_behind_a_reference():
    old = inputs(a={"$ref": "#/$defs/A"})
    old.tools[0]["inputSchema"]["$defs"] = {"A": nested(b=STRING)}
    assert compare(old, inputs(a=nested(b=header())))[0].rule == "header-required"
