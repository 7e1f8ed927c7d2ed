"""A project that has only mcpdrift's files."""

import json

import pytest
from repos import PYTHON, listing, project, search

FILTERS = {"anyOf": [{"type": "object"}, {"type": "null"}]}
RECORDED = {
    "description": "Search issues.",
    "params": {
        "filters": {"required": False, "type": "any"},
        "limit": {"required": False, "type": "integer"},
        "query": {"required": True, "type": "string"},
    },
}
FILES = {
    "server.py": project()["server.py"],
    "listing.json": listing(search(filters=FILTERS)),
    ".mcpdrift.json": json.dumps(
        {"servers": {"tracker": {"command": [PYTHON, "server.py", "listing.json"], "env": {"A": 1}}}}
    ),
    ".mcpdrift/tracker.json": json.dumps({"mcpdrift": 1, "server": "tracker", "tools": {"search": RECORDED}}),
}


def requiring(*names, **fields):
    tool = search(filters=FILTERS, **fields)
    tool["inputSchema"]["required"] = list(names)
    return [tool]


@pytest.mark.parametrize(
    ("tools", "kind", "target", "code"),
    [
        ([], "tool-removed", "search", 1),
        ([search()], "param-removed", "search.filters", 1),
        (requiring("query", "tag", tag={}), "required-param-added", "search.tag", 1),
        (requiring("query", limit={"type": "string"}), "param-type-changed", "search.limit", 1),
        (requiring("query", "limit"), "param-now-required", "search.limit", 1),
        ([*requiring("query"), search(name="more")], "tool-added", "more", 0),
        ([search(description="Other.", filters=FILTERS)], "description-changed", "search", 0),
        (requiring("query", tag={}), "param-added", "search.tag", 0),
        (requiring(), "param-now-optional", "search.query", 0),
    ],
)
def test_each_row_of_its_table_in_its_format(repo, cli, tools, kind, target, code):
    repo.write(FILES | {"listing.json": listing(*tools)})
    done = cli("check", "--format", "mcpdrift")
    assert (done.code, done.json["breaking"]) == (code, bool(code))
    assert [(c["kind"], c["target"], c["severity"]) for c in done.changes] == [
        (kind, target, "breaking" if code else "info")
    ]


def test_unchanged_server_is_unchanged_and_snapshot_then_writes_ours(repo, cli):
    repo.commit(FILES)
    assert cli("check", "--json").json["verdict"] == "unchanged"
    assert cli("snapshot", "--format", "mcpdrift").json == {"snapshotted": {"tracker": 1}}
    assert cli("check", "--base", "main").code == 0
    repo.write({"listing.json": listing(search(50, filters=FILTERS))})
    assert cli("check", "--json").rules == ["constraint-tightened"]


def test_missing_baseline_is_breaking_at_the_top_only(repo, cli):
    repo.write(FILES | {".mcpdrift/tracker.json": None})
    done = cli("check", "--format", "mcpdrift")
    expected = {"server": "tracker", "missing_baseline": True, "breaking": False, "changes": []}
    assert (done.code, done.json) == (1, {"results": [expected], "breaking": True})
