import json

import pytest
from servers.running import captured, failure, faulty, listed, names

from driftgate import sizes
from driftgate.contract.baseline import serialise
from driftgate.repository.readers import read_contract

ODD_TOOLS = [
    {"name": "a", "inputSchema": True, "annotations": {"readOnlyHint": "true", "x": 0}, "unknown": [1.0, 10**30, None]},
    {"name": "a", "description": "lone \ud800, line\u2028separator, é"},
    {"name": "b", "inputSchema": {"type": "object", "properties": {"p": {"x-mcp-header": "bad header"}}}},
]


@pytest.mark.parametrize("era", ["handshake", "stateless"])
def test_every_page_of_every_list_reaches_the_baseline_as_sent(tmp_path, era):
    lists = {
        "tools": ODD_TOOLS,
        "prompts": [{"name": f"p{n}"} for n in range(5)],
        "resources": [{"uri": f"r:{n}", "name": "r"} for n in range(3)],
        "resourceTemplates": [{"uriTemplate": f"t{n}:{{id}}"} for n in range(3)],
    }
    command = listed(tmp_path, lists | {"pageSize": 2, "eras": [era], "initialize": {"instructions": "Hello."}})
    contract = read_contract(serialise(captured(tmp_path, command, client_capabilities={"roots": {}})), "baseline")
    seen = [contract.tools, contract.prompts, contract.resources, contract.resource_templates]
    assert json.dumps(seen, sort_keys=True) == json.dumps(list(lists.values()), sort_keys=True)
    assert contract.greeting == {"instructions": "Hello.", "serverInfo": {"name": "listing"}}
    assert contract.protocol_version == {"handshake": "2025-11-25", "stateless": "2026-07-28"}[era]
    assert contract.client_capabilities == {"roots": {}}


def test_undeclared_tools_are_listed_and_other_undeclared_surfaces_are_empty(tmp_path):
    listing = {"tools": [{"name": "a"}], "prompts": [{"name": "p"}], "initialize": {"capabilities": {}}}
    contract = captured(tmp_path, listed(tmp_path, listing))
    assert (names(contract), contract.prompts, contract.resources, contract.resource_templates) == ("a", [], [], [])


@pytest.mark.parametrize(
    "habit",
    [
        "banners",
        "stderr-flood",
        "notifies",
        "answers-notifications",
        "asks-the-client",
        "empty-cursor-is-real",
        "empty-cursor-starts-over",
        "empty-cursor-for-ever",
        "empty-cursor-is-refused",
        "empty-first-page",
        "overlapping-pages",
        "refuses-unknown resources/templates/list",
        "null-id-refusal",
        "only-old",
    ],
)
def test_tolerated_habits(tmp_path, habit, capfd):
    assert names(captured(tmp_path, faulty(*habit.split()))) == "abc"
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["exits"], "SERVER_EXITED", "exited with status 3 before it answered initialize"),
        (["killed"], "SERVER_EXITED", "signal 9"),
        (["repeating-cursor"], "PROTOCOL_ERROR", 'repeats the cursor "x"'),
        (["second-page-fails"], "SERVER_ERROR", "Invalid cursor"),
        (["endless-lines"], "LIMIT_EXCEEDED", "200,000 lines"),
        (["endless-line"], "LIMIT_EXCEEDED", "64 MB"),
        (["refuses", "tools/list"], "SERVER_ERROR", "tools/list with error -32603: fetch failed"),
        (["refuses", "resources/templates/list"], "SERVER_ERROR", "fetch failed"),
        (["refuses", "initialize"], "SERVER_ERROR", "initialize with error -32603"),
        (["refuses-unknown", "tools/list"], "SERVER_ERROR", "-32601"),
        (["refuses-unknown", "resources/list"], "SERVER_ERROR", "-32601"),
        (["raw", '{"tools": [{"name": "\udcff"}]}'], "PROTOCOL_ERROR", "not valid UTF-8"),
        (["raw", '{"tools": ['], "PROTOCOL_ERROR", "not valid JSON"),
        (["raw", '{"tools": [{"name": "a", "x": NaN}]}'], "PROTOCOL_ERROR", "NaN"),
        (["raw", "[" * 300 + "]" * 300], "LIMIT_EXCEEDED", "nesting"),
        (["raw", "[]"], "PROTOCOL_ERROR", "not valid JSON-RPC"),
        (["raw", "null"], "PROTOCOL_ERROR", "not valid JSON-RPC"),
        (["raw", "{}"], "PROTOCOL_ERROR", "has no tools"),
        (["raw", '{"tools": [], "nextCursor": 2}'], "PROTOCOL_ERROR", "not a string"),
        (["raw", '{"tools": [{}]}'], "INVALID_TOOL", "tools[0] has no string name"),
    ],
)
def test_faults_are_named(tmp_path, arguments, code, words):
    error = failure(tmp_path, faulty(*arguments))
    assert (error.code, words in error.message) == (code, True), error.message


def test_an_exit_shows_the_end_of_stderr(tmp_path):
    log = failure(tmp_path, faulty("exits")).log
    assert log.endswith("cannot reach the database with None")
    assert len(log.splitlines()) == 40


def test_a_hang_times_out(tmp_path):
    error = failure(tmp_path, faulty("hangs"), timeout=0.3)
    assert error.code == "TIMEOUT"
    assert "after 0.3 s, driftgate was still waiting for initialize" in error.message


@pytest.mark.parametrize(("limit", "words"), [("MAX_PAGES", "3 pages"), ("MAX_ITEMS", "3 entries")])
def test_limits_hold_across_pages(tmp_path, monkeypatch, limit, words):
    monkeypatch.setattr(sizes, limit, 3)
    tools = [{"name": name} for name in "abcd"]
    assert names(captured(tmp_path, listed(tmp_path, {"tools": tools[:3], "pageSize": 1}))) == "abc"
    assert words in failure(tmp_path, listed(tmp_path, {"tools": tools, "pageSize": 1})).message


def test_no_tool_is_called_unless_it_is_listed(tmp_path):
    captured(tmp_path, faulty("logs-methods", tmp_path / "methods"))
    lists = ["tools/list", "resources/list", "resources/templates/list"]
    assert (tmp_path / "methods").read_text().split() == ["initialize", "notifications/initialized", *lists]


def test_a_pinned_era_has_no_fallback(tmp_path):
    error = failure(tmp_path, listed(tmp_path, {"tools": []}), protocol="2026-07-28")
    assert "server/discover" in error.message
