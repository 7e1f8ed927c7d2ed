"""Before/after pairs, each with the verdict that it should get.

`written` (for this project) and `reports` (rebuilt from public bug reports) are model-labelled. `frameworks` is
labelled by running both sides on FastMCP, the Python SDK or zod.
"""

import json
from pathlib import Path

import jsonschema_rs
import pytest
from compare.inline import compare

from driftgate import find_client_hazards
from driftgate.contract.model import Contract

FILES = sorted((Path(__file__).parent / "cases").glob("*.jsonl"))
CASES = [json.loads(line) for file in FILES for line in file.read_text("utf-8").splitlines()]
WORST_ALLOWED = {"safe": {"non-breaking", "patch"}, "client-hazard": {"non-breaking", "patch"}}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case):
    changes = compare(Contract(case["old"]), Contract(case["new"]))
    assert (changes[0].type if changes else "patch") in WORST_ALLOWED.get(case["expect"], {case["expect"]})
    assert all(change.evidence != "undecided" for change in changes)
    if "category" in case:
        assert [(change.category, change.severity) for change in changes] == [(case["category"], case["severity"])]
    migrations = [change.migration for change in changes if change.migration]
    if "automated" in case:
        assert any(migration.automated for migration in migrations) == case["automated"]
    for change in changes:
        if change.location.side == "inputSchema" and change.migration and change.migration.code_example:
            call = json.loads(change.migration.code_example)
            assert jsonschema_rs.is_valid(case["new"][0]["inputSchema"], call)
    if case["expect"] == "client-hazard":
        assert find_client_hazards(case["old"], case["new"]).value
