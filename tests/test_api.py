import json
from collections import OrderedDict

import pytest
from repos import search

import driftgate
from driftgate import DetectedChange, FieldRename, check_inclusion, classify_change, detect_field_renames


def test_every_public_name_loads():
    assert all(getattr(driftgate, name) is not None for name in driftgate.__all__)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (None, "FILE_READ_ERROR"),
        ("{", "JSON_PARSE_ERROR"),
        ('{"other": 1}', "INVALID_FORMAT"),
        ('{"prompts": []}', "INVALID_FORMAT"),
        ('[{"inputSchema": {"type": "object"}}]', "INVALID_TOOL"),
        ('[{"name": "a", "inputSchema": {}}]', "INVALID_TOOL"),
    ],
)
def test_bad_file_gives_a_failed_result(tmp_path, text, code):
    path = tmp_path / "tools.json"
    if text is not None:
        path.write_text(text)
    result = driftgate.load_tools_from_file(path)
    assert (result.ok, result.value, result.error.code, result.error.path) == (False, None, code, str(path))
    assert result.error.message and result.error.suggestion


def test_loaded_tools_diff_to_the_documented_json(tmp_path):
    (tmp_path / "old.json").write_text(json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"tools": [search()]}}))
    old = driftgate.load_tools_from_file(str(tmp_path / "old.json")).value
    (change,) = driftgate.diff_tool_snapshots(old, (OrderedDict(search(50)),)).value
    assert change.to_dict() == {
        "id": change.id,
        "rule": "constraint-tightened",
        "type": "breaking",
        "category": "constraint_changed",
        "severity": "high",
        "toolName": "search",
        "path": "search.inputSchema.properties.limit",
        "description": "The maximum of limit fell from 100 to 50.",
        "evidence": "witness",
        "witness": {"query": "a", "limit": 51},
        "accepted": False,
        "migration": {"suggestion": "Keep the old maximum, or have callers send at most 50.", "automated": False},
    }


def cyclic():
    tool = search()
    tool["inputSchema"]["not"] = tool["inputSchema"]
    return [tool]


@pytest.mark.parametrize("bad", [None, 3, "x", [1], [{}], [search(float("nan"))], [search(object())], cyclic()])
def test_bad_input_never_raises(bad):
    for function in (driftgate.diff_tool_snapshots, driftgate.find_client_hazards):
        assert not function(bad, []).ok and function([], bad).error.message
    assert detect_field_renames(bad, bad) == []
    assert check_inclusion(bad, {"type": "string"}).included is None
    assert not driftgate.load_tools_from_file(bad).ok


@pytest.mark.parametrize(
    ("category", "details", "rule"),
    [
        ("tool_removed", {}, "tool-removed"),
        ("field_removed", {"required": False}, "field-removed"),
        ("field_added", {"required": False}, "optional-field-added"),
        ("field_added", {"required": True}, "required-field-added"),
        ("field_added", {"required": True, "new_value": {"default": 1}}, "required-field-added-with-default"),
        ("required_changed", {"old_value": True, "new_value": False}, "field-became-optional"),
        ("required_changed", {"required": True}, "field-became-required"),
        ("type_changed", {"old_value": "integer", "new_value": "number"}, "type-widened"),
        ("type_changed", {"old_value": ["string", "null"], "new_value": "string"}, "type-narrowed"),
        ("constraint_changed", {"constraint_name": "maxLength", "old_value": 5, "new_value": 9}, "constraint-relaxed"),
        (
            "constraint_changed",
            {"constraint_name": "enum", "old_value": [1, 2], "new_value": [1]},
            "constraint-tightened",
        ),
        ("constraint_changed", {"constraint_name": "format", "new_value": "email"}, "constraint-tightened"),
        ("constraint_changed", {"constraint_name": "additionalProperties", "new_value": False}, "object-closed"),
        ("constraint_changed", {"constraint_name": "x-limit", "old_value": 9, "new_value": 5}, "schema-undecided"),
        ("constraint_changed", {}, "schema-undecided"),
        ("description_changed", {}, "description-changed"),
        ("schema_invalid", {}, "schema-invalid"),
        ("unheard_of", {}, "schema-undecided"),
        (["no text"], {}, "schema-undecided"),
        ("type_changed", {"old_value": "string", "new_value": "any"}, "type-widened"),
        ("constraint_changed", {"constraint_name": "exclusiveMinimum", "new_value": True}, "schema-undecided"),
    ],
)
def test_classification_follows_the_table(category, details, rule):
    change = classify_change(DetectedChange(category, "search", "search.x", "It changed.", **details))
    assert (change.rule, change.tool_name, change.description) == (rule, "search", "It changed.")


@pytest.mark.parametrize(
    ("category", "details", "rule"),
    [
        ("field_added", {"required": True}, "output-field-added"),
        ("required_changed", {"required": False}, "output-field-became-optional"),
        ("type_changed", {"old_value": "string", "new_value": ["string", "null"]}, "output-type-widened"),
    ],
)
def test_classification_reverses_for_an_output(category, details, rule):
    assert classify_change(DetectedChange(category, "t", "t.outputSchema.properties.x", "", **details)).rule == rule


@pytest.mark.parametrize(
    ("old", "new", "confidence"),
    [
        ({"description": "Words."}, {"description": "Words."}, 1.0),
        ({"description": "Words"}, {"description": "Words to find"}, 0.9),
        ({"description": "Words."}, {"description": "Other."}, 0.8),
        ({"enum": ["a"]}, {"enum": ["b"]}, 0.7),
        ({"pattern": "a"}, {"type": "integer"}, 0.1),
    ],
)
def test_rename_score(old, new, confidence):
    tools = search(before={"type": "string"} | old), search(after={"type": "string"} | new)
    assert detect_field_renames(*tools, threshold=confidence) == [FieldRename("before", "after", confidence)]
    assert confidence == 1 or detect_field_renames(*tools, threshold=confidence + 0.01) == []


def test_inclusion_is_plain_json_schema():
    assert check_inclusion({"type": "string"}, {"format": "email"}).included is True
    answer = check_inclusion({"type": "object"}, {"properties": {"n": {"type": "string"}}})
    assert (answer.included, answer.witness) == (False, {"n": 1})
    assert check_inclusion({"type": "integer"}, {"maximum": 2**53 - 1}).witness == 2**53
    assert (check_inclusion(False, False).included, check_inclusion(True, False).included) == (True, False)


def test_inclusion_gives_no_witness_that_a_validator_would_not_bear_out():
    # "a\n" tells these apart in pydantic, but jsonschema-rs ignores the flag.
    assert check_inclusion({"pattern": "(?s)^a.$"}, {"pattern": "^a.$"}).included is None


@pytest.mark.parametrize("threshold", [-0.1, 1.1, "0.8", None])
def test_a_threshold_outside_the_range_is_refused(threshold):
    old, new = search(before={"type": "string"}), search(after={"type": "string"})
    assert driftgate.diff_tool_snapshots([old], [new], rename_threshold=threshold).error.code == "INVALID_ARGUMENT"
    assert detect_field_renames(old, new, threshold=threshold) == []
