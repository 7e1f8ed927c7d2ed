"""No schema can hang or crash a check, and none makes it fetch anything."""

import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import combinations

import generate
import pytest

from driftgate import check_inclusion, diff_tool_snapshots
from driftgate.compare.answers import answer
from driftgate.compare.jobs import SchemaJob, undecided
from driftgate.schema.budget import Budget
from driftgate.schema.confirm import WitnessCheck
from driftgate.worker import comparer


def fields(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def doubling(leaf, keyword, required=False):
    def level(depth):
        below = {"$ref": f"#/$defs/d{depth + 1}"}
        if keyword == "properties":
            return fields("lr" if required else (), l=below, r=dict(below))
        return {keyword: [below, dict(below)]}

    return fields(x={"$ref": "#/$defs/d0"}) | {"$defs": {f"d{n}": level(n) for n in range(40)} | {"d40": leaf}}


def wide(maximum):
    return fields(
        [f"p{n}" for n in range(500)], **{f"p{n}": {"type": "integer", "maximum": maximum} for n in range(500)}
    )


def union(maximum, keyword, tagged):
    def variant(n):
        tag = {"kind": {"const": n}} if tagged else {}
        return fields([*tag, f"f{n}"], **tag, **{f"f{n}": {"type": "integer", "maximum": maximum if n == 17 else 9}})

    return fields(x={keyword: [variant(n) for n in range(30)]})


def loop(maximum):
    definitions = {"a": {"$ref": "#/$defs/b"}, "b": {"$ref": "#/$defs/a"}}
    return fields(x={"$ref": "#/$defs/a"}, y={"maximum": maximum}) | {"$defs": definitions}


def pattern(expression, **more):
    return fields(x={"type": "string", "pattern": expression, "default": "a" * 60 + "!", **more})


NUMBER, INTEGER = {"type": "number"}, {"type": "integer"}
HARD = {
    "doubling, narrowed": (doubling(NUMBER, "properties"), doubling(INTEGER, "properties"), "witness"),
    "doubling, widened": (doubling(INTEGER, "properties"), doubling(NUMBER, "properties"), "proof"),
    "doubling, huge witness": (
        doubling(NUMBER, "properties", True),
        doubling(INTEGER, "properties", True),
        "rule",
    ),
    "doubling allOf": (doubling(INTEGER, "allOf"), doubling(NUMBER, "allOf"), "proof"),
    "catastrophic pattern": (pattern("^(a+)+$"), pattern("^(a+)+$", maxLength=40), "witness"),
    "catastrophic, widened": (pattern("^(a+)+$"), pattern("^(a|b+)+$"), "proof"),
    "reference loop": (loop(9), loop(5), "witness"),
    "500 properties, narrowed": (wide(9), wide(5), "witness"),
    "500 properties, widened": (wide(5), wide(9), "proof"),
    "30-way tagged oneOf": (union(5, "oneOf", True), union(9, "oneOf", True), "proof"),
    "30-way untagged anyOf": (union(9, "anyOf", False), union(5, "anyOf", False), "witness"),
    "30-way untagged oneOf": (union(9, "oneOf", False), union(5, "oneOf", False), "witness"),
}


def tools(*schemas):
    return [{"name": f"t{n}", "inputSchema": schema} for n, schema in enumerate(schemas)]


def pigeons(holes, **more):
    """One pigeon too many for the holes. No value fits, and a search takes exponentially long to learn that."""
    seats = [[f"p{pigeon}h{hole}" for hole in range(holes)] for pigeon in range(holes + 1)]
    somewhere = [{"anyOf": [{"required": [seat]} for seat in row]} for row in seats]
    pairs = [pair for column in zip(*seats, strict=True) for pair in combinations(column, 2)]
    alone = [{"not": {"required": list(pair)}} for pair in pairs]
    return fields(x={"type": "object", "allOf": somewhere + alone, **more})


def diff(old, new):
    return diff_tool_snapshots(tools(*old), tools(*new)).value


@pytest.fixture
def small_rounds(monkeypatch):
    """The same rounds with few steps, so that a hard schema runs out at once."""
    full = comparer._FULL_ROUND._replace(steps=3000, most_wasted_steps=12_000)
    monkeypatch.setattr(comparer, "_FULL_ROUND", full)
    monkeypatch.setattr(comparer, "_SHORT_ROUNDS", [full._replace(steps=500, batch=50, largest_batch=50)])


@pytest.mark.parametrize("name", HARD)
def test_hard_schema_gets_its_answer(name):
    old, new, evidence = HARD[name]
    assert {change.evidence for change in answer(SchemaJob("inputSchema", old, new, 0.8), Budget())} == {evidence}


def test_a_budget_that_runs_out_anywhere_leaves_no_proof_and_one_stable_id():
    old = fields("a", a={"type": "string", "pattern": "^[a-c]+$"}, b=INTEGER, c={"enum": [1, 2]})
    new = fields("a", a={"type": "string", "pattern": "^[a-z]+$"}, b=NUMBER, c={"enum": [1, 2, 3]})
    job, enough = SchemaJob("inputSchema", old, new, 0.8), Budget()
    proven = answer(job, enough)
    assert [change.evidence for change in proven] == ["proof"] * 3
    assert answer(job, Budget(steps=enough.used)) == proven
    for steps in [*range(0, enough.used, enough.used // 40), enough.used - 1]:
        assert answer(job, Budget(steps=steps)) == [undecided(job)], steps


def test_a_break_that_was_shown_before_the_budget_ran_out_stands():
    old = fields(a=NUMBER, b={"pattern": "^[ab]*a[ab]{24}$"})
    new = fields(a=INTEGER, b={"pattern": "^[abc]*a[ab]{24}$"})
    changes = answer(SchemaJob("inputSchema", old, new, 0.8), Budget(steps=5000))
    assert [change.evidence for change in changes] == ["witness", "undecided"]
    assert "budget of steps" in changes[1].description


def test_hard_schemas_change_no_verdict_but_their_own(small_rounds):
    hard_old = [pigeons(4, title=str(n)) for n in range(10)]
    hard_new = [pigeons(4, title=str(n), maxProperties=1) for n in range(10)]
    # The largest schema comes last in each round.
    easy_old, easy_new = (fields(x=kind | {"description": "word " * 2000}) for kind in (NUMBER, INTEGER))
    together = diff([easy_old, *hard_old], [easy_new, *hard_new])
    assert [change for change in together if change.tool_name == "t0"] == diff([easy_old], [easy_new])

    causes = [change.description.split(": ")[-1] for change in together if change.tool_name != "t0"]
    assert sum("budget of steps" in cause for cause in causes) == 4
    assert sum("limit on wasted work" in cause for cause in causes) == 6
    # A backstop changes the words of a finding, and never its id.
    alone = diff_tool_snapshots(tools(easy_old, *hard_old)[-1:], tools(easy_new, *hard_new)[-1:]).value
    assert [change.id for change in alone] == [change.id for change in together if change.tool_name == "t10"]


COUNT_STEPS = """
import json, sys
from driftgate.compare.answers import answer
from driftgate.compare.jobs import SchemaJob
from driftgate.schema.budget import Budget

counts = {}
for index, old, new in json.load(sys.stdin):
    budget = Budget()
    changes = answer(SchemaJob("inputSchema", old, new, 0.8), budget)
    counts[index] = [budget.used, [change.to_dict() for change in changes]]
print(json.dumps(counts, sort_keys=True))
"""


def test_steps_depend_on_neither_the_hash_seed_nor_what_was_compared_before():
    pairs = [(pattern("^[a-z]+(-[a-z]+)*$", format="hostname"), pattern(f"^[a-z-]{{1,{n}}}$")) for n in (9, 9, 12)]
    for seed in range(60):
        rng = random.Random(seed)
        old = generate.document(rng)
        pairs.append((old, generate.edited(rng, old)))
    jobs = [(index, *pair) for index, pair in enumerate(pairs)]

    def count(order, seed):
        env = os.environ | {"PYTHONHASHSEED": seed}
        command = [sys.executable, "-c", COUNT_STEPS]
        return json.loads(subprocess.check_output(command, input=json.dumps(order), env=env, text=True))

    assert count(jobs, "1") == count(jobs[::-1], "2")


def test_a_stalled_regex_runs_into_the_time_limit_and_the_finding_says_so(monkeypatch):
    monkeypatch.setattr(comparer, "_FULL_ROUND", comparer._FULL_ROUND._replace(seconds=0.2))

    def schema(kind):
        name = "a" * 60 + "b"
        return fields([name], x=kind) | {"patternProperties": {r"^(a+)+\1b\1c?\1$": NUMBER}}

    (change,) = diff([schema(NUMBER)], [schema(INTEGER)])
    assert (change.evidence, change.type) == ("undecided", "breaking")
    assert change.description.endswith("it ran into the limit on processor time.")


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_a_diff_that_is_paused_three_quarters_of_the_time_gives_the_same_bytes(tmp_path):
    old = [pattern("^[a-z]+$", maxLength=n + 9) for n in range(10)] + [pigeons(3)]
    new = [pattern("^[a-y]+$", maxLength=n + 9) for n in range(10)] + [pigeons(3, maxProperties=1)]
    (tmp_path / "old.json").write_text(json.dumps(tools(*old)))
    (tmp_path / "new.json").write_text(json.dumps(tools(*new)))
    command = [sys.executable, "-m", "driftgate", "diff", "old.json", "new.json", "--json"]
    unpaused = subprocess.run(command, cwd=tmp_path, capture_output=True).stdout

    with (tmp_path / "paused.json").open("wb") as output:
        process = subprocess.Popen(command, cwd=tmp_path, stdout=output, start_new_session=True)
        while process.poll() is None:
            os.killpg(process.pid, signal.SIGSTOP)
            time.sleep(0.03)
            os.killpg(process.pid, signal.SIGCONT)
            time.sleep(0.01)
    assert (tmp_path / "paused.json").read_bytes() == unpaused
    assert unpaused.count(b'"evidence": "witness"') == 10


def test_nothing_is_fetched_from_the_network_or_a_file(tmp_path):
    requests = []

    class Canary(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    # Read, this file would make the change plainly safe.
    (tmp_path / "any.json").write_text(json.dumps({}))
    with HTTPServer(("127.0.0.1", 0), Canary) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}/any.json"
        remotes = [{"$ref": url}, {"$dynamicRef": url}, {"$schema": url}, {"$ref": (tmp_path / "any.json").as_uri()}]
        try:
            for remote in remotes:
                old, new = fields(x=NUMBER, y=NUMBER), fields(x=remote, y=INTEGER)
                found = {change.path: change for change in diff_tool_snapshots(tools(old), tools(new)).value}
                assert found["t0.inputSchema.properties.x"].evidence == "undecided"
                assert found["t0.inputSchema.properties.y"].evidence == "witness"
                assert check_inclusion(NUMBER, remote).included is None
                if "$ref" in remote:  # the fallback validator only looks where a value leads it
                    assert not WitnessCheck(remote, False, formats=True).confirms(1)
        finally:
            server.shutdown()
    assert requests == []
