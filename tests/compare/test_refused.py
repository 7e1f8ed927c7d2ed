"""`listing-refused`: a change after which an official client throws on a list that it could use."""

import json
from dataclasses import replace

import pytest
from compare.inline import compare
from compare.listings import BAD, EVERYONE, LISTINGS, OBJECT, STRING

from driftgate.contract.model import Contract
from driftgate.contract.surfaces import SURFACES

HANDSHAKE, STATELESS = "2025-11-25", "2026-07-28"
PYTHON_PATTERN = STRING | {"pattern": "(?P<word>.*)"}


def tool(name="export", **members):
    return {"name": name, "inputSchema": OBJECT, **members}


def returning(field, name="export", **root):
    return tool(name, outputSchema={**OBJECT, "properties": {"a": field}, **root})


def server(*tools, revision=HANDSHAKE):
    return Contract(list(tools), protocol_version=revision)


def rules(old, new):
    return [change.rule for change in compare(old, new)]


def breaks(old, new):
    return [change for change in compare(old, new) if change.type == "breaking"]


@pytest.mark.parametrize("listing", LISTINGS, ids=lambda listing: json.dumps(listing.item))
def test_added_item_is_one_break_that_names_the_clients(listing):
    attribute = next(surface.attribute for surface in SURFACES if surface.key == listing.key)
    found = breaks(Contract(**{attribute: []}), Contract(**{attribute: [listing.item]}))
    assert len(found) == bool(listing.refused_by)
    for change in found:
        assert tuple(client for client in EVERYONE if client in change.description) == listing.refused_by


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"title": None}),
        ({}, {"annotations": {"readOnlyHint": None}}),
        ({"annotations": {"readOnlyHint": True}}, {"annotations": {"readOnlyHint": 1}}),
        ({"execution": {"taskSupport": "optional"}}, {"execution": {"taskSupport": "never"}}),
        ({"icons": [{"src": "a"}]}, {"icons": [{"src": "a", "sizes": "any"}]}),
    ],
)
def test_refused_member_is_not_also_an_edit(before, after):
    assert rules(server(tool(**before)), server(tool(**after))) == ["listing-refused"]


def test_refused_member_hides_no_break_of_its_own():
    old = server(tool(annotations={"readOnlyHint": True}))
    for hint in (None, "false"):
        assert set(rules(old, server(tool(annotations={"readOnlyHint": hint})))) == {
            "listing-refused",
            "hint-risk-raised",
        }


@pytest.mark.parametrize("field", [BAD, {"$ref": "#/no"}, {"anyOf": [BAD, STRING]}, {"items": {"maximum": "1"}}])
def test_invalid_schema_is_one_finding_that_names_the_client(field):
    found = breaks(server(returning({})), server(returning(field)))
    assert [change.rule for change in found] == ["schema-invalid"]
    assert "TypeScript 1" in found[0].description


def test_fault_that_the_old_list_had_is_not_this_changes():
    old = server(tool(annotations=None))
    assert rules(old, server(tool(annotations=None, description="New."))) == ["description-changed"]
    assert rules(old, server(tool(annotations=None), tool("other", annotations=None))) == ["tool-added"]
    assert rules(old, server(tool(annotations=None, title=2))) == ["listing-refused"]
    assert not breaks(server(tool(title=1)), server(tool(title=2)))


def test_only_the_clients_of_the_servers_revisions_count():
    def is_refused(added, revision, **more):
        return bool(breaks(server(revision=revision), replace(server(added, revision=revision), **more)))

    array_output = tool(outputSchema={"type": "array"})
    assert is_refused(array_output, HANDSHAKE)
    assert not is_refused(array_output, STATELESS, revisions={HANDSHAKE: True})
    assert is_refused(tool(title=None), STATELESS)
    assert not is_refused(returning(PYTHON_PATTERN), STATELESS, revisions={HANDSHAKE: False})
    assert is_refused(returning(PYTHON_PATTERN), STATELESS, revisions={HANDSHAKE: True})


def test_output_that_fails_every_call_breaks_a_tool_that_had_callers():
    draft_04 = {"$schema": "http://json-schema.org/draft-04/schema#"}
    (change,) = breaks(server(returning(STRING)), server(returning(STRING, **draft_04)))
    assert change.description.startswith("Every call to the tool throws in the official TypeScript 2 client")
    assert not breaks(server(), server(returning(STRING, **draft_04)))
    assert not breaks(server(returning(STRING, **draft_04)), server(returning(STRING, title="A", **draft_04)))


def test_place_reads_as_if_references_were_inlined():
    added = returning({"items": {"$ref": "#/$defs/A"}}, **{"$defs": {"A": PYTHON_PATTERN}})
    (change,) = breaks(server(), server(added))
    assert (change.rule, change.path) == ("listing-refused", "export.outputSchema.properties.a.items")
