"""What a check of an unchanged server costs, and what each of its probes adds."""

import json
import os
from pathlib import Path
from typing import Any

from benchmarks.gates import GATES, OURS, replay
from benchmarks.processes import Run, race, write_json
from benchmarks.releases import DRIFTGATE, EVERYTHING, MCPDRIFT, PYTHON, TRACKER, TRACKER_COMMAND, UV_HOME, WHEELS
from benchmarks.rows import Row, added, announced_folder, ratio

_ROUNDS = 11
_SLOW_ROUNDS = 3
_CALLS = 100
_SERVERS = 8
_WAIT_SECONDS = 1
_PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "tracker"
version = "1.0.0"
dependencies = {dependencies}
scripts = {{tracker = "tracker:server.run"}}
"""


def unchanged_checks(_seed: int) -> list[Row]:
    return [*_python_server(), *_node_server()]


def _python_server() -> list[Row]:
    folder = announced_folder("tracker")
    peer = next(gate for gate in GATES if gate.name == MCPDRIFT.package)
    peer.snapshot(TRACKER_COMMAND, folder)()
    times = race(_unchanged_runs(TRACKER_COMMAND, folder) | {"peer": peer.check(TRACKER_COMMAND, folder)}, _ROUNDS)
    return [
        ratio("`check` of a Python server, against its own start", times["check"], times["start"], 1.5),
        ratio("The same with `--no-revisions`", times["no revisions"], times["start"], 1.2),
        ratio(f"That, against {MCPDRIFT.package}'s check", times["no revisions"], times["peer"], 1),
    ]


def _node_server() -> list[Row]:
    times = race(_unchanged_runs(EVERYTHING.command, announced_folder("everything")), _ROUNDS)
    return [
        ratio("`check` of a Node server, against its own start", times["check"], times["start"], 1.3),
        ratio("The same with `--no-revisions`", times["no revisions"], times["start"], 1.2),
    ]


def listed_calls(_seed: int) -> list[Row]:
    folder = announced_folder("calls")
    calls = [{"tool": "search", "arguments": {"query": f"word {index}"}} for index in range(_CALLS)]
    baseline = _snapshot(folder, {"tracker": {"command": TRACKER_COMMAND, "calls": calls}})
    if [call["outcome"] for call in baseline["calls"]] != ["worked"] * _CALLS:
        raise SystemExit(f"Not every call worked in {folder}")
    times = race({"with": _check(folder), "without": _check(folder, "--no-calls")}, _ROUNDS)
    return [added(f"What {_CALLS} listed calls add", times["with"], times["without"], 0.5)]


def package(_seed: int) -> list[Row]:
    """The tracker as a project that uv packs, and installs from wheels on disk."""
    folder = announced_folder("package")
    project = folder / "project"
    project.mkdir()
    dependencies = (TRACKER / "requirements.txt").read_text().split()
    (project / "pyproject.toml").write_text(_PROJECT.format(dependencies=json.dumps(dependencies)))
    (project / "tracker.py").write_text((TRACKER / "server.py").read_text())
    (folder / "uv.toml").write_text(f"no-index = true\nfind-links = [{json.dumps(str(WHEELS))}]\n")
    env = {
        "PATH": f"{UV_HOME / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "UV_CONFIG_FILE": str(folder / "uv.toml"),
        "UV_CACHE_DIR": str(folder / "cache"),
    }
    _snapshot(project, {"tracker": {"command": [TRACKER_COMMAND[0], "tracker.py"], "package": "tracker"}}, env)
    runs = {"with": _check(project, env=env), "without": _check(project, "--no-package", env=env)}
    times = race(runs, _SLOW_ROUNDS)
    return [added("What `package` adds, with uv and no downloads", times["with"], times["without"])]


def many_servers(_seed: int) -> list[Row]:
    runs = {}
    for name, count in (("many", _SERVERS), ("one", 1)):
        folder = announced_folder(f"{name}-waiting")
        listing = write_json(folder / "tools.json", [{"name": "wait", "inputSchema": {"type": "object"}}])
        _snapshot(folder, {f"s{index}": {"command": replay(listing, _WAIT_SECONDS)} for index in range(count)})
        runs[name] = _check(folder)
    times = race(runs, _SLOW_ROUNDS)
    return [ratio(f"`check` of {_SERVERS} servers that wait {_WAIT_SECONDS} s, against 1", times["many"], times["one"])]


def _unchanged_runs(server: list[str], folder: Path) -> dict[str, Run]:
    OURS.snapshot(server, folder)()
    return {
        "start": Run([PYTHON, str(Path(__file__).with_name("floor_client.py")), *server], folder),
        "check": OURS.check(server, folder),
        "no revisions": OURS.check(server, folder, "--no-revisions"),
    }


def _snapshot(folder: Path, servers: dict[str, Any], env: dict[str, str] | None = None) -> Any:
    """Configure the servers, record them, and return the baseline of one."""
    write_json(folder / ".driftgate.yml", {"servers": servers})
    Run([DRIFTGATE, "snapshot"], folder, env=env or {})()
    return json.loads(next((folder / ".driftgate").glob("*.json")).read_text())


def _check(folder: Path, *flags: str, env: dict[str, str] | None = None) -> Run:
    return Run([DRIFTGATE, "check", *flags], folder, env=env or {})
