"""What only the base server and generated calls can find reaches a fork's report, and the bot can accept it."""

import json

import pytest
from action.test_events import follow_up
from generated.conftest import no_generated_calls, offline
from generated.projects import SERVER, config

__all__ = ["no_generated_calls", "offline"]

FOUND = {("ignores_limit", "argument-ignored"), ("loses_field", "tool-removed")}


def offering(*tools):
    return {"tools.json": json.dumps(tools)}


def breaks(run):
    return {(change["toolName"], change["rule"]) for change in run.changes if change["type"] == "breaking"}


@pytest.fixture
def hub(offline, empty_hub, cli):
    """The change ignores an argument, and removes a tool that the baseline has not caught up with."""
    empty_hub.repo.write({"server.py": SERVER} | offering("ignores_limit") | config())
    assert cli("snapshot").code == 0
    empty_hub.main(offering("ignores_limit", "loses_field"))
    empty_hub.push({"new": ""} | offering("ignores_limit"))
    return empty_hub


def test_forks_report_has_what_its_own_run_found(hub):
    hub.api.may_write = False
    own = hub.check(fork=True)
    hub.api.may_write = hub.in_process = True
    posted = follow_up(hub, (own.workspace / own.outputs["snapshot-path"]).read_text())
    assert (breaks(posted), hub.states) == (FOUND, ["pending", "failure"])
    assert [change["id"] for change in posted.changes] == [change["id"] for change in own.changes]
    assert "which ran beside it" in hub.comment and "limit=12" in hub.comment


def test_bot_accepts_both_and_a_fresh_check_agrees(hub):
    red = hub.check()
    assert breaks(red) == FOUND
    hub.upload(red)
    hub.in_process = True
    answered = hub.say(f"/driftgate accept {hub.repo.git('rev-parse', 'change')} The API has no pages now")
    assert (breaks(answered), hub.states) == (FOUND, ["pending", "failure", "success"])

    hub.in_process = False
    fresh = hub.check()
    assert (fresh.code, breaks(fresh)) == (0, FOUND)
