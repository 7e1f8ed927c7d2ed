"""Making and recording calls, on real server processes."""

import json

import pytest
from servers.http_server import serving
from servers.running import failure, listed, observed, script

from driftgate.compare.calls import are_calls_stale, coverage, with_call_changes
from driftgate.compare.greeting import compare_greetings
from driftgate.compare.stdout import stdout_hazards
from driftgate.contract.baseline import serialise
from driftgate.contract.calls import ListedCall
from driftgate.contract.snapshot import serialise_snapshot
from driftgate.observe.calls import calling, validation
from driftgate.repository.readers import read_contract, read_snapshot

ADD = ListedCall("add", {"text": "milk"}, "made")
GET = ListedCall("get", {"id": "${calls.made.note.id}"})
RISKY = ListedCall("risky")
FLAKY = ListedCall("flaky")
NO_PROBE = {"probes_revisions": False}


def run(root, *calls, habits="", baseline=None, plan=NO_PROBE, **settings):
    (root / "starts").write_text("")
    command = script("calls_server.py", *habits.split())
    return observed(root, command, calls=calls, baseline=baseline, plan=plan, **settings)


def starts(root):
    return len((root / "starts").read_text())


def outcomes(contract):
    return [record.outcome for record in contract.calls]


def rules(baseline, live):
    return [change.rule for change in with_call_changes([], baseline, live.compared)]


def test_a_snapshot_records_shapes_and_gives_the_same_bytes_twice(tmp_path):
    first, second = (run(tmp_path, ADD, GET) for _ in range(2))
    assert serialise(first.contract) == serialise(second.contract)
    assert (starts(tmp_path), first.warnings) == (2, ())
    added, fetched = json.loads(serialise(first.contract))["calls"]
    note = {"type": "object", "fields": {"text": "string"}}
    assert added["result"]["text"]["fields"]["byId"] == {"type": "object", "values": note}
    assert fetched == {
        "tool": "get",
        "arguments": {"id": "${calls.made.note.id}"},
        "outcome": "worked",
        "readsAsError": False,
        "result": {"content": ["text"], "text": note},
    }


def test_an_unchanged_check_takes_one_start_for_each_era(tmp_path):
    baseline = run(tmp_path, ADD, GET, plan={}).contract
    live = run(tmp_path, ADD, GET, baseline=baseline, plan={})
    assert (starts(tmp_path), rules(baseline, live), live.contract) == (2, [], baseline)
    assert (coverage(live), are_calls_stale(baseline, live, baseline)) == ((2, 2, 6), False)


def test_each_start_gets_a_new_scratch_folder_that_before_calls_fills(tmp_path):
    prepare = 'test -z "$(ls "$DRIFTGATE_SCRATCH")"; echo \'{"a": 1}\' > "$FILE"; touch "$DRIFTGATE_SCRATCH/more"'
    call = ListedCall("read", {"path": "${DRIFTGATE_SCRATCH}/file"})
    live = run(tmp_path, call, before_calls=prepare, env={"FILE": "${DRIFTGATE_SCRATCH}/file"})
    assert outcomes(live.contract) == ["worked"]
    assert live.contract.calls[0].call == call


def test_before_calls_runs_only_for_calls_and_its_failure_is_an_error(tmp_path):
    run(tmp_path, before_calls="false")
    error = failure(tmp_path, script("calls_server.py"), calls=(RISKY,), before_calls="echo no fixture; false")
    assert (error.message, error.log) == ("The before-calls script exited with status 1.", "no fixture")


def test_editing_or_dropping_a_call_hides_no_break(tmp_path):
    baseline = run(tmp_path, RISKY).contract
    for calls, fresh in (((), []), ((ADD,), ["worked"])):
        live = run(tmp_path, *calls, habits="fails", baseline=baseline)
        assert (rules(baseline, live), outcomes(live.contract)) == (["call-fails"], fresh)
        assert are_calls_stale(baseline, live, baseline)
        assert "no longer lists risky {}" in live.warnings[-1]
        assert not are_calls_stale(live.contract, live, baseline)


@pytest.mark.parametrize(("habit", "words"), [("crashes", "exited with status 7"), ("hangs", "silent after 2 s")])
def test_the_calls_after_a_crash_or_a_hang_do_not_pass(tmp_path, habit, words):
    baseline = run(tmp_path, ADD, RISKY, GET).contract
    live = run(tmp_path, habits=habit, baseline=baseline, timeout=2)
    failed, unchecked = with_call_changes([], baseline, live.compared)
    assert (failed.rule, failed.tool_name, words in failed.call.after) == ("call-fails", "risky", True)
    assert (unchecked.rule, unchecked.type, unchecked.tool_name) == ("call-unchecked", "breaking", "get")
    assert coverage(live) == (2, 1, 6)


def test_calls_that_guard_nothing_are_named(tmp_path):
    missing = ListedCall("get", {"id": "${calls.made.absent}"})
    live = run(tmp_path, ADD, RISKY, FLAKY, missing, habits="fails")
    assert outcomes(live.contract) == ["worked", "tool-error", "unstable", "unchecked"]
    failing, unstable, unmade = live.warnings
    assert ("Broken." in failing, "unstable" in unstable, "${calls.made.absent}" in unmade) == (True, True, True)


def test_an_unstable_call_costs_a_harmless_change_nothing(tmp_path):
    baseline = run(tmp_path, FLAKY).contract
    for _ in range(2):
        live = run(tmp_path, FLAKY, baseline=baseline)
        assert (rules(baseline, live), are_calls_stale(baseline, live, baseline)) == ([], False)


def test_no_secret_or_path_reaches_a_record(tmp_path):
    settings = {"env": {"API_KEY": "swordfish-pie"}}
    baseline = run(tmp_path, ListedCall("secret"), **settings).contract
    assert list(baseline.calls[0].shape.parts["text"].fields) == ["key"]
    live = run(tmp_path, ListedCall("secret"), habits="fails", baseline=baseline, **settings)
    assert live.replayed[0].detail == "Bad key [redacted]"
    assert b"Bad key" not in serialise(live.contract)


def test_a_snapshot_file_carries_the_replay_and_is_a_valid_baseline(tmp_path):
    baseline = run(tmp_path, RISKY).contract
    live = run(tmp_path, ADD, FLAKY, habits="fails", baseline=baseline)
    data = serialise_snapshot(live)
    assert (read_snapshot(data, "f").replayed, read_snapshot(data, "f").warnings) == (live.replayed, live.warnings)
    assert serialise(read_contract(data, "f")) == serialise(live.contract)
    assert with_call_changes([], baseline, read_snapshot(data, "f").compared)[0].call.after == "tool error: Broken."
    assert rules(baseline, read_snapshot(serialise(live.contract), "f")) == ["call-unchecked"]


def test_skipped_calls_are_carried_over_and_never_pass_for_results(tmp_path):
    baseline = run(tmp_path, RISKY).contract
    live = run(tmp_path, RISKY, habits="crashes", baseline=baseline, plan={"makes_calls": False} | NO_PROBE)
    assert (live.contract, rules(baseline, live), coverage(live).made) == (baseline, [], 0)
    assert rules(baseline, read_snapshot(serialise_snapshot(live), "f")) == ["call-unchecked"]


def test_skipping_the_calls_does_not_fault_one_that_the_change_recorded(tmp_path):
    base, proposed = run(tmp_path, RISKY).contract, run(tmp_path, RISKY, ADD).contract
    live = run(tmp_path, RISKY, ADD, baseline=base, plan={"makes_calls": False} | NO_PROBE)
    changes = with_call_changes([], proposed, live.contract, was_replayed=False)
    assert ({change.type for change in changes} - {"patch"}, are_calls_stale(proposed, live, base)) == (set(), False)


def test_new_text_on_stdout_is_a_hazard(tmp_path):
    quiet = run(tmp_path, RISKY).contract
    noisy = run(tmp_path, RISKY, habits="banner prints", baseline=quiet)
    assert noisy.contract.stdout == ("Notes ready in …",)
    assert [hazard.path for hazard in stdout_hazards(quiet, noisy.compared)] == ["stdout", "risky.calls"]
    again = run(tmp_path, RISKY, habits="banner prints", baseline=noisy.contract)
    assert stdout_hazards(noisy.contract, again.compared) == []


def test_text_that_runs_into_the_first_response_is_a_break(tmp_path):
    banner, unended = (run(tmp_path, habits=habits).contract for habits in ("banner", "unended"))
    assert [(change.rule, change.path) for change in compare_greetings(banner, unended)] == [
        ("listing-refused", "stdout")
    ]
    assert [*compare_greetings(unended, unended), *compare_greetings(unended, banner)] == []


@pytest.mark.parametrize("era", ["handshake", "stateless"])
@pytest.mark.parametrize(("path", "manners"), [("/mcp", {}), ("/mcp", {"streams": True}), ("/sse", {})])
def test_calls_and_views_on_every_transport(tmp_path, era, path, manners):
    schema = {"type": "object", "properties": {"zone": {"type": "string", "x-mcp-header": "Zone"}}}
    views = [{"name": name, "_meta": {"ui": {"resourceUri": f"ui://{name}"}}} for name in ("there", "lost")]
    listing = {
        "eras": [era],
        "tools": [{"name": "échø", "inputSchema": schema}, *views],
        "replies": {"échø": "echo", "ui://there": {"result": {"contents": [{"uri": "ui://there", "text": ""}]}}},
    }
    calls = (ListedCall("absent"), ListedCall("échø", {"zone": "eu"}))
    over_stdio = observed(tmp_path, listed(tmp_path, listing), calls=calls, plan=NO_PROBE).contract
    with serving(listing | manners) as server:
        contract = observed(tmp_path, url=server.url + path, calls=calls, plan=NO_PROBE).contract
    assert (outcomes(contract), contract) == (["protocol-error", "worked"], over_stdio)
    assert contract.views == {"ui://lost": False, "ui://there": True}
    if era == "stateless" and path == "/mcp":
        sent = server.requests[-1][1]
        assert (sent["Mcp-Name"], sent["Mcp-Param-Zone"]) == ("=?base64?w6ljaMO4?=", "eu")


def echoed(root, output_schema, *arguments):
    listing = {"tools": [{"name": "t", "outputSchema": output_schema}], "replies": {"t": "echo"}}
    calls = tuple(ListedCall("t", each) for each in arguments)
    return observed(root, listed(root, listing), calls=calls, plan=NO_PROBE).contract


def test_results_are_held_to_the_output_schema(tmp_path):
    schema = {"type": "object", "properties": {"at": {"format": "date"}, "n": {"type": "integer"}}}
    contract = echoed(tmp_path, schema, {"at": "2026-01-31", "n": 1}, {"at": "today"}, {"n": None})
    assert outcomes(contract) == ["worked", "invalid", "invalid"]
    assert contract.calls[1].detail == 'structuredContent.at breaks the rule "format" of the tool\'s outputSchema'


def test_a_hostile_output_schema_leaves_the_call_unchecked(tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "_SECONDS_EACH", 0.2)
    levels = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(60)}
    schema = {"$ref": "#/$defs/d0", "$defs": levels | {"d60": {"type": "string"}}}
    assert outcomes(echoed(tmp_path, schema, {})) == ["unchecked"]


def test_a_result_past_the_limit_is_unchecked_and_the_next_call_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(calling, "MAX_RESULT_BYTES", 1_000)
    assert outcomes(echoed(tmp_path, None, {"a": "x" * 1_000}, {"a": "x"})) == ["unchecked", "worked"]
    # The limit is on bytes as they are sent, and each of these characters takes three.
    assert outcomes(echoed(tmp_path, None, {"a": "字" * 200}, {"a": "字" * 400})) == ["worked", "unchecked"]


def test_a_refused_call_notes_what_the_input_schema_rejects(tmp_path):
    schema = {"properties": {"rows": {"items": {"properties": {"n": {"maximum": 1}}}}}, "required": ["q"]}
    command = listed(tmp_path, {"tools": [{"name": "t", "inputSchema": schema}]})
    live = observed(tmp_path, command, calls=(ListedCall("t", {"rows": [{"n": 2}]}),), plan=NO_PROBE)
    assert live.contract.calls[0].rejected == {("q",), ("rows", "*", "n")}


def test_a_server_on_the_real_sdk(tmp_path):
    contract = observed(tmp_path, script("sdk_server.py"), calls=(ListedCall("add", {"a": 1}),)).contract
    assert (contract.tools[0]["inputSchema"]["required"], contract.greeting["instructions"]) == (["a"], "Adds numbers.")
    assert (list(contract.revisions.values()), contract.protocol_version) == ([True] * 5, "2025-11-25")
    assert contract.calls[0].shape.parts["structuredContent"].fields["result"].types == {"number"}


def answered(root, words, call=RISKY, baseline=None):
    listing = {
        "tools": [{"name": "risky"}],
        "replies": {"risky": {"result": {"content": [{"type": "text", "text": words}]}}},
    }
    return observed(root, listed(root, listing), calls=(call,), baseline=baseline, plan=NO_PROBE)


def test_a_call_that_always_read_as_an_error_is_named_and_covers_nothing(tmp_path):
    first = answered(tmp_path, '{"success": false, "error": "401"}')
    assert ("guards nothing" in first.warnings[0], coverage(first)) == (True, (1, 0, 1))
    assert rules(first.contract, answered(tmp_path, '{"hits": []}', baseline=first.contract)) == ["result-extended"]


def test_an_older_record_of_an_error_is_neither_red_nor_stale_and_a_snapshot_may_replace_it(tmp_path):
    recorded = serialise(answered(tmp_path, "Found.").contract)
    older = read_contract(recorded.replace(b'"readsAsError": false,', b""), "f")
    live = answered(tmp_path, "Error: no Redis", baseline=older)
    assert (rules(older, live), rules(older, read_snapshot(serialise_snapshot(live), "f"))) == ([], [])
    assert [are_calls_stale(proposed, live, older) for proposed in (older, live.contract)] == [False, False]
    assert outcomes(live.contract) == ["content-error"]


def test_the_base_s_expectation_holds_whatever_the_change_expects(tmp_path):
    baseline = answered(tmp_path, "plan: pro", ListedCall("risky", expect="pro")).contract
    baseline = read_contract(serialise(baseline), "f")
    live = answered(tmp_path, "plan: free", ListedCall("risky", expect="free"), baseline)
    assert (rules(baseline, live), are_calls_stale(baseline, live, baseline)) == (["call-fails"], True)
    mistaken = answered(tmp_path, "plan: pro", ListedCall("risky", expect="gold"), baseline)
    assert (rules(baseline, mistaken), "guards nothing" in mistaken.warnings[0]) == ([], True)
