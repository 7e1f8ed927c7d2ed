"""Seeded properties of the verdicts, against validators that share no code with the comparison.

Set PROPERTY_SEEDS for a longer run.
"""

import copy
import os
import random

import generate
import jsonschema
import jsonschema_rs
import pytest

from driftgate.compare.jobs import SchemaJob
from driftgate.compare.schemas.comparison import compare_schemas
from driftgate.schema.budget import Budget
from driftgate.schema.dialects import every_part
from driftgate.schema.inclusion import decide_inclusion

SEEDS = int(os.environ.get("PROPERTY_SEEDS", 300))
VALUES = [generate.arguments(random.Random(seed)) for seed in range(1500)]
# These rules are adjustments to plain inclusion, and have no mirror image.
ONE_WAY = ("field-added", "field-removed", "field-renamed", "object-", "openness", "undeclared-")


def cases():
    for seed in range(SEEDS):
        rng = random.Random(seed)
        old = generate.document(rng)
        yield seed, rng, old, generate.edited(rng, old)


def compare(old, new, keyword="inputSchema"):
    return compare_schemas(SchemaJob(keyword, old, new, 0.8), Budget())


def breaks(changes):
    return [change for change in changes if change.type == "breaking"]


def separating(accepting, rejecting):
    accepts, rejects = (jsonschema_rs.validator_for(schema).is_valid for schema in (accepting, rejecting))
    found = (value for value in VALUES if accepts(value) and not rejects(value))
    return next((value for value in found if separates(accepting, rejecting, value)), None)


def separates(accepting, rejecting, value):
    validator = jsonschema.Draft202012Validator
    return validator(accepting).is_valid(value) and not validator(rejecting).is_valid(value)


def lost_call(old, new, changes):
    """A value that only the old schema accepts. After a closing, it must fail for more than an undeclared name."""
    if not any(change.rule == "object-closed" for change in changes):
        return separating(old, new)
    reopened = copy.deepcopy(new)
    for _, part in every_part(reopened):
        for keyword in ("additionalProperties", "patternProperties", "unevaluatedProperties"):
            part.pop(keyword, None)
    return separating(old, {"anyOf": [new | {"$id": "urn:new"}, reopened | {"$id": "urn:reopened"}]})


def declared(schema):
    return {(path, name) for path, part in every_part(schema) for name in part.get("properties", ())}


@pytest.mark.parametrize("keyword", ["inputSchema", "outputSchema"])
def test_rewrite_that_keeps_the_meaning_is_at_most_a_patch(keyword):
    for seed, rng, old, _ in cases():
        for new in (old, generate.rewritten(rng, old)):
            assert {change.type for change in compare(old, new, keyword)} <= {"patch"}, seed


def test_no_value_refutes_an_inclusion_and_every_witness_holds():
    answers = []
    for seed, _, old, new in cases():
        for a, b in ((old, new), (new, old)):
            answer = decide_inclusion((a, b, False), Budget())
            answers.append(answer.included)
            if answer.included:
                assert separating(a, b) is None, seed
            elif answer.included is False:
                assert separates(a, b, answer.witness), seed
    assert answers.count(None) <= len(answers) / 100 < min(answers.count(True), answers.count(False))


def test_no_call_refutes_a_pass_and_every_witness_holds():
    witnessed = 0
    for seed, _, old, new in cases():
        changes = compare(old, new)
        found = breaks(changes)
        if not found and declared(new) <= declared(old):
            assert lost_call(old, new, changes) is None, seed
        for change in found:
            if change.evidence == "witness":
                witnessed += 1
                assert separates(old, new, change.witness), seed
    assert witnessed > SEEDS / 10


def test_input_that_breaks_is_an_output_that_breaks_the_other_way():
    mirrored = 0
    for seed, _, old, new in cases():
        as_input, as_output = compare(old, new), compare(new, old, "outputSchema")
        for change in breaks(as_output):
            assert change.evidence != "witness" or separates(old, new, change.witness), seed
        is_closed = any(
            part.get(key) is False
            for schema in (old, new)
            for _, part in every_part(schema)
            for key in ("additionalProperties", "unevaluatedProperties")
        )
        is_adjusted = any(word in c.rule for c in as_input + as_output for word in ONE_WAY)
        if not is_closed and not is_adjusted and declared(old) == declared(new):
            mirrored += 1
            assert bool(breaks(as_input)) == bool(breaks(as_output)), seed
    assert mirrored > SEEDS / 4


def test_accepting_one_break_never_covers_a_second():
    caught = 0
    for seed, rng, old, first in cases():
        second = generate.edited(rng, first)
        if declared(old) == declared(first) == declared(second):
            changes = compare(old, second)
            valid_so_far = {"allOf": [old | {"$id": "urn:old"}, first | {"$id": "urn:first"}]}
            if lost_call(valid_so_far, second, changes) is not None:
                caught += 1
                accepted = {change.id for change in breaks(compare(old, first))}
                assert {change.id for change in breaks(changes)} - accepted, seed
    assert caught > SEEDS / 30
