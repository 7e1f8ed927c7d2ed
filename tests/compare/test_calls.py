"""From replies to findings: outcomes, shapes, the change that explains a call, and stale records."""

from dataclasses import replace

import pytest
from compare import inline

from driftgate.compare.calls import are_calls_stale, with_call_changes, without_knock_ons
from driftgate.contract.baseline import serialise
from driftgate.contract.calls import CallRecord, ListedCall
from driftgate.contract.masking import differing_paths, mask
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.contract.shapes import ResultShape, agreed_result
from driftgate.launch.redaction import Redactor
from driftgate.observe.calls.arguments import Arguments, MissingValue
from driftgate.observe.calls.outcomes import Reply, records_of
from driftgate.observe.calls.shaping import shape_of_result
from driftgate.repository.readers import read_contract
from driftgate.text import literal

CALL = ListedCall("t", {"limit": 80})
PLAIN = Redactor([], {})
PNG = {"type": "image", "data": "AAAA", "mimeType": "image/png"}


def text(*values):
    texts = [value if isinstance(value, str) else literal(value, 10_000) for value in values]
    return {"content": [{"type": "text", "text": each} for each in texts]}


def data(value):
    return {"content": [], "structuredContent": value}


def blocks(*content):
    return {"content": list(content)}


def embedded(value):
    return blocks({"type": "resource", "resource": {"uri": "a:b", "text": text(value)["content"][0]["text"]}})


def worked(first, second=None):
    shape = shape_of_result(first, PLAIN)
    return CallRecord(CALL, "worked", agreed_result(shape, shape_of_result(second or first, PLAIN)))


def contract(*records, **tool):
    whole = Contract([{"name": "t", "inputSchema": {"type": "object"}, **tool}], calls=records)
    return read_contract(serialise(whole), "baseline")


def compare(old, new):
    return with_call_changes(inline.compare(old, new), old, new)


def summary(changes):
    return [f"{change.rule.removeprefix('result-')} {change.path.removeprefix('t.calls.0.')}" for change in changes]


# fmt: off
SHAPES = {
    "values, lengths and fractions": ([text([{"a": 1}, {"a": 2}])], text([{"a": 0.5}]), []),
    "prose": ([text("[FILE] a")], text("3", "Done."), []),
    "null and empty prove nothing": ([data({"a": {"b": 1}, "c": [1], "d": None, "e": []})],
        data({"a": {}, "c": None, "d": "x", "e": [{"f": 1}]}), []),
    "a null field is still a field": ([data({"a": None, "b": 1})], data({"b": 1}), ["changed structuredContent.a"]),
    "boolean to number": ([text({"a": [True]})], text({"a": [1]}), ["changed text.a.*"]),
    "field of some items": ([text([{"a": 1, "b": 1}, {"a": 1}])], text([{"a": 1}]), []),
    "field of every item": ([text([{"a": 1, "b": 1}] * 2)], text([{"a": 1}]), ["changed text.*.b"]),
    "blocks are merged": ([text({"a": 1}, {"a": 1, "b": 1})], text("Note:", {"a": 1}), []),
    "json to prose": ([text({"a": 1})], text("a is 1"), ["changed text"]),
    "prose to json": ([text("a is 1")], text({"a": 1}), ["extended text"]),
    "array wrapped": ([text([1])], text({"items": [1]}), ["changed text"]),
    "empty as a whole": ([text([{"a": 1}])], text([]), ["changed text"]),
    "no content": ([text({"a": 1})], blocks(), ["changed content"]),
    "empty in one run": ([text([{"a": 1}]), text([])], text([]), []),
    "mime type": ([blocks(PNG)], blocks(PNG | {"mimeType": "image/gif"}), ["changed content"]),
    "mime spelling": ([blocks(PNG)], blocks(PNG | {"mimeType": "Image/PNG; q=1"}), []),
    "embedded mime type": ([blocks({"type": "resource", "resource": {"mimeType": "text/csv"}})],
        blocks({"type": "resource", "resource": {"mimeType": "text/plain"}}), ["changed content"]),
    "block of one run": ([blocks(PNG), blocks()], blocks(PNG), []),
    "said twice, reported once": ([text({"a": 1, "b": 1}) | {"structuredContent": {"a": 1, "b": 1}}],
        text({"a": 1}) | {"structuredContent": {"a": 1}}, ["changed structuredContent.b"]),
    "field of one run": ([data({"a": 1, "x": True}), data({"a": 1})], data({"a": 1, "y": "new"}), []),
    "steady field beside it": ([data({"a": 1, "b": 1, "x": 1}), data({"a": 1, "b": 1})], data({"a": 1}),
        ["changed structuredContent.b"]),
    "keys that differ": ([data({"p": {"a": 1}, "q": {"a": 1}}), data({"q": {"a": 1}, "r": {"a": 1}})],
        data({"s": {"a": 1}}), []),
    "their values still count": ([data({"p": {"a": 1}}), data({"q": {"a": 1}})], data({"s": {"a": "1"}}),
        ["changed structuredContent.*.a"]),
    "tomorrow's date": ([data({"2026-01-01": 1, "total": 1})], data({"2026-01-02": 1, "total": 1}), []),
    "empty in one run, and then prose": ([text([{"a": 1}]), text([])], text("None."), ["changed text"]),
    "empty in one run, and then wrapped": ([text([]), text([1])], text({"items": [1]}), ["changed text"]),
    "any mime type": ([blocks(PNG), blocks(PNG | {"mimeType": "image/gif"})],
        blocks(PNG | {"mimeType": "image/webp"}), []),
    "but still an image": ([blocks(PNG), blocks(PNG | {"mimeType": "image/gif"})], blocks(), ["changed content"]),
    "a map that grew by a record": ([data({"ann": {"a": 1}}), data({"ann": {"a": 1}, "bob": {"a": 1}})],
        data({"cy": {"a": 1}}), []),
    "a name that starts with a digit": ([data({"24h_volume": 1, "id": 1})], data({"id": 1}),
        ["changed structuredContent.24h_volume"]),
    "json in a resource": ([embedded({"a": 1, "b": 1})], embedded({"a": 2}), ["changed resource.b"]),
    "prose in a resource": ([embedded("One.")], embedded("Two."), []),
    "a resource that went": ([embedded({"a": 1})], blocks(), ["changed content"]),
    "steady field beside those of some items": ([text([{"id": 1, "a": 1}, {"id": 1}]),
        text([{"id": 1}, {"id": 1, "b": 1}])], text([{"key": 1}]), ["changed text.*.id"]),
    "gained": ([data({"a": 1})], data({"a": 1, "b": 1}), ["extended structuredContent.b"]),
}
# fmt: on


@pytest.mark.parametrize("name", SHAPES)
def test_shapes(name):
    runs, now, expected = SHAPES[name]
    old = contract(worked(*runs))
    assert summary(compare(old, contract(worked(now)))) == expected
    assert [compare(old, contract(worked(run))) for run in runs] == [[]] * len(runs)


def test_keys_that_are_data_are_not_recorded():
    keys = ["17", "ada@example.com", "/etc/x", "https://a.b", "n_90210", "deadbeef-cafe-4bad", "x" * 70]
    keys += ["src/app.py", "README.md", "Dec 29", "Ann Lee", "PROJ-1", "#7", "v1.2", "api.example.com", ".env"]
    names = [
        "sha256",
        "iso8601",
        "p95",
        "First Name",
        "@type",
        "content-type",
        "utf8",
        "a.b",
        "line_1",
        "_links",
        "名称",
    ]
    shape = worked(data(dict.fromkeys(keys + names, 1))).shape.parts["structuredContent"]
    assert (list(shape.fields.keys() - set(names)), len(shape.fields)) == ([], len(names))


def test_the_deepest_result_fits_a_baseline():
    value = 1
    for _ in range(170):
        value = {"a": value}
    assert compare(contract(worked(data(value))), contract(worked(data(value)))) == []


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        (blocks(PNG | {"data": "AA\nAA AA"}), "worked"),
        (text("Error: no index") | {"isError": False}, "content-error"),
        (text("No.") | {"isError": True}, "tool-error"),
        ({}, "invalid"),
        (blocks("text"), "invalid"),
        (blocks({"type": "json"}), "invalid"),
        (blocks({"type": "text", "text": None}), "invalid"),
        (blocks({"type": "text", "text": "", "annotations": None}), "invalid"),
        (blocks({"type": "text", "text": "", "annotations": {"priority": 2}}), "invalid"),
        (blocks(PNG | {"annotations": {"lastModified": "2026-01-31T10:00:00Z"}}), "worked"),
        (blocks(PNG | {"annotations": {"lastModified": "2026-01-31T10:00:00"}}), "invalid"),
        (blocks({"type": "image", "data": "AAAA"}), "invalid"),
        (blocks(PNG | {"data": "data:image/png;base64,AAAA"}), "invalid"),
        (blocks({"type": "resource", "resource": {"uri": "a:b"}}), "invalid"),
        (embedded("a"), "worked"),
        (blocks({"type": "resource", "resource": {"uri": "notes.txt", "text": ""}}), "invalid"),
        (blocks({"type": "resource_link", "uri": "file:///a", "name": "a", "size": 1}), "worked"),
        (blocks({"type": "resource_link", "uri": "/a", "name": "a"}), "invalid"),
        (blocks({"type": "resource_link", "uri": "file:///a", "name": "a", "size": None}), "invalid"),
        (data(None), "invalid"),
        (data([1]), "invalid"),
    ],
)
def test_outcomes(result, outcome):
    (record,) = records_of([Reply(CALL, {}, result)], Contract([], protocol_version="2025-11-25"), PLAIN)
    assert record.outcome == outcome


def test_a_stateless_result_may_be_any_json():
    (record,) = records_of([Reply(CALL, {}, data([1]))], Contract([], protocol_version="2026-07-28"), PLAIN)
    assert record.outcome == "worked"


def test_arguments_take_values_of_earlier_results_and_nothing_of_the_environment():
    arguments = Arguments(None, {"a": data({"ids": [7]}), "b": text("Made:", {"ok": True})})
    written = {"x": ["${calls.a.ids.0}", "n${calls.a.ids.0}", "${calls.b.ok}"], "y": "${HOME} $${calls.a}"}
    assert arguments.filled(written) == {"x": [7, "n7", True], "y": "${HOME} ${calls.a}"}
    with pytest.raises(MissingValue):
        arguments.filled("${calls.a.ids.1}")


def limited(maximum, other=9):
    return {"type": "object", "properties": {"limit": {"maximum": maximum}, "page": {"maximum": other}}}


REFUSED = CallRecord(CALL, "tool-error", rejected=frozenset({("limit",)}))


@pytest.mark.parametrize(
    ("schema", "record", "expected"),
    [
        (limited(50), REFUSED, [("constraint-tightened", "run")]),
        (limited(100, other=1), REFUSED, [("constraint-tightened", "witness"), ("call-fails", "run")]),
        (limited(90), CallRecord(CALL, "tool-error"), [("constraint-tightened", "witness"), ("call-fails", "run")]),
        (limited(50), CallRecord(CALL, "no-answer"), [("constraint-tightened", "witness"), ("call-fails", "run")]),
    ],
    ids=["its cause", "another field", "another value", "a crash"],
)
def test_a_call_is_evidence_only_for_the_change_that_explains_it(schema, record, expected):
    old, new = contract(worked(text("ok")), inputSchema=limited(100)), contract(record, inputSchema=schema)
    changes = compare(old, new)
    assert [(change.rule, change.evidence) for change in changes] == expected
    assert changes[0].id == inline.compare(old, new)[0].id


def test_a_removed_tool_and_a_removed_output_field_explain_their_calls():
    def returning(*names):
        schema = {"type": "object", "properties": {name: {"type": "number"} for name in names}}
        return contract(worked(data(dict.fromkeys(names, 1))), outputSchema=schema)

    old = returning("a", "b")
    for new, rule in ((returning("a"), "output-field-removed"), (Contract([], calls=(REFUSED,)), "tool-removed")):
        assert [(change.rule, change.evidence) for change in compare(old, new)] == [(rule, "run")]


def test_ids_follow_the_call_and_not_what_the_server_said():
    old = contract(worked(text("ok")), worked(text("ok")))

    def ids(outcome, detail):
        record = CallRecord(CALL, outcome, detail=detail)
        return {change.id for change in compare(old, replace(old, calls=(record, record)))}

    assert ids("tool-error", "at 10:01") == ids("protocol-error", "at 10:02")
    # Accepting a refusal must not accept a crash, or a result that clients throw on.
    assert len(ids("tool-error", "") | ids("no-answer", "") | ids("invalid", "")) == 6


def test_a_call_after_a_broken_one_is_judged_by_the_repaired_list():
    add, create = (replace(worked(text("ok")), call=ListedCall(name)) for name in ("add", "create"))
    old = contract(add, worked(data({"a": 1, "b": 1})))
    refused, unmade = CallRecord(add.call, "tool-error"), CallRecord(CALL, "unchecked")

    def found(fresh, replayed):
        return summary(compare(old, without_knock_ons(old, Observation(contract(*fresh), replayed=replayed))))

    failure = "call-fails add.calls.0"
    assert found([create, old.calls[1]], (refused, unmade)) == [failure]
    assert found([create, worked(data({"a": 1}))], (refused, unmade)) == [failure, "changed structuredContent.b"]
    assert found([create], (refused, unmade)) == [failure, "call-unchecked t.calls.0"]
    # With no break before it, an edited list excuses nothing.
    assert found([create, old.calls[1]], (add, CallRecord(CALL, "tool-error"))) == ["call-fails t.calls.0"]


def test_only_a_second_baseline_may_call_a_call_unstable():
    old, new = contract(worked(text("ok"))), contract(CallRecord(CALL, "unstable"))
    for was_replayed, rule in ((False, "call-dropped"), (True, "call-fails")):
        assert [change.rule for change in with_call_changes([], old, new, was_replayed=was_replayed)] == [rule]


def test_recordings_that_would_fail_each_other_differ_at_paths_that_can_be_ignored():
    one, other = (contract(worked(text([{"id": 1, name: 1}]))) for name in "ab")
    paths = differing_paths(one, other)
    assert (len(paths), compare(mask(one, paths), mask(other, paths))) == (2, [])
    assert differing_paths(one, contract(CallRecord(CALL, "tool-error"))) == ["t.calls.0"]
    assert differing_paths(one, contract(CallRecord(CALL, "unstable"))) == []


def test_an_ignored_part_of_a_result_makes_no_baseline_stale():
    here, there = (contract(worked(data({"id": 1, "env": {name: 1}}))) for name in "ab")
    assert are_calls_stale(here, Observation(there), contract())
    assert not are_calls_stale(here, Observation(there), contract(), ["t.calls.0.structuredContent.env"])


@pytest.mark.parametrize(
    ("pattern", "left"),
    [("t.calls.0.text.*.b", 1), ("t.calls.*.text", 0), ("t.calls", 0), ("**.a", 1), ("u.calls", 2), ("t.calls.1", 2)],
)
def test_ignored_paths_reach_calls(pattern, left):
    old, new = contract(worked(text([{"a": 1, "b": 1, "c": 1}]))), contract(worked(text([{"c": 1}])))
    assert len(compare(mask(old, [pattern]), mask(new, [pattern]))) == left


TRUE = worked(data({"a": [{"b": 1}]}))


@pytest.mark.parametrize(
    "records",
    [
        [],
        [TRUE, TRUE],
        [replace(TRUE, call=ListedCall("t", {"limit": 81}))],
        [CallRecord(CALL, "tool-error")],
        [CallRecord(CALL, "unstable")],
        [CallRecord(CALL, "unchecked")],
        [CallRecord(CALL, "worked", ResultShape())],
        [CallRecord(CALL, "worked", ResultShape(unsteady_parts=frozenset({"structuredContent"})))],
        [worked(data({"a": None}))],
        [worked(data({"a": [{"b": 1}, {"c": 1}]}))],
        [worked(data({"a": [{"b": 1}, {"b": "1"}]}))],
        [worked(data({"1": [{"b": 1}]}))],
    ],
)
def test_a_record_that_is_edited_or_weakened_is_stale(records):
    base = contract(TRUE)
    live = Observation(base, replayed=base.calls)
    assert (are_calls_stale(contract(*records), live, base), are_calls_stale(base, live, base)) == (True, False)


def test_a_new_call_may_be_unstable_on_either_machine():
    steady, unstable = contract(TRUE), contract(CallRecord(CALL, "unstable"))
    assert not are_calls_stale(steady, Observation(unstable), contract())
    assert not are_calls_stale(unstable, Observation(steady), contract())
    assert are_calls_stale(contract(CallRecord(CALL, "tool-error")), Observation(steady), contract())


@pytest.mark.parametrize(
    ("outcome", "rules"), [("tool-error", []), ("no-answer", ["call-fails"]), ("invalid", ["call-fails"])]
)
def test_a_listed_change_explains_a_refusal_and_never_a_crash(outcome, rules):
    def limit(maximum):
        return {"type": "object", "properties": {"limit": {"type": "integer", "maximum": maximum}}}

    old = contract(worked(text("Done.")), inputSchema=limit(100))
    record = CallRecord(CALL, outcome, rejected=frozenset({("limit",)}))
    new = replace(contract(inputSchema=limit(50)), calls=(record,))
    assert sorted(change.rule for change in compare(old, new)) == [*rules, "constraint-tightened"]
