"""Which hazards fail a check, and accepting them."""

import pytest
from repos import listing, project, search

NO_ITEMS = {"tags": {"type": "array"}}
NO_PROPERTIES = {"name": "ping", "inputSchema": {"type": "object"}}
UNION = {"name": "either", "inputSchema": {"type": "object", "properties": {}, "anyOf": [{}]}}
FORMAT = {"id": {"type": "string", "format": "uuid"}}


def hazards(done):
    return [(hazard["rule"], hazard["fails"]) for hazard in done.json["results"][0]["hazards"]]


@pytest.mark.parametrize(
    ("policy", "before", "added", "expected"),
    [
        ("", [], search(name="new", **NO_ITEMS), [("array-without-items", True)]),
        ("", [], search(name="new", **FORMAT), [("string-format", False)]),
        ("", [search(name="old", **NO_ITEMS)], search(name="new", **NO_ITEMS), []),
        ("", [search(name="old", **FORMAT)], search(name="new", **NO_ITEMS), [("array-without-items", True)]),
        ("", [UNION], NO_PROPERTIES, [("root-without-properties", False)]),
        ("", [NO_PROPERTIES], UNION, [("root-keyword", True)]),
        ("clients: [gemini]", [], search(name="new", **NO_ITEMS), []),
        ("fail-on: never", [], UNION, [("root-keyword", False)]),
        ("fail-on-hazards: false", [], UNION, [("root-keyword", False)]),
        (
            "fail-on-hazards: true",
            [search(name="old", **FORMAT)],
            search(name="n", **FORMAT),
            [("string-format", True)],
        ),
    ],
)
def test_a_hazard_fails_if_it_loses_a_popular_client_that_the_base_had(repo, cli, policy, before, added, expected):
    repo.write(project(search(), *before, extra=policy) | {"listing.json": listing(search(), *before, added)})
    done = cli("check", "--json")
    assert (hazards(done), done.code) == (expected, int(any(fails for _, fails in expected)))


def test_the_count_of_tools_only_warns(repo, cli):
    many = [search(name=f"tool_{number}") for number in range(129)]
    repo.write(project(*many[:-1]) | {"listing.json": listing(*many)})
    done = cli("check", "--json")
    assert (hazards(done), done.code) == ([("tool-count", False)], 0)


def test_one_id_accepts_a_hazard_on_many_tools_and_no_other_hazard(repo, cli):
    repo.commit(project())
    added = [search(name=name, **NO_ITEMS) for name in ("a", "b")]
    repo.commit({"listing.json": listing(search(), *added, UNION)}, "pr")
    found = cli("check", "--base", "main", "--json").json["results"][0]["hazards"]
    (arrays,) = {hazard["id"] for hazard in found if hazard["rule"] == "array-without-items"}
    (union,) = {hazard["id"] for hazard in found} - {arrays}
    comment = cli("check", "--base", "main", "--format", "markdown").out
    assert "❌ 2 client hazards" in comment and comment.count(arrays) and "driftgate accept" in comment

    assert cli("accept", arrays, "--reason", "Not for VS Code", "--json").json["remaining"] == [union]
    assert cli("check", "--base", "main").code == 1
    assert cli("accept", "--reason", "Nor for the APIs", "--json").json["accepted"] == [union]
    done = cli("check", "--base", "main")
    assert (done.code, "2 client hazards accepted" in done.out, "Not for VS Code" in done.out) == (0, True, True)
