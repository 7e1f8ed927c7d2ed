"""What each kind of client gets: both eras, capable clients, late tools, and the messages that clients refuse."""

import json
from dataclasses import replace

import pytest
from repos import project, search
from servers.http_server import serving
from servers.running import listed, observed, script

from driftgate.check.comparison import ServerComparison
from driftgate.contract.baseline import serialise
from driftgate.contract.calls import ListedCall
from driftgate.contract.parts import PARTS
from driftgate.contract.snapshot import serialise_snapshot
from driftgate.observe import survey
from driftgate.policy.model import Policy
from driftgate.repository.readers import read_contract, read_snapshot

DUAL = {"tools": [search()], "eras": ["handshake", "stateless"]}
PLAIN = {"tools": [search()]}
MORE = {"tools": [search(), search(name="roots", description="Lists the roots.")]}
DOWN = {"broken": {"tools/list": {"result": None, "error": {"code": -32603, "message": "No store"}}}}
NULL_ERROR = {"broken": {"tools/list": {"error": None}}}
RISKY = (ListedCall("risky"),)


def found(baseline, live):
    """As a fork's check finds it, from the two files."""
    baseline, live = read_contract(serialise(baseline), "f"), read_snapshot(serialise_snapshot(live), "f")
    return ServerComparison(Policy()).result("s", baseline, live).changes


def said(changes):
    return [" ".join(filter(None, (change.rule, change.tool_name, change.audience))) for change in changes]


def before_format_3(contract):
    return replace(contract, **{part.attribute: None for part in PARTS if part.since == 3})


def habits(words):
    return script("calls_server.py", *words.split())


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (DUAL | MORE, DUAL, ["tool-removed roots"]),
        (DUAL | MORE, DUAL | MORE | {"stateless": PLAIN}, ["tool-removed roots stateless"]),
        (DUAL, DUAL | {"stateless": {"tools": [search(50)]}}, ["constraint-tightened search stateless"]),
        (DUAL, DUAL | {"stateless": DOWN}, ["listing-fails stateless"]),
        (DUAL, DUAL | {"stateless": NULL_ERROR}, ["message-refused stateless"]),
        (PLAIN, DUAL | {"stateless": NULL_ERROR}, ["protocol-changed", "message-refused stateless"]),
        (PLAIN, DUAL | {"stateless": {"tools": [search(title="Spelled otherwise")]}}, ["protocol-changed"]),
        (PLAIN | {"capable": MORE}, PLAIN, ["tool-removed roots capable"]),
        (DUAL | {"capable": MORE}, DUAL, ["tool-removed roots capable"]),
        (PLAIN | {"capable": MORE}, MORE, ["tool-added roots"]),
        (PLAIN, PLAIN | {"capable": DOWN}, ["listing-fails capable"]),
        (PLAIN | {"capable": DOWN}, PLAIN | {"capable": DOWN}, []),
        (PLAIN, PLAIN | NULL_ERROR, ["message-refused"]),
        (PLAIN | NULL_ERROR, PLAIN, ["message-mended"]),
        (PLAIN, PLAIN | {"initialize": {"serverInfo": {"name": "listing"}}}, ["message-refused"]),
    ],
)
def test_what_one_kind_of_client_loses_is_found_once(tmp_path, before, after, expected):
    baseline = observed(tmp_path, listed(tmp_path, before)).contract
    assert said(found(baseline, observed(tmp_path, listed(tmp_path, after), baseline=baseline))) == expected


@pytest.mark.parametrize("manners", [{}, {"streams": True}])
def test_the_same_holds_over_http(tmp_path, manners):
    with serving(DUAL | manners | {"capable": MORE}) as http:
        baseline = observed(tmp_path, url=f"{http.url}/mcp").contract
    with serving(DUAL | manners | {"stateless": NULL_ERROR}) as http:
        changes = found(baseline, observed(tmp_path, url=f"{http.url}/mcp", baseline=baseline))
    assert said(changes) == ["message-refused stateless", "tool-removed roots capable"]


def test_a_refusal_names_the_clients_and_the_value(tmp_path):
    baseline = observed(tmp_path, listed(tmp_path, PLAIN)).contract
    live = observed(tmp_path, listed(tmp_path, PLAIN | {"initialize": {"instructions": None}}), baseline=baseline)
    assert found(baseline, live)[0].description == (
        "In the answer to initialize, instructions is null, "
        "so the official TypeScript 1 and TypeScript 2 clients cannot connect."
    )


def test_a_call_whose_envelope_clients_refuse_has_failed(tmp_path):
    listing = PLAIN | {"replies": {"search": {"result": {"content": []}, "error": None}}}
    (record,) = observed(tmp_path, listed(tmp_path, listing), calls=(ListedCall("search"),)).contract.calls
    assert record.has_failed and "TypeScript 1" in record.detail


def test_an_older_baseline_is_held_to_nothing_that_it_lacks(tmp_path):
    command = listed(tmp_path, DUAL | {"capable": MORE, "stateless": NULL_ERROR})
    baseline = before_format_3(observed(tmp_path, command).contract)
    assert json.loads(serialise(baseline))["format"] == 2
    assert found(baseline, observed(tmp_path, command, baseline=baseline)) == []


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("dual keeps-era", "dual keeps-era fails-statelessly", ["call-fails risky stateless"]),
        ("dual keeps-era", "dual keeps-era fails", ["call-fails risky"]),
        ("dual keeps-era", "dual keeps-era fails-once-statelessly", []),
        ("dual keeps-era fails-statelessly", "dual keeps-era fails-statelessly", []),
        ("dual keeps-era fails-statelessly", "dual keeps-era fails", ["call-fails risky"]),
        ("", "dual keeps-era fails-statelessly", ["protocol-changed", "call-fails risky stateless"]),
    ],
)
def test_calls_are_made_in_each_era(tmp_path, before, after, expected):
    baseline = observed(tmp_path, habits(before), calls=RISKY).contract
    assert said(found(baseline, observed(tmp_path, habits(after), baseline=baseline, calls=RISKY))) == expected


def test_dropping_a_call_from_the_config_hides_no_stateless_break(tmp_path):
    baseline = observed(tmp_path, habits("dual"), calls=RISKY).contract
    live = observed(tmp_path, habits("dual fails-statelessly"), baseline=baseline)
    assert said(found(baseline, live)) == ["call-fails risky stateless"]


def test_the_base_server_shows_what_an_older_baseline_lacks(repo, cli):
    works, fails = ({"replies": {"search": {"result": {"content": [], "isError": failed}}}} for failed in (False, True))
    before = DUAL | works | {"capable": MORE}
    repo.write(project(extra="    calls: [{tool: search}]") | {"listing.json": json.dumps(before)})
    cli("snapshot")
    baseline = read_contract((repo.path / ".driftgate/tracker.json").read_bytes(), "f")
    repo.commit({".driftgate/tracker.json": serialise(before_format_3(baseline))})

    repo.commit({"notes.txt": "Nothing."}, "pr")
    done = cli("check", "--base", "main", "--json")
    assert (done.code, done.changes, done.json["results"][0]["baseline"]) == (0, [], "current")
    repo.commit({"listing.json": json.dumps(DUAL | works | {"stateless": fails})})
    done = cli("check", "--base", "main", "--json")
    assert (done.code, sorted(done.rules)) == (1, ["call-fails", "tool-removed"])


@pytest.fixture
def impatient(monkeypatch):
    """A check listens for no late tool that it does not know of."""
    monkeypatch.setattr(survey, "_LISTEN_SECONDS", 0)


def test_a_late_tool_is_part_of_the_contract(tmp_path, monkeypatch, impatient):
    monkeypatch.setattr("driftgate.client.late_tools._LONGEST_SECONDS", 3)
    baseline = observed(tmp_path, habits("may-change late 0.2")).contract
    assert baseline.late_tools == ["late"]

    def check(words, old=baseline, **plan):
        live = observed(tmp_path, habits(words), baseline=old, plan={"probes_revisions": False} | plan)
        return said(ServerComparison(Policy()).result("s", old, live).changes)

    assert check("may-change late 0.6", probes_revisions=True) == []
    assert check("may-change late 0.2", before_format_3(replace(baseline, tools=baseline.tools[:-1]))) == []
    assert check("may-change late 0.5 unannounced", probes_revisions=True) == ["tool-removed late"]


def test_a_tool_that_only_comes_later_than_it_did_is_not_removed(tmp_path, impatient):
    baseline = replace(observed(tmp_path, habits("may-change late 0.2")).contract, late_tools=[])
    assert found(baseline, observed(tmp_path, habits("may-change late 0.2"), baseline=baseline)) == []


def test_a_server_that_cannot_announce_anything_is_not_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "_FIRST_LISTEN_SECONDS", 3600)
    assert observed(tmp_path, habits("late 0.2")).contract.late_tools == []
