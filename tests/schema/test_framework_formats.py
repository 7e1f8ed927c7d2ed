"""Formats and encodings that only frameworks enforce are constraints in a diff, and notes in plain JSON Schema."""

import ipaddress

import pydantic
import pytest

from driftgate import check_inclusion, diff_tool_snapshots
from driftgate.schema.strings.formats import KNOWN_FORMATS

PYDANTIC_TYPES = [
    *(pydantic.UUID1, pydantic.UUID3, pydantic.UUID4, pydantic.UUID5, pydantic.UUID7),
    *(pydantic.IPvAnyAddress, pydantic.IPvAnyNetwork, pydantic.IPvAnyInterface),
    *(ipaddress.IPv4Network, ipaddress.IPv6Network, ipaddress.IPv4Interface, ipaddress.IPv6Interface),
    *(pydantic.Base64Str, pydantic.Base64UrlStr),
]
JSON_TEXT = {"contentMediaType": "application/json"}


def text(keywords):
    if isinstance(keywords, str):
        keywords = {"format": keywords}
    return {"type": "string", **keywords}


def json_list(item_type):
    return JSON_TEXT | {"contentSchema": {"type": "array", "items": {"type": item_type}}}


def changes(old, new):
    schemas = [{"type": "object", "properties": {"x": text(side)}, "required": ["x"]} for side in (old, new)]
    return diff_tool_snapshots(*([{"name": "t", "inputSchema": schema}] for schema in schemas)).value


@pytest.mark.parametrize("annotation", PYDANTIC_TYPES)
def test_pydantic_takes_our_samples_and_refuses_a_plain_word(annotation):
    adapter = pydantic.TypeAdapter(annotation)
    for sample in KNOWN_FORMATS[adapter.json_schema()["format"]].samples:
        adapter.validate_python(sample)
    with pytest.raises(pydantic.ValidationError):
        adapter.validate_python("a")


@pytest.mark.parametrize(
    ("wider", "narrower"),
    [
        *(({}, name) for name in ("uuid7", "base64", "base64url", "jwt", "name-email", "directory-path")),
        ({}, "multi-host-uri"),
        ({}, "fraction"),
        ("uuid", "uuid4"),
        ("path", "file-path"),
        ("ipvanyaddress", "ipv4"),
        ("ipvanynetwork", "ipvanyaddress"),
        ("ipvanyinterface", "ipv6network"),
        ({}, {"contentEncoding": "base64"}),
        ({}, JSON_TEXT),
        (JSON_TEXT, json_list("integer")),
        (json_list("number"), json_list("integer")),
        ("file-path", {"format": "file-path", "maxLength": 100}),
    ],
    ids=str,
)
def test_narrowing_breaks_and_widening_is_proven_safe(wider, narrower):
    breaks = [change for change in changes(wider, narrower) if change.type == "breaking"]
    assert breaks and all(change.evidence in ("rule", "witness") for change in breaks)
    assert {change.type for change in changes(narrower, wider)} - {"patch"} == {"non-breaking"}


@pytest.mark.parametrize(
    ("old", "new"),
    [({"contentEncoding": "base64"}, "base64"), ("email", "name-email"), ({}, "password"), ({}, "binary")],
    ids=str,
)
def test_other_words_for_the_same_texts_are_a_patch(old, new):
    assert {change.type for change in changes(old, new)} == {"patch"}


def test_a_witness_for_another_change_has_a_value_that_the_framework_takes():
    def tool(maximum):
        fields = {"id": text("uuid4"), "ids": text(json_list("integer")), "n": {"maximum": maximum}}
        return [{"name": "t", "inputSchema": {"type": "object", "properties": fields, "required": list(fields)}}]

    (change,) = diff_tool_snapshots(tool(9), tool(5)).value
    pydantic.TypeAdapter(pydantic.UUID4).validate_python(change.witness["id"])
    assert pydantic.TypeAdapter(pydantic.Json[list[int]]).validate_python(change.witness["ids"]) == []


@pytest.mark.parametrize("keywords", ["uuid4", {"contentEncoding": "base64"}, json_list("integer")], ids=str)
def test_plain_inclusion_ignores_them(keywords):
    assert check_inclusion(text({}), text(keywords)).included is True
