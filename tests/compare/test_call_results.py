"""What a result says beyond its shape: errors as content, expectations, and data that the base server still has."""

import json
from dataclasses import replace

import msgspec
import pytest
from compare.test_calls import CALL, PLAIN, compare, contract, data, summary, text, worked

from driftgate.compare.calls import are_calls_stale, unsettled_error_notes, with_errors_settled, with_same_day_changes
from driftgate.config.parse import parse_config
from driftgate.contract.baseline import serialise
from driftgate.contract.calls import LiveResult
from driftgate.contract.masking import mask
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.errors import EvolutionError
from driftgate.observe.calls.outcomes import Reply, records_of
from driftgate.observe.calls.results import error_in
from driftgate.repository.readers import read_contract

# fmt: off
ERRORS = [
    "Error: 'Workbook' object has no attribute 'createsheet'", "  error: no such table", "❌ **Error:** bad key",
    "[ERROR] timed out", "### Error\nThe page closed.", "Search API error: Unauthorized", "HTTP error 404: gone",
    "MCP error -32602: bad", "API Error (401): no", "TypeError: x.map is not a function", "Error: 401", "Error",
    "Error retrieving key a: Error 111 connecting to localhost:6379.", "Error while saving", "Error in search: no",
    "An unexpected error occurred.", "Failed to fetch the page", "Could not sync.", "Search failed: timeout",
    "Request failed with status code 500", "401 Unauthorized", "404 Client Error: Not Found for url", "fetch failed",
    "Traceback (most recent call last):\n  File", "[Errno 2] No such file", "ENOENT: no such file",
    "'NoneType' object has no attribute 'get'", "Cannot read properties of undefined", "name 'x' is not defined",
    "错误\uff1a文件不存在", "获取数据失败: 超时", "エラーが発生しました", "検索に失敗しました", "오류: 없음 파일",
    "Ошибка: нет файла", "не удалось открыть", "Fehler beim Lesen", "Erreur : introuvable", "Error al leer",
    "Erro ao buscar",
    {"error": "no"}, {"error": {"code": 7}}, {"success": False}, {"ok": False, "error": "invalid_auth"},
    {"Error": "no", "query": "a", "results": []}, {"status": "error", "message": "no"}, {"isError": True},
    {"object": "error", "status": 401, "code": "unauthorized", "request_id": "a"}, {"statusCode": 500, "message": "a"},
    {"data": None, "errors": [{"message": "a"}]}, [{"error": "no"}], {"result": "Error: no"},
    {"status": "error", "data": {"why": "a"}},
]
NO_ERRORS = [
    "2 notes were found, and no errors.", "No error: all is well", "Found 1 error: line 3", "Errors: 0", "Error: none",
    "Last error: timeout", "Standard error: 0.03", "Error rate: 2%", "Error handling in Rust uses Result.", "",
    "# Error codes\n400: bad", "Log:\nError: disk full", "> Error: quoted", "- Error: one\n- Error: two", "Failed: 0",
    "3 tests failed: a, b, c", "Could not find any notes.", "The error was fixed.", "没有错误", "错误\uff1a0",
    "Error codes are listed below", "Error: 0, Warning: 2",
    {"error": None, "a": 1}, {"error": ""}, {"error": False}, {"error": 0.03}, {"success": True, "error": "partly"},
    {"errors": [{"line": 1}]}, {"id": 7, "status": "failed", "error": "timeout"}, {"job": {"error": "timeout"}},
    {"hits": [1], "error": "one shard was slow"}, [{"error": "a"}, {"error": "b"}], {"status": 404, "url": "a"},
    {"title": "Error: crash on start", "number": 3}, {"status": "failed"}, [], {}, 7,
    {"status": 404, "title": "Not found", "url": "a"},
]
# fmt: on


@pytest.mark.parametrize("value", ERRORS, ids=str)
def test_this_reads_as_an_error(value):
    assert error_in(text(value)) == text(value)["content"][0]["text"]
    if isinstance(value, dict):
        assert json.loads(error_in(data(value))) == value


@pytest.mark.parametrize("value", NO_ERRORS, ids=str)
def test_this_is_no_error(value):
    assert error_in(text(value)) is None


def test_one_item_of_a_list_is_not_the_call_s_error():
    assert error_in(text({"error": "a"}, {"name": "b"})) is None


def live(result, expect=None):
    listing = Contract([{"name": "t", "inputSchema": {"type": "object"}}], protocol_version="2025-11-25")
    reply = Reply(replace(CALL, expect=expect), {}, result, expected=expect)
    return Contract(listing.tools, calls=records_of([reply], listing, PLAIN))


def older(result):
    """As a driftgate recorded it that took every result without `isError` for a success."""
    return contract(replace(worked(result), may_be_an_error=True))


def test_the_error_is_shown_in_place_of_the_fields_that_went_with_it():
    for old in (contract(*live(text({"a": 1, "b": 2})).calls), older(text({"a": 1, "b": 2}))):
        (failure,) = compare(old, live(text({"error": "no index"})))
        assert (failure.rule, "no index" in failure.call.after) == ("call-fails", True)


def test_an_older_record_with_the_shape_of_an_error_promised_nothing():
    old = older(text({"success": False, "error": "401"}))
    assert summary(compare(old, live(text({"hits": []})))) == ["extended t.calls.0"]


def test_only_the_base_server_can_say_whether_older_prose_was_an_error():
    old, failing = older(text("Found.")), live(text("Error: no index"))
    (note,) = unsettled_error_notes(old, failing)
    assert (compare(old, failing), "no index" in note) == ([], True)
    assert summary(compare(with_errors_settled(old, live(text("Found."))), failing)) == ["call-fails t.calls.0"]
    always = with_errors_settled(old, failing)
    assert (compare(always, failing), list(unsettled_error_notes(always, failing))) == ([], [])


def test_a_change_cannot_pass_a_record_off_as_an_older_one():
    base = contract(*live(text("Found.")).calls)
    assert are_calls_stale(older(text("Found.")), Observation(base, replayed=base.calls), base)


def test_keys_that_are_data_in_an_older_baseline_are_no_promise():
    recorded = serialise(contract(*live(text({"by": {"ann": 1, "bo": 1}})).calls))
    old = read_contract(recorded.replace(b'"ann"', b'"Ann Lee"').replace(b'"bo"', b'"PROJ-1"'), "f")
    assert compare(old, live(text({"by": {"Cy Roe": 1}}))) == []
    assert summary(compare(old, live(text({"by": {"Cy Roe": "1"}})))) == ["changed text.by.*"]


NOTE = {"user": {"plan": "pro", "admin": True}, "hits": [{"id": 1, "tags": []}, {"id": 2}]}


@pytest.mark.parametrize(
    ("result", "expect", "detail"),
    [
        (text(NOTE), {"user": {"plan": "pro"}, "hits": [{"id": 2.0}, {"tags": []}]}, ""),
        (data(NOTE), {"user": {"plan": "free"}}, 'not the expected result: its user.plan does not match "free"'),
        (text(NOTE), {"user": {"admin": 1}}, "not the expected result: its user.admin does not match 1"),
        (text(NOTE), {"hits": []}, "not the expected result: its hits does not match []"),
        (text(NOTE), {"next": None}, "not the expected result: its next does not match null"),
        (text({"id": 1}, {"id": 2}), [{"id": 2}], ""),
        (text("Found milk."), "milk", ""),
        (data(NOTE), "pro", ""),
        (text("Found tea."), "milk", 'not the expected result: its text does not contain "milk"'),
        (text("Found tea."), {"id": 1}, "not the expected result: it holds no JSON"),
        (text("Error: no milk"), "milk", "an error as content: Error: no milk"),
        (text("Error: disk full"), "Error: disk", ""),
        (text({"success": False, "line": 3}), {"success": False}, ""),
    ],
)
def test_expectations(result, expect, detail):
    assert live(result, expect).calls[0].in_words() == (detail or "worked")


def test_expect_in_a_config():
    def read(expect):
        config = parse_config(f"servers: {{a: {{calls: [{{tool: t, expect: {expect}}}]}}}}".encode(), "c.yml")
        return config.servers["a"].calls[0].expect

    assert [read("42"), read("{n: 42, s: '42', b: true}")] == ["42", {"n": 42, "s": "42", "b": True}]
    for wrong, words in (("''", "cannot be"), ("'${calls.a.id}'", "no earlier call")):
        with pytest.raises(EvolutionError, match=words):
            read(wrong)


FULL = {"user": {"name": "a"}, "hits": [{"id": 0, "title": "a"}, {"id": 2, "title": "b", "x": 1}], "warnings": ["a"]}
# fmt: off
SAME_DAY = {
    "other values": (FULL | {"user": {"name": "b"}, "hits": [{"id": 5, "title": "c"}], "warnings": []}, []),
    "null": (FULL | {"user": None}, ["In the result, the field user is now null."]),
    "empty": (FULL | {"hits": [], "user": {"name": ""}},
        ["In the result, the field user.name is now empty.", "In the result, the field hits is now empty."]),
    "some items": (FULL | {"hits": [{"id": 1, "title": "a"}, {"id": 2}]},
        ["In the result, the field hits.*.title is now missing from some items."]),
}
# fmt: on


def same_day(on_base, on_change, ignored=()):
    runs = ([mask(live(result), ignored) for result in side] for side in (on_base, on_change))
    return [change.description for change in with_same_day_changes([], *runs)]


@pytest.mark.parametrize("name", SAME_DAY)
def test_what_the_base_server_fills_is_not_lost(name):
    now, expected = SAME_DAY[name]
    full, hollow = (text(value) | {"structuredContent": value} for value in (FULL, now))
    assert same_day([full, full], [hollow, hollow]) == expected
    assert same_day([full, hollow], [hollow, hollow]) == same_day([full, full], [hollow, full]) == []
    assert same_day([full], [hollow], ["t.calls.0.*.user", "**.hits"]) == []


def test_prose_that_is_now_empty_is_lost_once():
    found, nothing = (text(words) | {"structuredContent": {"result": words}} for words in ("Found 2.", ""))
    assert same_day([found], [nothing]) == ["The result's text is now empty."]
    assert same_day([nothing], [nothing]) == same_day([found], [text("Two.")]) == []


@pytest.mark.parametrize("result", [text(FULL), text({"error": {"code": 1}})])
def test_what_a_run_showed_travels_as_json_and_stays_out_of_baselines(result):
    seen = live(result)
    assert msgspec.json.decode(msgspec.json.encode(seen.calls[0].live), type=LiveResult) == seen.calls[0].live
    assert b'"live"' not in serialise(seen)
