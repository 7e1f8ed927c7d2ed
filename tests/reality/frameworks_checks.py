"""Our verdicts and witnesses against servers that really run, on each framework and across its upgrades.

Each tool of `frameworks/` is one edit. It breaks in reality if an ordinary call or one of our witnesses works on the
old server, and the new one refuses it, drops a value of it, or returns a result that the old listing ruled out.
"""

import functools
import json
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import jsonschema_rs
import pytest
from reality.installs import node_home, offline, python_home

SOURCES = Path(__file__).with_name("frameworks")
PYTHON = {"mcp-1": "mcp==1.30.0", "mcp-2": "mcp==2.4.1", "fastmcp-2": "fastmcp==2.13.3", "fastmcp-3": "fastmcp==3.4.16"}
ZOD = {"zod-3": "zod@3.25.76", "zod-4": "zod@4.6.7"}
# Edits that we call breaking although the calls here work, because a server with the same listing could fail them.
# They count as verdicts that reality does not bear out.
STRICT_ON_PURPOSE = {
    "model_to_dict": "the value still arrives, but the listing no longer says that anything reads it",
    "object_to_record": "the value still arrives, but the listing no longer says that anything reads it",
    "decimal_to_float": "pydantic converts a string that the listing refuses",
    "result_list_gains_a_factory": "a field with a default factory is listed like one that may be left out",
}


@dataclass(frozen=True)
class Server:
    framework: str
    side: str

    def command(self):
        if self.framework in ZOD:
            home = node_home(f"sdk-1-{self.framework}", "@modelcontextprotocol/sdk@1.32.3", ZOD[self.framework])
            return offline("node", shutil.copy(SOURCES / "server.mjs", home), self.side)
        home = python_home(self.framework, PYTHON[self.framework])
        return offline(home / "bin/python", SOURCES / "server.py", self.side, self.framework)


PAIRS = {name: (Server(name, "before"), Server(name, "after")) for name in (*PYTHON, *ZOD)}
for older, newer in [("mcp-1", "mcp-2"), ("fastmcp-2", "fastmcp-3"), ("zod-3", "zod-4")]:
    PAIRS[f"{older} to {newer}"] = (Server(older, "before"), Server(newer, "before"))


class Connection:
    """A client that checks nothing, so that every refusal is the server's."""

    def __init__(self, process):
        self.process = process
        client = {"name": "reality", "version": "1"}
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method, **params):
        self.send(id=1, method=method, params=params)
        for line in self.process.stdout:
            if "id" in (reply := json.loads(line)):
                return reply
        raise AssertionError("the server exited")

    def call(self, tool, arguments):
        """What the tool returned, or `None` if the call failed."""
        result = self.ask("tools/call", name=tool, arguments=arguments).get("result")
        if result is None or result.get("isError"):
            return None
        return json.loads(result["content"][0]["text"])


@pytest.fixture(scope="module")
def connect():
    processes = []

    @functools.cache
    def connection(server):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        processes.append(subprocess.Popen(server.command(), text=True, **pipes))
        return Connection(processes[-1])

    yield connection
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    @functools.cache
    def baseline(server):
        path = tmp_path_factory.mktemp(server.framework) / "baseline.json"
        command = shlex.join(server.command())
        driftgate(path.parent, "snapshot", "--command", command, "--output", path, "--timeout", 120)
        return path

    return baseline


@pytest.fixture(scope="module")
def totals():
    counts = Counter()
    yield counts
    print(f"\nIn all: {summary(counts)}")


def driftgate(folder, *arguments):
    command = [sys.executable, "-m", "driftgate", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def breaks_by_tool(old_baseline, new_baseline):
    report = driftgate(old_baseline.parent, "diff", old_baseline, new_baseline, "--json", "--fail-on", "never")
    breaks = {}
    for change in json.loads(report)["results"][0]["changes"]:
        if change["type"] == "breaking":
            breaks.setdefault(change["toolName"], []).append(change)
    return breaks


def tools_in(baseline):
    return {tool["name"]: tool for tool in json.loads(baseline.read_text())["tools"]}


def ordinary_calls(framework):
    return json.loads(subprocess.check_output(Server(framework, "calls").command()))


def places(value, steps=()):
    """The steps to everything inside a JSON value."""
    found = {steps}
    if isinstance(value, list):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, inner in value.items():
            found |= places(inner, (*steps, key))
    return found


def outcome(old, new, tool, arguments):
    before = old.call(tool["name"], arguments)
    after = new.call(tool["name"], arguments)
    if before is None:
        return "never worked"
    if after is None:
        return "breaks"
    relied_on = places(before) & places(arguments)
    if "outputSchema" in tool:
        relied_on = places(before)
        # A caller that follows the listing ignores the fields that it does not know.
        known = {key: value for key, value in after.items() if key in before}
        if not jsonschema_rs.is_valid(tool["outputSchema"], known, validate_formats=True):
            return "breaks"
    return "works" if relied_on <= places(after) else "breaks"


def input_witnesses(tool, breaks):
    at_input = [change for change in breaks if change["path"].startswith(f"{tool['name']}.inputSchema")]
    return [change["witness"] for change in at_input if change["evidence"] == "witness"]


def summary(counts):
    return (
        f"reality bears out {counts['right']} of {counts['verdicts']} verdicts"
        f" and {counts['witness breaks']} of {counts['witnesses']} witnesses;"
        f" breaks that no listing shows: {counts['unlisted']}."
    )


@pytest.mark.parametrize("name", PAIRS)
def test_reality_bears_out_each_verdict(name, snapshot, connect, totals):
    old, new = PAIRS[name]
    breaks = breaks_by_tool(snapshot(old), snapshot(new))
    old_tools = tools_in(snapshot(old))
    new_tools = tools_in(snapshot(new))
    attempt = functools.partial(outcome, connect(old), connect(new))
    counts = Counter()
    wrong = []

    for tool_name, calls in ordinary_calls(old.framework).items():
        tool = old_tools[tool_name]
        our_breaks = breaks.pop(tool_name, [])
        outcomes = [attempt(tool, arguments) for arguments in calls]
        assert "never worked" not in outcomes, f"an ordinary call to {tool_name} is not one"
        for witness in input_witnesses(tool, our_breaks):
            outcomes.append(attempt(tool, witness))
            counts.update(["witnesses", f"witness {outcomes[-1]}"])
            if outcomes[-1] != "breaks":
                print(f"\n{name}: {tool_name}: the witness {json.dumps(witness)} {outcomes[-1]}", end="")

        really_breaks = "breaks" in outcomes
        if really_breaks and tool == new_tools[tool_name]:
            print(f"\n{name}: {tool_name}: no listing shows this break", end="")
            counts["unlisted"] += 1
        elif really_breaks == bool(our_breaks):
            counts.update(["verdicts", "right"])
        elif our_breaks and tool_name in STRICT_ON_PURPOSE:
            print(f"\n{name}: {tool_name}: strict on purpose: {STRICT_ON_PURPOSE[tool_name]}", end="")
            counts["verdicts"] += 1
        else:
            counts["verdicts"] += 1
            rules = [change["rule"] for change in our_breaks]
            wrong.append(f"{tool_name}: " + ("missed" if really_breaks else f"false alarm {rules}"))

    print(f"\n{name}: {summary(counts)}")
    totals.update(counts)
    assert counts["verdicts"] > 0
    assert not breaks, f"breaks that belong to no tool: {breaks}"
    assert not wrong, "\n".join(wrong)
