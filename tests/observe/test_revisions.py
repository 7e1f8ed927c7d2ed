import pytest
from servers.http_server import serving
from servers.running import captured, listed, observed, script

from driftgate.compare.revisions import compare_revisions
from driftgate.contract.baseline import serialise
from driftgate.contract.calls import ListedCall
from driftgate.contract.model import REVISIONS, Contract
from driftgate.observe import probes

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
        ("", {STATELESS: False}, 2),
        ("dual", {STATELESS: True}, 2),
        ("dual keeps-era", {STATELESS: True}, 2),
        ("dies", {}, 3),
        ("greets-once", {STATELESS: False}, 5),
        ("no-id", {STATELESS: False}, 2),
    ],
)
def test_a_drift_run_learns_what_a_snapshot_did_in_the_fewest_starts(tmp_path, habits, stateless, check_starts):
    baseline = observed(tmp_path, server(habits)).contract
    assert (baseline.protocol_version, baseline.revisions) == (NOVEMBER, HANDSHAKE | stateless)
    starts(tmp_path)
    live = observed(tmp_path, server(habits), baseline=baseline, plan={"is_drift": True})
    assert serialise(live.contract) == serialise(baseline)
    assert starts(tmp_path) == check_starts


@pytest.mark.parametrize("habits", ["", "dual", "dual keeps-era", "no-id", "greets-once"])
def test_a_start_that_outlasts_every_short_wait_gives_the_same_baseline(tmp_path, monkeypatch, habits):
    prompt = observed(tmp_path, server(habits)).contract
    monkeypatch.setattr(probes, "_HEAD_START_SECONDS", 0)
    assert observed(tmp_path, server(habits)).contract == prompt


def test_a_repeated_handshake_that_is_too_slow_changes_no_baseline(tmp_path, monkeypatch):
    prompt = observed(tmp_path, server("dual keeps-era")).contract
    monkeypatch.setattr(probes, "_PATIENCE_SECONDS", 0)
    assert observed(tmp_path, server("dual keeps-era")).contract == prompt


def test_a_server_that_cannot_start_without_its_fixture_is_still_asked(tmp_path):
    settings = {"calls": (ListedCall("risky"),), "before_calls": 'touch "$DRIFTGATE_SCRATCH/fixture"'}
    command = server("dual keeps-era needs-fixture")
    baseline = observed(tmp_path, command, **settings).contract
    assert baseline.revisions == HANDSHAKE | {STATELESS: True}
    assert observed(tmp_path, command, baseline=baseline, **settings).contract == baseline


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


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
def test_a_call_that_ends_the_conversation_costs_no_revision(tmp_path, path):
    broken = {"tools": [{"name": "t"}], "statuses": {"tools/call": 401}}
    with serving(broken) as http:
        contract = observed(tmp_path, url=http.url + path, calls=(ListedCall("t"),)).contract
    assert (contract.calls[0].has_failed, contract.revisions) == (True, HANDSHAKE | {STATELESS: False})


def test_silence_over_sse_is_not_waited_out(tmp_path, monkeypatch):
    monkeypatch.setattr(probes, "_HEAD_START_SECONDS", 0)
    monkeypatch.setattr(probes, "_PATIENCE_SECONDS", 0)
    with serving({"tools": [], "ignores": "server/discover"}) as http:
        assert observed(tmp_path, url=http.url + "/sse", timeout=3600).contract.revisions == HANDSHAKE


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
    assert (observed(tmp_path, server(""), **quick).contract.revisions, starts(tmp_path)) == (baseline.revisions, 1)
    moved = observed(tmp_path, listed(tmp_path, {"tools": [], "eras": ["stateless"]}), **quick).contract
    assert rules(baseline, moved) == ["protocol-era-dropped"]
