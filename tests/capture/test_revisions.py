import pytest
from servers.http_server import serving
from servers.running import captured, listed, observed, script

from driftgate.compare.revisions import compare_revisions
from driftgate.contract.baseline import serialise
from driftgate.contract.model import REVISIONS, Contract

OLDEST, MARCH, JUNE, NOVEMBER, STATELESS = REVISIONS
HANDSHAKE = dict.fromkeys(REVISIONS[:-1], True)
BOTH_ERAS = ["handshake", "stateless"]


def server(habits):
    return script("calls_server.py", *habits.split())


def starts(root):
    count = len((root / "starts").read_text())
    (root / "starts").unlink()
    return count


def rules(old, new):
    return [change.rule for change in compare_revisions(old, new)]


@pytest.mark.parametrize(
    ("habits", "stateless", "check_starts"),
    [
        ("", {STATELESS: False}, 1),
        ("dual", {STATELESS: True}, 1),
        ("dual keeps-era", {STATELESS: True}, 2),
        ("dies", {}, 2),
        ("greets-once", {STATELESS: False}, 4),
    ],
)
def test_a_check_learns_what_a_snapshot_did_in_the_fewest_starts(tmp_path, habits, stateless, check_starts):
    baseline = observed(tmp_path, server(habits)).contract
    assert (baseline.protocol_version, baseline.revisions) == (NOVEMBER, HANDSHAKE | stateless)
    starts(tmp_path)
    assert serialise(observed(tmp_path, server(habits), baseline=baseline).contract) == serialise(baseline)
    if "dies" not in habits:  # a start that is not waited for may not get as far as being counted
        assert starts(tmp_path) == check_starts


def test_silence_is_not_taken_for_an_answer(tmp_path):
    live = observed(tmp_path, server("silent"))
    assert (live.contract.revisions, [STATELESS in warning for warning in live.warnings]) == (HANDSHAKE, [True])


def test_a_server_that_holds_a_lock_is_not_misread(tmp_path):
    command = server("dual keeps-era locks")
    baseline = observed(tmp_path, command).contract
    for _ in range(3):
        assert observed(tmp_path, command, baseline=baseline).contract == baseline


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("dual", "", ["protocol-era-dropped"]),
        ("dual keeps-era", "", ["protocol-era-dropped"]),
        ("dual", "dies", ["protocol-unconfirmed"]),
        ("", "dual keeps-era", ["protocol-changed"]),
        ("", "dies", []),
        ("", "greets-once", []),
    ],
)
def test_a_change_of_manners(tmp_path, before, after, expected):
    baseline = observed(tmp_path, server(before)).contract
    live = observed(tmp_path, server(after), baseline=baseline).contract
    assert (rules(baseline, live), live.protocol_version) == (expected, NOVEMBER)
    assert serialise(live) == serialise(observed(tmp_path, server(after)).contract)


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ({"revisions": [MARCH, JUNE, NOVEMBER]}, ["protocol-revision-dropped"]),
        ({"revisions": [OLDEST, MARCH, JUNE]}, ["protocol-revision-dropped"]),
        ({"eras": ["stateless"]}, ["protocol-era-dropped", "protocol-changed"]),
        ({"revisions": ["2025-12-31"]}, ["protocol-unknown"]),
    ],
)
@pytest.mark.parametrize("transport", ["stdio", "/mcp", "/sse"])
def test_a_lost_revision_is_seen_on_every_transport(tmp_path, transport, now, expected):
    def contract(manners, baseline=None):
        listing = {"tools": []} | manners
        if transport == "stdio":
            return observed(tmp_path, listed(tmp_path, listing), baseline=baseline).contract
        with serving(listing) as http:
            return observed(tmp_path, url=http.url + transport, baseline=baseline).contract

    baseline = contract({})
    assert baseline.revisions == HANDSHAKE | {STATELESS: False}
    assert rules(baseline, contract(now, baseline)) == expected


@pytest.mark.parametrize(
    ("manners", "pinned", "before", "listed_in", "expected"),
    [
        ({"eras": BOTH_ERAS}, None, NOVEMBER, NOVEMBER, []),
        ({"eras": BOTH_ERAS}, None, STATELESS, NOVEMBER, ["protocol-changed"]),
        ({"eras": BOTH_ERAS}, STATELESS, JUNE, STATELESS, ["protocol-changed"]),
        ({}, None, STATELESS, NOVEMBER, ["protocol-era-dropped"]),
        ({}, OLDEST, OLDEST, OLDEST, []),
        ({"revisions": [NOVEMBER]}, None, JUNE, NOVEMBER, ["protocol-changed"]),
        ({"eras": ["stateless"]}, None, NOVEMBER, STATELESS, ["protocol-era-dropped"]),
    ],
)
def test_a_format_1_baseline_is_held_only_to_its_era(tmp_path, manners, pinned, before, listed_in, expected):
    live = captured(tmp_path, listed(tmp_path, {"tools": []} | manners), protocol=pinned, baseline=before)
    assert (live.protocol_version, rules(Contract(protocol_version=before), live)) == (listed_in, expected)


def test_without_the_probe_revisions_are_carried_over_unless_they_are_plainly_wrong(tmp_path):
    baseline = observed(tmp_path, server("dual keeps-era")).contract
    starts(tmp_path)
    quick = {"baseline": baseline, "plan": {"probes_revisions": False}}
    assert (observed(tmp_path, server(""), **quick).contract, starts(tmp_path)) == (baseline, 1)
    moved = observed(tmp_path, listed(tmp_path, {"tools": [], "eras": ["stateless"]}), **quick).contract
    assert rules(baseline, moved) == ["protocol-era-dropped"]
