"""The quick test for a respelling must say exactly what the full comparison would."""

import copy
import os
import random

import generate
import pytest

from driftgate.compare.answers import answer
from driftgate.compare.jobs import SchemaJob
from driftgate.compare.schemas.comparison import compare_schemas, rewritten
from driftgate.schema.budget import Budget
from driftgate.schema.dialects import every_part
from driftgate.schema.spelling import differ_only_in_spelling

SEEDS = int(os.environ.get("PROPERTY_SEEDS", 300))
STRING, NULL = {"type": "string"}, {"type": "null"}
MODEL = {"type": "object", "properties": {"a": STRING}, "required": ["a"], "title": "Model"}
REFERENCE = {"$ref": "#/$defs/it"}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
NOTES = [{"description": "One."}, {"description": "Two."}, {"default": None}, {"default": 1}, {"default": True}]
NOTES += [{"deprecated": True}, {"format": "int32"}, {"format": "uuid4"}, {"contentEncoding": "base64"}]


def root(field, definition=None):
    definitions = {} if definition is None else {"$defs": {"it": definition}}
    return {"type": "object", "properties": {"x": field}, **definitions}


def nullable(schema):
    return schema | {"type": [schema["type"], "null"]}


@pytest.mark.parametrize("side", ["inputSchema", "outputSchema"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (root(MODEL), root(REFERENCE, MODEL)),
        (root(MODEL | {"title": "Outer"}) | DRAFT_7, root({"allOf": [REFERENCE], "title": "Outer"}, MODEL)),
        (root(nullable(MODEL)), root({"anyOf": [REFERENCE, NULL]}, MODEL)),
        (root(nullable(STRING) | {"maxLength": 5}), root({"anyOf": [NULL, STRING | {"maxLength": 5}]})),
        (root(nullable(STRING) | {"maxLength": 5}), root({"anyOf": [STRING, NULL], "maxLength": 5})),
        (root(nullable(STRING) | {"enum": ["a", None]}), root({"anyOf": [STRING | {"const": "a"}, NULL]})),
    ],
)
def test_a_respelling_costs_no_steps_and_gives_the_finding_of_the_full_comparison(old, new, side):
    job = SchemaJob(side, old, new, 0.8)
    assert answer(job, Budget(steps=0)) == compare_schemas(job, Budget()) == [rewritten(job)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (root({"default": 1}), root(REFERENCE, {"default": True})),
        (root(STRING), root(REFERENCE, STRING | {"description": "New."})),
        (root(nullable(STRING) | {"enum": ["a"]}), root({"anyOf": [STRING | {"enum": ["a"]}, NULL]})),
        (root({"type": ["integer", "number"]}), root({"oneOf": [{"type": "integer"}, {"type": "number"}]})),
        (root(STRING | {"maxLength": 5}) | DRAFT_7, root(REFERENCE | {"maxLength": 5}, STRING) | DRAFT_7),
        (root({"prefixItems": [STRING]}), root({"prefixItems": [STRING]}) | DRAFT_7),
        (root({"contentEncoding": "base64"}), root({"$ref": "#/$defs/it"}, {"contentEncoding": "base64url"})),
        (root({"minLength": -1}), root(REFERENCE, {"minLength": -1})),
        (root(STRING), root({"$ref": "#/$defs/it/items"}, {"$id": "https://example.com/", "items": STRING})),
        (root({}), root(REFERENCE, REFERENCE)),
        (root({}), root(REFERENCE)),
        (root({"anyOf": [MODEL, {"type": "object"}]}), root({"anyOf": [{"type": "object"}, MODEL]})),
        (MODEL, {"$ref": "#/$defs/it", "$defs": {"it": MODEL}}),
    ],
)
def test_a_near_miss_is_left_to_the_full_comparison(old, new):
    assert not differ_only_in_spelling(old, new)


def plain_schema(rng, depth=2):
    kinds = rng.sample(generate.TYPES, rng.choice([1, 1, 2])) + rng.choice([[], ["null"]])
    schema = {"type": list(dict.fromkeys(kinds))} | rng.choice([{}, *NOTES]) | generate.keyword(rng, 0, kinds[0])
    if depth and "object" in kinds:
        schema["properties"] = {name: plain_schema(rng, depth - 1) for name in "ab"}
        schema |= rng.choice([{}, {"required": ["a"]}, {"additionalProperties": False}])
    if depth and "array" in kinds:
        schema["items"] = plain_schema(rng, depth - 1)
    if depth and rng.random() < 0.15:
        return {rng.choice(["anyOf", "oneOf"]): [schema, plain_schema(rng, depth - 1)]}
    return schema


def carelessly_respelled(rng, document):
    """Moves keywords about with no regard for their meaning, so that some results are the same and some are not."""
    document = copy.deepcopy(document) | {"$defs": {}}
    for index, (_, part) in enumerate(every_part(document)[:0:-1]):
        if rng.random() < 0.5:
            continue
        moved = {keyword: part.pop(keyword) for keyword in list(part) if keyword == "type" or rng.random() < 0.9}
        if rng.random() < 0.05:
            moved |= rng.choice(NOTES)
        if "type" in moved and "anyOf" not in part and rng.random() < 0.5:
            notes = {key: moved.pop(key) for key in ("description", "default", "deprecated") if key in moved}
            part.update(notes if rng.random() < 0.7 else {})
            branches = [copy.deepcopy(moved) | {"type": name} for name in moved["type"]]
            part["anyOf"] = [branches[0] | (notes if notes.keys() - part.keys() else {}), *branches[1:]]
        else:
            document["$defs"][f"d{index}"] = moved
            part["$ref"] = f"#/$defs/d{index}"
    return document


def test_every_yes_is_borne_out_by_the_full_comparison():
    answers = []
    for seed in range(SEEDS):
        rng = random.Random(seed)
        old = {"type": "object", "properties": {name: plain_schema(rng) for name in "xy"}}
        new = carelessly_respelled(rng, old)
        answers.append(differ_only_in_spelling(old, new))
        if answers[-1]:
            job = SchemaJob(rng.choice(["inputSchema", "outputSchema"]), *rng.sample([old, new], 2), 0.8)
            assert compare_schemas(job, Budget()) == [rewritten(job)], seed
    assert min(answers.count(True), answers.count(False)) > SEEDS // 5


def test_respelled_fields_cost_nothing_beside_a_real_edit():
    def steps(count):
        old = {f"f{n}": nullable(MODEL) | {"description": str(n)} for n in range(count)}
        new = {f"f{n}": {"anyOf": [REFERENCE, NULL], "description": str(n)} for n in range(count)}
        before = root(STRING) | {"properties": old | {"x": {"type": "integer"}}}
        after = root(STRING, MODEL) | {"properties": new | {"x": {"type": "number"}}}
        budget = Budget()
        assert [change.rule for change in answer(SchemaJob("inputSchema", before, after, 0.8), budget)] == [
            "type-widened"
        ]
        return budget.used

    assert steps(41) - steps(1) < 40 * 30


@pytest.mark.parametrize("present", [STRING | {"not": NULL}, STRING | {"enum": ["a"]}, STRING | {"anyOf": [STRING]}])
def test_a_list_of_types_is_not_an_optional_value_where_another_keyword_refuses_null(present):
    job = SchemaJob("inputSchema", root({"anyOf": [present, NULL]}), root(nullable(present)), 0.8)
    assert [change.witness for change in answer(job, Budget()) if change.type == "breaking"] == [{"x": None}]
