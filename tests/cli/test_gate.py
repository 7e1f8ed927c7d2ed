"""`check --base` and `accept`: the pipeline that the action runs too."""

import re
import shlex
from pathlib import Path

import pytest
from repos import COMMAND, baseline, config, deleted, inside, listing, project, search, workflow

BREAK = {"listing.json": listing(search(50))}
BASELINE = ".driftgate/tracker.json"


@pytest.fixture
def check(repo, cli):
    def run(files=None, *flags, base=None):
        if base is not None or not repo.git("branch"):
            repo.commit(project() | (base or {}))
        repo.commit(files, "change")
        return cli("check", "--base", "main", "--json", *flags)

    return run


def acceptances(repo):
    return sorted((repo.path / ".driftgate/accepted").glob("*.yml"))


def merge(repo):
    repo.commit()
    repo.switch("main")
    repo.git("merge", "-q", "change")
    repo.git("branch", "-D", "change")


def test_accept_works_after_snapshot_and_with_no_remote(repo, cli, check):
    (change,) = check(BREAK).changes
    cli("snapshot")
    assert cli("accept", "--reason", 'Pages: "large" #1 <b>').code == 0
    done = check()
    assert (done.code, done.json["verdict"], done.json["bump"]) == (0, "breaking", "major")
    assert done.changes == [change | {"accepted": True, "reason": 'Pages: "large" #1 <b>'}]
    assert 'Why: `Pages: "large" #1 <b>`' in cli("check", "--base", "main", "--format", "changelog").out
    assert "Nothing to accept" in cli("accept", "--reason", "Again").out and len(acceptances(repo)) == 1


def test_accept_takes_only_the_named_ids(repo, cli, check):
    first, second = check({"listing.json": listing(search(50, query={"type": "integer"}))}).changes
    assert cli("accept", "0badc0de", "--reason", "Typo").code == 2 and not acceptances(repo)
    assert second["id"] in cli("accept", first["id"], "--reason", "Only this").out
    done = check()
    assert (done.code, [change["accepted"] for change in done.changes]) == (1, [True, False])


@pytest.mark.parametrize("disguise", ["kept", "renamed", "edited"])
def test_acceptance_on_the_base_accepts_nothing_more(repo, cli, check, disguise):
    check(BREAK)
    cli("accept", "--reason", "Once")
    merge(repo)
    repo.commit(project())
    (file,) = acceptances(repo)
    path, text = str(file.relative_to(repo.path)), file.read_text()
    edits = {
        "kept": {},
        "renamed": {path: None, ".driftgate/accepted/new.yml": text},
        "edited": {path: text + "# again\n"},
    }
    assert check(BREAK | {BASELINE: baseline(search(50))} | edits[disguise]).code == 1
    cli("accept", "--reason", "Once")
    assert check().code == 0


@pytest.mark.parametrize("text", ['reason: All\nchanges: ["*"]', "changes: [0badc0de]", "format: 2", "- 1", ""])
def test_invalid_acceptance_is_an_error_that_names_it(check, text):
    done = check(BREAK | {".driftgate/accepted/bad.yml": text})
    assert done.code == 2 and "accepted/bad.yml" in done.json["error"]


@pytest.mark.parametrize(
    "policy",
    ["fail-on: never", "rules: {constraint-tightened: patch}", 'ignore: ["*"]', 'ignore-paths: ["**.maximum"]'],
)
def test_change_cannot_loosen_its_own_policy_and_is_said_to_try(check, policy):
    done = check(BREAK | {".driftgate.yml": config(policy)})
    assert done.code == 1 and f"edits the policy: {policy.partition(':')[0]}." in done.json["notes"][0]


def test_base_without_a_config_has_the_default_policy(check):
    assert check(BREAK | {".driftgate.yml": config("fail-on: never")}, base={".driftgate.yml": None}).code == 1


@pytest.mark.parametrize(
    ("policy", "flag", "code"), [("", "never", 0), ("fail-on: breaking", "never", 1), ("fail-on: never", "breaking", 1)]
)
def test_flag_only_tightens_what_the_base_sets(check, policy, flag, code):
    assert check(BREAK, "--fail-on", flag, base={".driftgate.yml": config(policy)}).code == code


def test_template_comes_from_the_base(repo, cli, check):
    block = "{%% block footer %%}From the %s{%% endblock %%}"
    base = {".driftgate.yml": config("template: t.j2"), "t.j2": block % "base"}
    assert "edits the policy: t.j2" in check(BREAK | {"t.j2": block % "change"}, base=base).json["notes"][0]
    assert cli("check", "--base", "main", "--format", "markdown").out.endswith("From the base\n")


@pytest.mark.parametrize("replacement", [config(name="other"), None], ids=["renamed", "config deleted"])
def test_dropping_a_server_is_a_break_that_can_be_accepted(repo, cli, check, replacement):
    done = check({".driftgate.yml": replacement})
    assert (done.code, done.rules) == (1, ["server-removed", "server-added"][: 2 if replacement else 1])
    cli("accept", "--reason", "Retired")
    assert check().code == 0 and not (repo.path / BASELINE).exists()


SAFE = {"listing.json": listing(search(200))}
REQUIRED = {".driftgate.yml": config("require-baseline: true")}


@pytest.mark.parametrize(
    ("base", "files", "state", "code"),
    [
        ({}, SAFE, "outdated", 0),
        (REQUIRED, SAFE, "outdated", 1),
        (REQUIRED, SAFE | {BASELINE: baseline(search(200))}, "current", 0),
        (REQUIRED, {"listing.json": listing(search(description="Only a patch."))}, "current", 0),
        ({}, {BASELINE: baseline()}, "edited", 1),
        ({}, {BASELINE: "<<<<<<< ours"}, "edited", 1),
        ({}, {BASELINE: listing(search())}, "edited", 1),
        ({}, {BASELINE: None}, "deleted", 1),
        ({BASELINE: None}, {}, "absent", 0),
        ({BASELINE: None}, {BASELINE: '{"prompts": []}'}, "edited", 1),
        ({".driftgate.yml": config("fail-on: patch")}, {BASELINE: baseline(search(description="No."))}, "edited", 1),
        ({BASELINE: None}, {BASELINE: baseline(search())}, "current", 0),
        ({BASELINE: None} | REQUIRED, {}, "absent", 1),
    ],
)
def test_baseline_stays_true(cli, check, base, files, state, code):
    done = check(files, base=base)
    assert (done.json["results"][0]["baseline"], done.code) == (state, code)
    is_asked_for = state != "current" and (state, code) != ("outdated", 0)
    assert ("driftgate snapshot" in cli("check", "--base", "main").out) == is_asked_for


def test_accepted_break_needs_the_fresh_baseline(cli, check):
    check(BREAK)
    cli("accept", "--reason", "Intended")
    done = check({BASELINE: baseline(search())})
    assert (done.code, done.changes[0]["accepted"], done.json["results"][0]["baseline"]) == (1, True, "outdated")


def test_contract_that_broke_on_main_is_cleared_by_one_acceptance(repo, cli, check):
    assert check({}, base=BREAK).code == 1
    cli("accept", "--reason", "The SDK did it")
    assert check().code == 0
    merge(repo)
    assert check().json["verdict"] == "unchanged"


@pytest.mark.parametrize(
    ("path", "repair", "rule"),
    [(BASELINE, {}, "baseline-replaced"), (".driftgate.yml", {".driftgate.yml": config()}, "config-replaced")],
)
def test_unreadable_file_on_the_base_is_replaced_through_an_acceptance(cli, check, path, repair, rule):
    assert check({}, base={path: "<<<<<<< ours\n{"}).code == 2
    assert check({path: project()[path]}).rules == [rule] and check().code == 1
    check({path: "<<<<<<< ours\n{"} | repair)
    assert cli("accept", "--reason", "Repair").code == check().code == 0


def test_unknown_key_only_warns_on_the_base_and_fails_when_new(check):
    done = check({}, base={".driftgate.yml": config("from-the-future: 1")})
    assert done.code == 0 and "from-the-future" in done.json["notes"][0]
    assert check({".driftgate.yml": config("from-the-future: 1\nfial-on: never")}).code == 2


def test_linked_baseline_is_followed_on_the_base(check):
    assert check(BREAK, base={BASELINE: Path("../contract.json"), "contract.json": baseline(search())}).code == 1


def test_name_that_misses_the_baseline_is_no_first_pull_request(check):
    done = check(BREAK, "--command", COMMAND)
    assert done.code == 2 and "has a baseline for tracker" in done.json["results"][0]["error"]
    with_baseline = check({".driftgate/default.json": baseline(search(50))}, "--command", COMMAND)
    assert (with_baseline.code, with_baseline.rules) == (1, ["constraint-tightened"])


def test_renamed_server_is_a_removal_even_when_only_the_new_name_is_checked(check):
    assert check({".driftgate.yml": config(name="issues")}, "issues").rules == ["server-removed", "server-added"]


def test_branch_older_than_the_first_baseline_answers_to_it(repo, cli, check):
    check(BREAK, base={BASELINE: None})
    repo.commit(project(), "main")
    done = check()
    assert (done.code, done.json["results"][0]["baseline"]) == (1, "outdated")


def test_link_in_place_of_the_projects_folder_does_not_escape_the_base(repo, cli):
    repo.commit({f"svc/{name}": text for name, text in project().items()})
    repo.switch("change")
    repo.git("mv", "svc", "moved")
    repo.write({"svc": Path("moved"), **{f"moved/{name}": text for name, text in project(search(50)).items()}})
    assert cli("check", "--base", "main", "--root", "svc").code == 1


def test_variables_that_git_sets_for_a_hook_do_not_hide_the_folder(repo, cli, monkeypatch):
    repo.commit({f"svc/{name}": text for name, text in project().items()})
    repo.write({f"svc/{name}": text for name, text in project(search(50)).items()})
    monkeypatch.setenv("GIT_DIR", str(repo.path / ".git"))
    assert cli("check", "--base", "main", "--root", "svc").code == 1


def test_printed_command_clears_the_check(repo, cli):
    repo.commit({"README.md": ""})
    repo.commit({f"svc/{name}": text for name, text in project().items()}, "release")
    repo.write({"svc/listing.json": listing(search(200))})
    arguments = ["check", "tracker", "--base", "release", "--root", "svc", "--fail-on", "non-breaking"]
    printed = re.search("Run driftgate (accept .*) and commit", cli(*arguments).out)[1]
    assert cli(*shlex.split(printed)).code == cli(*arguments).code == 0


def test_unreadable_baseline_in_the_change_keeps_its_cause(check):
    assert "conflict" in check({BASELINE: "<<<<<<< ours\n=======\n>>>>>>> theirs\n"}).json["results"][0]["notes"][0]


def test_broken_link_on_the_base_is_an_unreadable_baseline(check):
    assert check({BASELINE: baseline(search())}, base={BASELINE: Path("../../outside.json")}).rules == [
        "baseline-replaced"
    ]


def test_check_on_a_branch_gives_the_verdict_of_its_pull_request_where_the_action_is_used(repo, cli, check):
    check(BREAK)
    cli("snapshot")
    assert cli("check").code == 0
    repo.write(workflow("."))
    assert (cli("check").code, cli("check", "--no-base").code) == (1, 0)
    cli("accept", "--reason", "Intended")
    assert cli("check").code == 0


def test_check_on_a_branch_follows_a_move(repo, cli):
    repo.commit(project() | workflow("."))
    repo.commit(deleted(project()) | inside("moved", project(search(50))) | workflow("moved"), "change")
    assert cli("check", "--root", "moved", "--json").rules == ["constraint-tightened"]


def test_rule_override_reaches_findings_about_the_repositorys_files(check):
    base = {".driftgate.yml": config("rules: {baseline-replaced: patch}"), BASELINE: "{"}
    done = check({BASELINE: baseline(search())}, base=base)
    assert (done.code, done.changes[0]["type"]) == (0, "patch")
