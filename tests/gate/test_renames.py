"""A server under a new name is compared with what it was."""

import json

from repos import COMMAND, PYTHON, baseline, config, listing, project, search

RENAMED = {".driftgate.yml": config(name="issues"), "listing.json": listing(search(50))}


def test_accepting_a_rename_does_not_accept_the_breaks_inside(hub, cli, monkeypatch):
    hub.main(project())
    hub.push(RENAMED)
    monkeypatch.chdir(hub.repo.path)
    (removal,) = (
        found for found in cli("check", "--base", "main", "--json").changes if found["rule"] == "server-removed"
    )
    cli("accept", removal["id"], "--reason", "A better name")
    hub.push({})

    run = hub.check()
    failing = [found["rule"] for found in run.changes if found["type"] == "breaking" and not found["accepted"]]
    assert (run.code, hub.states[-1], failing) == (1, "failure", ["constraint-tightened"])

    cli("accept", "--reason", "Smaller pages")
    assert cli("check", "--base", "main").code == 0


def test_rename_through_the_steps_own_server_name(repo, cli):
    repo.commit(project() | {".driftgate.yml": None})
    moved = {".driftgate/tracker.json": None, ".driftgate/issues.json": baseline(search(50))}
    repo.commit(moved | {"listing.json": listing(search(50))}, "change")
    assert cli("check", "issues", "--command", COMMAND, "--base", "main", "--json").rules == ["constraint-tightened"]


def servers(**listings):
    commands = {name: {"command": f"{PYTHON} server.py {name}.json"} for name in listings}
    files = {f"{name}.json": listing(tool) for name, tool in listings.items()}
    return project() | files | {".driftgate/tracker.json": None, ".driftgate.yml": json.dumps({"servers": commands})}


def test_several_renames_pair_by_their_tools_and_an_unrelated_server_is_new(repo, cli):
    repo.write(servers(a=search(name="find_issues"), b=search(name="find_users"), c=search(name="find_teams")))
    cli("snapshot")
    repo.commit()
    repo.commit(servers(x=search(50, name="find_users"), y=search(name="find_issues"), z=search(name="ping")), "change")
    results = cli("check", "--base", "main", "--json").json["results"]
    assert {result["server"]: [found["rule"] for found in result["changes"]] for result in results} == {
        **{name: ["server-removed"] for name in "abc"},
        "x": ["constraint-tightened", "server-added"],
        "y": ["server-added"],
        "z": ["server-added"],
    }


def test_step_that_still_names_the_old_server_follows_the_rename(repo, cli):
    repo.commit(project())
    repo.commit(RENAMED, "change")
    assert cli("check", "--base", "main", "tracker", "--json").rules == [
        "server-removed",
        "constraint-tightened",
        "server-added",
    ]
