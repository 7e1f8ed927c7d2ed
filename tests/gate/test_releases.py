"""The life of a tool: its deprecation, the version of the release that removes it, and that release's notes."""

import json

import pytest
from repos import config, deleted, inside, listing, project, search

from driftgate.policy.versions import parse_release, smallest_release

VERSIONED = "    version-file: package.json\n"
ALLOWING = "allow-deprecated-removal: true"
RETIRING = search(name="find_issues", description="Deprecated: use search instead.")


def version(number):
    return {"package.json": json.dumps({"name": "@acme/tracker-mcp", "version": number})}


def versioned(number, *tools):
    return project(*tools, extra=VERSIONED) | version(number)


@pytest.mark.parametrize(
    ("tag", "options"), [("v1.4.0", []), ("@acme/tracker-mcp@1.4.0", ["-m", "annotated"])], ids=["plain", "annotated"]
)
def test_release_answers_for_breaks_merged_since_the_tag_from_a_shallow_checkout(hub, tag, options):
    hub.main(versioned("1.4.0"))
    hub.repo.git("tag", *options, tag)
    hub.main(versioned("1.4.0", search(50)))
    hub.push(version("1.5.0"))
    run = hub.check()
    (change,) = run.changes
    assert (run.code, change["rule"], change["toolName"]) == (1, "version-too-small", None)
    assert "2.0.0 would do" in change["description"]


@pytest.fixture
def release(repo, cli):
    def run(base, change, tag="v1.4.0"):
        repo.commit(base)
        if tag:
            repo.git("tag", tag)
        repo.commit(change, "change")
        return cli("check", "--base", "main", "--json")

    return run


@pytest.mark.parametrize(
    ("new", "tool", "is_too_small"),
    [
        ("2.0.0-rc.1", search(50), False),
        ("1.4.0", search(50), False),
        ("1.3.0", search(50), True),
        ("1.4.1", search(200), True),
        ("1.5.0", search(200), False),
        ("1.4.1", search(description="Other words."), False),
    ],
)
def test_bump_must_cover_the_change(release, new, tool, is_too_small):
    assert ("version-too-small" in release(versioned("1.4.0"), versioned(new, tool)).rules) == is_too_small


@pytest.mark.parametrize(
    ("old", "breaking", "addition"),
    [("1.4.2", "2.0.0", "1.5.0"), ("0.4.2", "0.5.0", "0.4.3"), ("0.0.7", "0.0.8", "0.0.8")],
)
def test_smallest_release(old, breaking, addition):
    needed = [str(smallest_release(parse_release(old), worst)) for worst in ("breaking", "non-breaking")]
    assert needed == [breaking, addition]


@pytest.mark.parametrize(
    ("name", "text", "tag"),
    [
        ("pyproject.toml", '\ufeff[project]\r\nname = "tracker-mcp"\r\nversion = "%s"', "tracker-mcp-v1.4.0"),
        ("Cargo.toml", '[package]\nname = "tracker"\nversion = "%s"', "1.4.0"),
        ("server.json", '{"version": "%s"}', "tracker@1.4.0"),
    ],
)
def test_each_kind_of_file_and_tag(release, name, text, tag):
    base = project(extra=f"    version-file: {name}") | {name: text % "1.4.0"}
    assert "version-too-small" in release(base, {name: text % "1.4.1", "listing.json": listing(search(200))}, tag).rules


def test_dropping_the_setting_does_not_escape_it_and_the_finding_can_be_accepted(release, cli):
    done = release(versioned("1.4.0"), project(search(200)) | version("1.4.1"))
    assert ("version-too-small" in done.rules, done.json["bump"]) == (True, "minor")
    cli("accept", "--reason", "Our patch releases may add")
    assert cli("check", "--base", "main").code == 0


@pytest.mark.parametrize(
    ("old", "new", "tag", "words"),
    [
        ("2026.7.10", "2026.8.1", "2026.7.10", "is a date"),
        ("1.4.0", "1.4.1", None, "no tag such as v1.4.0"),
        ("1.4.0", None, "v1.4.0", "package.json holds none"),
        ("2.0.0-beta.1", "2.0.0", "v2.0.0-beta.1", "no tag such as"),
    ],
)
def test_version_that_cannot_be_judged_gets_a_note(release, old, new, tag, words):
    done = release(versioned(old), versioned(new, search(200)), tag)
    assert done.code == 0 and words in done.json["results"][0]["notes"][0]


def test_announced_removal_passes_where_the_base_allows_it(hub):
    hub.main(project(search(), RETIRING, extra=ALLOWING))
    hub.push(project(extra=ALLOWING))
    run = hub.check()
    (change,) = run.changes
    assert (run.code, change["rule"], change["wasDeprecated"], run.outputs["bump"]) == (
        0,
        "tool-removed",
        True,
        "major",
    )


@pytest.mark.parametrize(
    "base",
    [project(search(), RETIRING), project(search(), search(name="find_issues"), extra=ALLOWING)],
    ids=["setting is not on the base", "announcement is not on the base"],
)
def test_removal_fails_otherwise(release, base):
    assert release(base, project(extra=ALLOWING)).code == 1


def test_announced_field_may_go_too(release):
    old = search(page={"type": "integer", "description": "Deprecated. Use the cursor."})
    done = release(project(old, extra=ALLOWING), project(extra=ALLOWING))
    assert (done.code, done.rules) == (0, ["field-removed"])


def test_release_notes_between_revisions_give_the_reasons_accepted_in_between(repo, cli):
    repo.commit(project(search(), search(name="export_csv")))
    repo.git("tag", "v1.2.0")
    repo.write({"listing.json": listing(search())})
    cli("accept", "--reason", "Nobody exports")
    repo.commit()
    repo.git("rm", "-rq", ".driftgate/accepted")
    repo.commit({".driftgate/tracker.json": project(search(200))[".driftgate/tracker.json"]})
    repo.write({".driftgate/tracker.json": "not committed, so not read"})

    notes = cli("diff", "v1.2.0", "HEAD", "--format", "changelog")
    assert notes.code == 1 and "export_csv" in notes.out and "Nobody exports" in notes.out
    assert cli("diff", "v1.2.0", "HEAD", "--json").rules == ["tool-removed", "constraint-relaxed"]
    assert cli("diff", "HEAD", "listing.json", "--json").rules == ["constraint-tightened"]


def test_diff_follows_a_move_and_a_rename(repo, cli):
    repo.commit(project())
    renamed = {".driftgate/issues.json": project(search(50))[".driftgate/tracker.json"]}
    repo.commit(deleted(project()) | inside("server", renamed | {".driftgate.yml": config(name="issues")}))
    assert cli("diff", "HEAD~1", "HEAD", "--root", "server", "--json").rules == [
        "server-removed",
        "constraint-tightened",
    ]


@pytest.mark.parametrize(("side", "words"), [("v9", "git knows no such revision"), ("HEAD~1", "has no baseline")])
def test_side_with_nothing_to_compare_is_could_not_check(repo, cli, side, words):
    repo.commit({"README.md": ""})
    repo.commit(project())
    done = cli("diff", side, "HEAD")
    assert done.code == 2 and words in done.err
