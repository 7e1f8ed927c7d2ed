"""Listed calls, where they meet the policy, a deprecation or a renamed server."""

import json

import pytest
from action.test_calls import SERVERS
from repos import PYTHON

SOURCE = SERVERS["calls_server.py"]


def config(habit="", calls=("risky",), name="tracker", **policy):
    server = {"command": f"{PYTHON} calls_server.py {habit}", "calls": [{"tool": tool} for tool in calls]}
    return {".driftgate.yml": json.dumps({"servers": {name: server}, **policy})}


@pytest.fixture
def start(repo, cli):
    def run(files):
        repo.write(SERVERS | files)
        cli("snapshot")
        repo.commit()
        repo.switch("change")

    return run


@pytest.mark.parametrize(
    ("policy", "code"), [({}, 1), ({"ignore": ["ris*"]}, 0), ({"ignore-paths": ["risky.calls.*.text.ok"]}, 0)]
)
def test_what_is_ignored_cannot_make_the_record_of_a_new_call_stale(repo, cli, start, policy, code):
    start(config(calls=(), **policy))
    repo.write(config(**policy))
    cli("snapshot")
    repo.write({"calls_server.py": SOURCE.replace('else result({"ok": True})', 'else result({"ok": 1.5})')})
    assert cli("check", "--base", "main").code == code


def test_deprecated_tool_may_go_though_the_base_calls_it(repo, cli, start):
    policy = {"allow-deprecated-removal": True}
    announcing = SOURCE.replace('{"name": name, ', '{"name": name, "description": "Deprecated: do not use.", ')
    start(config(**policy) | {"calls_server.py": announcing})
    repo.write(config("fails", calls=(), **policy) | {"calls_server.py": announcing.replace('"risky", ', "")})
    cli("snapshot")
    done = cli("check", "--base", "main", "--json")
    assert (done.code, done.rules, done.changes[0]["evidence"]) == (0, ["tool-removed"], "run")


def test_rename_that_only_the_running_server_shows_still_gets_the_bases_calls(repo, cli, start):
    start(config())
    repo.write(config("fails", calls=(), name="issues"))
    assert cli("check", "--base", "main", "--json").rules == ["server-removed", "call-fails", "server-added"]


def test_unrelated_server_is_not_sent_the_calls_of_the_one_that_it_replaces(repo, cli, start):
    start(config())
    other = SOURCE.replace('{"name": name, ', '{"name": "other_" + name, ')
    other = other.replace("def call(name, arguments):", "def call(name, arguments):\n    Path('called').touch()")
    repo.write(config("other", calls=(), name="issues") | {"calls_server.py": other})
    assert cli("check", "--base", "main", "--json").rules == ["server-removed", "server-added"]
    assert not (repo.path / "called").exists()


def test_accepting_one_failure_of_a_call_accepts_no_other(repo, cli, start):
    def check_with(words):
        repo.write({"calls_server.py": SOURCE.replace("Broken.", words)})
        return cli("check", "--base", "main").code

    start(config())
    repo.write(
        config("fails") | {"calls_server.py": SOURCE.replace("Broken.", "Retired on Mon 10:01, in /tmp/ab/notes.")}
    )
    cli("accept", "--reason", "It is retired")
    assert check_with("Retired on Tue 11:30, in /var/cd/notes.") == 0
    assert check_with("KeyError: name") == 1

    # An acceptance from before faults were noted names only the id.
    (acceptance,) = (repo.path / ".driftgate/accepted").iterdir()
    acceptance.write_text(acceptance.read_text().partition("faults:")[0])
    assert check_with("KeyError: name") == 0
