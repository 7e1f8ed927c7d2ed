"""Listed calls in the Action: where they run, and how a fork's and the bot's runs learn what came of them."""

import json
import os
from pathlib import Path

import pytest
from action.test_events import follow_up
from repos import PYTHON, ROOT

SERVERS = {name: (ROOT / "tests/servers" / name).read_text() for name in ("calls_server.py", "listing_server.py")}
BASELINE = ".driftgate/tracker.json"


def config(habit="", calls=("risky",), **settings):
    server = {"command": f"{PYTHON} calls_server.py {habit}", "calls": [{"tool": tool} for tool in calls], **settings}
    return {".driftgate.yml": json.dumps({"servers": {"tracker": server}})}


@pytest.fixture
def hub(empty_hub, cli):
    empty_hub.repo.write(SERVERS | config() | {".gitignore": "starts\n__pycache__"})
    assert cli("snapshot").code == 0
    empty_hub.main({})
    return empty_hub


def forks_snapshot(hub):
    """The fork's own run, after which no job starts a server."""
    hub.api.may_write = False
    run = hub.check(fork=True)
    hub.api.may_write = hub.in_process = True
    return Path(run.outputs["snapshot-path"]).read_text()


def test_forks_first_run_makes_the_bases_call_though_the_fork_dropped_it(hub):
    hub.push(config("fails", calls=()))
    run = follow_up(hub, forks_snapshot(hub))
    assert (run.code, hub.states[-1], [change["rule"] for change in run.changes]) == (1, "failure", ["call-fails"])
    assert "Broken." in hub.comment


def test_forks_snapshot_passes_only_while_it_leaves_nothing_out(hub):
    hub.push({"README.md": "hello"})
    whole = json.loads(forks_snapshot(hub))
    assert follow_up(hub, json.dumps(whole)).code == 0
    no_calls = {key: value for key, value in whole.items() if key not in ("observed", "calls")}
    partial = [no_calls, whole | {"observed": {"replayed": []}}]
    for part in ("revisions", "stdout"):
        partial.append({key: value for key, value in whole.items() if not key.startswith(part.rstrip("s"))})
    for snapshot in partial:
        assert snapshot != whole
        assert follow_up(hub, json.dumps(snapshot)).code != 0 and hub.states[-1] != "success"

    hub.main(config(package="tracker"))
    assert (follow_up(hub, json.dumps(whole)).code, hub.states[-1]) == (2, "error")


def test_bot_accepts_a_failing_call_with_the_baseline_that_the_cli_records(hub, cli):
    head = hub.push(config("fails"))
    hub.upload(hub.check())
    hub.in_process = True
    hub.say(f"/driftgate accept {head} It needs a key now")
    assert hub.states == ["pending", "failure", "success"]
    by_bot = (hub.repo.path / BASELINE).read_text()
    (hub.repo.path / BASELINE).unlink()
    cli("snapshot")
    assert (hub.repo.path / BASELINE).read_text() == by_bot


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can drop to another user")
def test_calls_and_their_script_run_as_the_sandboxs_user(hub):
    telling = SERVERS["calls_server.py"].replace('"Broken."', "f'{os.getuid()} after {Path(\"who\").read_text()}'")
    hub.push({"calls_server.py": telling} | config("fails", **{"before-calls": "id -u > who"}))
    run = hub.check()
    assert "10001 after 10001" in run.changes[0]["call"]["after"] and not (run.workspace / "who").exists()
