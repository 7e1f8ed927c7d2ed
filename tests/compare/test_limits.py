"""No schema can hang or crash a check, and none makes it fetch anything."""

import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from driftgate import check_inclusion, diff_tool_snapshots
from driftgate.limits import comparer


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


@pytest.mark.parametrize("name", HARD)
def test_hard_schema_gets_its_answer(name, monkeypatch):
    monkeypatch.setattr(comparer, "SECONDS_PER_CHECK", 60)  # the answer must not depend on how busy the machine is
    old, new, evidence = HARD[name]
    assert diff_tool_snapshots(tools(old), tools(new)).value[0].evidence == evidence


def test_schemas_that_stall_share_one_budget_and_the_rest_are_still_judged(monkeypatch):
    monkeypatch.setattr(comparer, "SECONDS_PER_CHECK", 1.5)
    stalling = [[pattern(rf"^(a+)+\1{n}{end}") for n in range(20)] for end in ("b$", "c$")]
    old, new = tools(*stalling[0], fields(x=NUMBER)), tools(*stalling[1], fields(x=INTEGER))
    changes = diff_tool_snapshots(old, new).value
    assert {change.tool_name for change in changes if change.type == "breaking"} == {tool["name"] for tool in old}
    assert [change.evidence for change in changes if change.tool_name == "t20"] == ["witness"]


def misbehave(job, _seconds):
    if job == "stall":
        time.sleep(600)
    if job == "crash":
        os.abort()
    return len(bytes(2**31)) if job == "hog" and sys.platform == "linux" else job


def test_child_that_stalls_crashes_or_hogs_memory_costs_one_answer():
    script = (
        "import sys, time; sys.path.insert(0, sys.argv[1]); from test_limits import misbehave, worker;"
        "print(worker.run_each(misbehave, ['a', 'stall', 'b', 'crash', 'hog', 'c'], 0.2, time.monotonic() + 60))"
    )
    done = subprocess.run([sys.executable, "-c", script, os.path.dirname(__file__)], capture_output=True, text=True)
    assert done.stdout.strip() == "['a', None, 'b', None, None, 'c']"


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
        finally:
            server.shutdown()
    assert requests == []
