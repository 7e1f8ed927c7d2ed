import json

import pytest
from contract.test_format_2 import places
from repos import ROOT

from driftgate.check.comparison import ServerComparison
from driftgate.contract.audiences import listing_for
from driftgate.contract.baseline import serialise
from driftgate.errors import EvolutionError
from driftgate.policy.model import Policy
from driftgate.repository.readers import read_contract

SAMPLE = (ROOT / "tests/samples/format-3/.driftgate/notes.json").read_bytes()
WHOLE = read_contract(SAMPLE, "f")


def test_the_sample_opens_whole_and_is_written_back_as_it_was():
    stateless, capable = listing_for(WHOLE, "stateless"), listing_for(WHOLE, "capable")
    assert [record.outcome for record in WHOLE.calls] == ["worked", "content-error", "worked"]
    assert [record.outcome for record in stateless.calls] == ["worked", "content-error", "protocol-error"]
    assert (stateless.tools, capable.tools[0]["name"], capable.calls) == (WHOLE.tools, "list_roots", None)
    assert (WHOLE.late_tools, WHOLE.http["clients"], WHOLE.refused_messages[0]["at"]) == (
        ["sync"],
        "many",
        "instructions",
    )
    assert serialise(WHOLE) == SAMPLE


@pytest.mark.parametrize("junk", [None, 1, "x", [1], {"x": 1}])
def test_any_damage_to_the_new_parts_is_compared_or_named(junk):
    refused = 0
    for *parents, last in filter(None, places(json.loads(SAMPLE))):
        if [*parents, last][0] not in ("audiences", "http", "lateTools", "refusedMessages") or "tools" in parents:
            continue
        parent = document = json.loads(SAMPLE)
        for key in parents:
            parent = parent[key]
        parent[last] = junk
        try:
            damaged = read_contract(json.dumps(document).encode(), "f")
        except EvolutionError as error:
            refused += bool(error.suggestion)
        else:
            ServerComparison(Policy()).changes("s", damaged, WHOLE)
            ServerComparison(Policy()).changes("s", WHOLE, damaged)
    assert refused > 30


@pytest.mark.parametrize(
    "edit",
    [
        lambda document: document["http"].clear(),
        lambda document: document["http"]["statuses"].pop("no-token"),
        lambda document: document["audiences"].pop("capable"),
        lambda document: document["audiences"].update(stateless={"unlisted": True}),
        lambda document: document["refusedMessages"].append(document["refusedMessages"][0] | {"at": "error"}),
    ],
)
def test_a_baseline_that_is_edited_to_promise_less_is_stale(edit):
    document = json.loads(SAMPLE)
    edit(document)
    comparison = ServerComparison(Policy())
    assert comparison.any_matter(comparison.changes("s", read_contract(json.dumps(document).encode(), "f"), WHOLE))
