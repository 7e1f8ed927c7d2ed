"""A tool that asks its client for something, in the SDK's own way, works in both eras."""

import pytest
from servers.running import observed, script

from driftgate.client.answers import answer_to
from driftgate.contract.calls import ListedCall


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ({"type": "boolean", "default": False}, True),
        ({"type": "string", "default": "main"}, "main"),
        ({"type": "string", "oneOf": [{"const": "a", "title": "A"}]}, "a"),
        ({"type": "string", "minLength": 9}, "examplexx"),
        ({"type": "string", "format": "email"}, "user@example.com"),
        ({"type": "integer", "minimum": 5}, 5),
        ({"type": "number", "maximum": 0}, 0),
        ({"type": "array", "minItems": 2, "items": {"enum": ["a", "b", "c"]}}, ["a", "b"]),
    ],
)
def test_a_form_is_filled_in_as_its_schema_allows(field, value):
    params = {"requestedSchema": {"properties": {"field": field}}}
    assert answer_to("elicitation/create", params, {"elicitation": {}})["content"] == {"field": value}
    assert answer_to("elicitation/create", params, {}) is None


def test_the_sdks_questions_are_answered_in_both_eras(tmp_path):
    calls = (ListedCall("confirmed", expect="True"), ListedCall("sampled"), ListedCall("rooted"))
    declared = {"elicitation": {}, "roots": {}, "sampling": {}}
    contract = observed(tmp_path, script("asking_server.py"), calls=calls, client_capabilities=declared).contract
    for records in (contract.calls, contract.audiences["stateless"].calls):
        assert [record.has_failed for record in records] == [False, False, False]
