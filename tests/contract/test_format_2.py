import json
from pathlib import Path

import pytest

from driftgate.contract.baseline import serialise
from driftgate.contract.items import without
from driftgate.contract.observation import Observation
from driftgate.contract.snapshot import serialise_snapshot
from driftgate.errors import EvolutionError
from driftgate.repository.readers import read_contract, read_snapshot

SAMPLES = Path(__file__).parent / "samples"
SAMPLE = (SAMPLES / "format-2.json").read_bytes()


def test_the_sample_opens_whole_and_is_written_back_as_it_was():
    contract = read_contract(SAMPLE, "f")
    assert [record.outcome for record in contract.calls] == ["worked", "worked", "tool-error", "unstable", "worked"]
    assert (contract.revisions["2026-07-28"], contract.stdout) == (True, ("Notes ready in …",))
    assert json.loads(serialise(contract)) == without(json.loads(SAMPLE), "revisionRoutes")


def test_format_1_records_none_of_it():
    contract = read_contract((SAMPLES / "format-1.json").read_bytes(), "f")
    assert (contract.calls, contract.revisions, contract.views, contract.stdout) == (None,) * 4


def test_a_snapshot_carries_the_package():
    observation = Observation(read_contract(SAMPLE, "f"), ("Mind this.",), {"package": {"tried": True}}, replayed=())
    assert read_snapshot(serialise_snapshot(observation), "f") == observation


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


@pytest.mark.parametrize("junk", [None, 1, "x", [1], {"x": 1}])
def test_any_damage_is_read_or_named(junk):
    whole = json.loads(SAMPLE)
    whole["observed"] = {"replayed": whole["calls"][:1], "warnings": ["a"], "package": {}}
    text = json.dumps(whole)
    refused = 0
    for *parents, last in filter(None, places(whole)):
        parent = document = json.loads(text)
        for key in parents:
            parent = parent[key]
        parent[last] = junk
        try:
            serialise_snapshot(read_snapshot(json.dumps(document).encode(), "f"))
        except EvolutionError as error:
            refused += bool(error.suggestion)
    assert refused > 50


@pytest.mark.parametrize("key", ["calls", "revisions", "views", "stdout"])
def test_a_lost_key_does_not_pass_for_an_unrecorded_one(key):
    document = json.loads(SAMPLE)
    del document[key]
    with pytest.raises(EvolutionError, match=f"{key} is missing"):
        read_contract(json.dumps(document).encode(), "f")
