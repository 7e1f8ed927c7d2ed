import json
import random
from dataclasses import fields, replace
from pathlib import Path

import pytest

from driftgate.contract.baseline import same_contract, serialise
from driftgate.contract.model import Contract
from driftgate.contract.parts import PARTS, records_less
from driftgate.errors import EvolutionError
from driftgate.files.documents import parse_yaml
from driftgate.repository.readers import contract_from_json, is_own_format, read_contract

SAMPLE = (Path(__file__).parent / "samples" / "format-1.json").read_bytes()
DOCUMENT = json.loads(SAMPLE)
TOOLS = DOCUMENT["tools"]
MCPDRIFT = {"mcpdrift": 1, "server": "s"}


def test_format_1_is_read_and_written_unchanged():
    contract = read_contract(SAMPLE, "f")
    assert contract.tools[1]["inputSchema"]["required"] == ["query", "order"]
    assert (contract.protocol_version, contract.greeting["instructions"]) == ("2025-11-25", "Search first.")
    assert serialise(contract) == serialise(replace(contract, tools=contract.tools[::-1])) == SAMPLE


def test_odd_values_and_duplicate_names_survive_in_one_order():
    tools = [{"name": "a", "x": ["\\\ud800", 1.0, 1, True, 10**40, None]}, {"name": "a", "inputSchema": None}]
    data = serialise(Contract(tools=tools))
    assert data == serialise(Contract(tools=tools[::-1]))
    contract = read_contract(data, "f")
    assert repr(contract.tools[1]) == repr(tools[0])
    assert contract == Contract(tools=tools[::-1])


def test_noise_is_dropped_and_the_rest_is_kept():
    reserved = "io.modelcontextprotocol/serverInfo"
    noisy = Contract(
        tools=[{"name": "a", "size": 1, "_meta": {"traceparent": "x", "ui": 1}}],
        resources=[{"uri": "r", "size": 1, "annotations": {"lastModified": "now"}}],
        greeting={"ttlMs": 5, "custom": 1, "_meta": {reserved: {"name": "s", "version": "2"}}},
    )
    assert read_contract(serialise(noisy), "f") == Contract(
        tools=[{"name": "a", "size": 1, "_meta": {"ui": 1}}],
        resources=[{"uri": "r"}],
        greeting={"custom": 1, "serverInfo": {"name": "s"}},
    )


@pytest.mark.parametrize("part", PARTS, ids=lambda part: part.key)
def test_no_part_can_be_left_out_unseen(part):
    whole = read_contract((Path(__file__).parents[1] / "samples/format-3/.driftgate/notes.json").read_bytes(), "f")
    less = replace(whole, **{part.attribute: None})
    assert (records_less(less, whole), records_less(whole, less), same_contract(less, whole)) == (True, False, False)


def test_every_optional_field_of_a_contract_is_a_part():
    assert {field.name for field in fields(Contract) if field.default is None} == {part.attribute for part in PARTS}


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ({"required": ["a", "b"]}, {"required": ["b", "a"]}, True),
        ({"anyOf": [{"items": {"enum": [1, "a"]}}]}, {"anyOf": [{"items": {"enum": ["a", 1]}}]}, True),
        ({"properties": {"default": {"enum": [1, 2]}}}, {"properties": {"default": {"enum": [2, 1]}}}, True),
        ({"maximum": 1}, {"maximum": 1.0}, True),
        ({"default": {"required": ["a", "b"]}}, {"default": {"required": ["b", "a"]}}, False),
        ({"enum": [[1, 2]]}, {"enum": [[2, 1]]}, False),
        ({"prefixItems": [True, False]}, {"prefixItems": [False, True]}, False),
        ({"const": 1}, {"const": True}, False),
        ({"enum": [0]}, {"enum": [False]}, False),
        ({"default": None}, {}, False),
        ({"default": []}, {"default": {}}, False),
    ],
)
def test_sameness(a, b, same):
    assert same_contract(*(Contract(tools=[{"name": "t", "inputSchema": schema}]) for schema in (a, b))) is same


def test_an_unrecorded_surface_is_not_an_empty_one():
    assert not same_contract(Contract(tools=[]), Contract(tools=[], prompts=[]))


@pytest.mark.parametrize("key", DOCUMENT)
def test_a_damaged_baseline_is_never_read_as_a_smaller_one(key):
    rest = {name: value for name, value in DOCUMENT.items() if name != key}
    for damaged in (rest, rest | {key + "x": DOCUMENT[key]}, rest | {key: None}, rest | {key: True}):
        with pytest.raises(EvolutionError, match="damaged"):
            contract_from_json(damaged, "f")


@pytest.mark.parametrize(
    "value", [TOOLS, {"tools": TOOLS, "nextCursor": None}, {"jsonrpc": "2.0", "id": 1, "result": {"tools": TOOLS}}]
)
def test_plain_lists_record_only_tools(value):
    assert contract_from_json(value, "f") == Contract(tools=TOOLS)
    assert not is_own_format(json.dumps(value).encode())


def test_the_object_form():
    greeting = {"protocolVersion": "2024-11-05", "capabilities": {"a": {}}, "serverInfo": {"name": "s", "version": "1"}}
    assert contract_from_json({"initialize": greeting, "prompts": [], "source": "x"}, "f") == Contract(
        prompts=[], capabilities={"a": {}}, greeting={"serverInfo": {"name": "s"}}, protocol_version="2024-11-05"
    )


def test_an_mcpdrift_baseline_is_lossy():
    params = {"a": {"type": ["string", "null"], "required": True}, "b": {"type": "any", "required": False}}
    contract = contract_from_json(MCPDRIFT | {"tools": {"t": {"description": "D", "params": params}}}, "f")
    schema = {"type": "object", "properties": {"a": {"type": ["string", "null"]}, "b": {}}, "required": ["a"]}
    assert (contract.tools, contract.lossy) == ([{"name": "t", "description": "D", "inputSchema": schema}], True)
    assert read_contract(serialise(contract), "f").lossy


@pytest.mark.parametrize(
    ("value", "code", "words"),
    [
        ({"format": 4, "shape": "new"}, "UNSUPPORTED_FORMAT", "has format 4"),
        ({"format": 1, "results": []}, "INVALID_FORMAT", "no list of tools"),
        ("text", "INVALID_FORMAT", "no list of tools"),
        ({"tools": None}, "INVALID_FORMAT", "not a list"),
        ({"tools": [], "nextCursor": "x"}, "INVALID_FORMAT", "one page"),
        ({"tools": [], "initialize": {"capabilities": []}}, "INVALID_FORMAT", "capabilities"),
        ({"id": 1, "error": {"message": "fetch failed"}}, "INVALID_FORMAT", "fetch failed"),
        ([{"name": "a"}, {"name": 1}], "INVALID_TOOL", "tools[1]"),
        ({"resources": [{"name": "a"}]}, "INVALID_FORMAT", "no string uri"),
        ([{"name": "a"}] * 50_001, "LIMIT_EXCEEDED", "50,000"),
        (MCPDRIFT | {"tools": {"t": {"params": {"a": {"type": "any"}}}}}, "INVALID_FORMAT", "t.params.a.required"),
        ({"mcpdrift": 2}, "UNSUPPORTED_FORMAT", "format 2"),
    ],
)
def test_refused_files(value, code, words):
    with pytest.raises(EvolutionError) as caught:
        contract_from_json(value, "f")
    assert (caught.value.code, words in caught.value.message) == (code, True), caught.value.message


def test_own_format_is_recognised():
    assert [is_own_format(data) for data in (SAMPLE, b'{"format": 2}', b'{"mcpdrift": 1}', b"{")] == [1, 1, 0, 0]


def mutate_bytes(data, rng):
    pieces = [b"", b"\0", b"\xff", b'"', b"\\", b"\\ud800", b"{", b"]", b"NaN", b"1e999", b"&a ", b"*a", b"<<: ", b"!"]
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data))
        data = data[:start] + rng.choice(pieces) + data[start + rng.choice([0, 1, 8]) :]
    return data


def mutate_value(value, rng):
    if not value or not isinstance(value, dict | list) or rng.random() < 0.25:
        return rng.choice([None, True, 1, 1.5, "", [], {}, [[]], {"name": "x"}, {"_meta": {"baggage": 1}}])
    copy, key = value.copy(), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = mutate_value(value[key], rng)
    return copy


def test_fuzzed_snapshots_round_trip_or_are_refused():
    rng = random.Random(1)
    lossy = MCPDRIFT | {"tools": {"t": {"description": "", "params": {"a": {"type": "any", "required": True}}}}}
    seeds = [DOCUMENT, lossy, {"result": {"tools": TOOLS, "initialize": DOCUMENT["greeting"]}}]
    refused = 0
    for turn in range(3000):
        data = json.dumps(mutate_value(rng.choice(seeds), rng)).encode() if turn % 2 else mutate_bytes(SAMPLE, rng)
        try:
            contract = read_contract(data, "f")
        except EvolutionError:
            refused += 1
        else:
            assert same_contract(contract, read_contract(serialise(contract), "f"))
    assert 500 < refused < 2900


def test_fuzzed_yaml_is_read_or_refused():
    rng = random.Random(1)
    seed = b"a: &a\n  b: [1, 'c', {d: ~}]\n  e: |\n    text\nf:\n  <<: *a\n  g: \"\\u00e9\"\n"
    refused = 0
    for _ in range(1000):
        try:
            assert isinstance(parse_yaml(mutate_bytes(seed, rng), "f"), dict | list | str)
        except EvolutionError:
            refused += 1
    assert 100 < refused < 950
