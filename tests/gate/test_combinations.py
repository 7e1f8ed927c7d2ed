"""Moves, renames and submodules together, and on the events whose workflow comes from the default branch."""

import json

import pytest
from action.test_events import follow_up
from gate.test_moves import BROKEN, check_out, pin, rules, workflow
from repos import COMMAND, Repo, baseline, config, deleted, inside, listing, project, search

RENAMED = {
    ".driftgate.yml": config(name="issues"),
    ".driftgate/tracker.json": None,
    ".driftgate/issues.json": baseline(search(50)),
}
NO_CONFIG = {".driftgate.yml": None, ".driftgate/tracker.json": None, ".driftgate/default.json": baseline(search())}
TWO_SERVERS = project(extra=f"  other:\n    command: {COMMAND}") | {".driftgate/other.json": baseline(search())}
ONLY_OTHER = {".driftgate.yml": config(name="other"), ".driftgate/tracker.json": None}


def move(hub, after=BROKEN, before=None):
    before = inside("a", before or project())
    hub.main(before)
    return hub.push(deleted(before) | inside("b", after))


def test_move_with_a_rename_in_a_sparse_checkout_under_a_path(hub):
    hub.main(inside("old/place", project()))
    hub.push(deleted(inside("old/place", project())) | inside("b", BROKEN | RENAMED))
    job = hub.pull_request(working_directory="repo/b")
    Repo(job.workspace).git("sparse-checkout", "set", "b")
    job.workspace.rename(job.temporary / "repo")
    job.workspace.mkdir()
    (job.temporary / "repo").rename(job.workspace / "repo")
    assert rules(job.run()) == ["server-removed", "constraint-tightened", "server-added"]


def test_move_of_a_project_with_no_config_in_the_merge_queue(hub):
    move(hub, BROKEN | NO_CONFIG, project() | NO_CONFIG)
    entry = hub.repo.merge("main", "change", "refs/heads/queue")
    group = {"head_sha": entry, "base_sha": hub.repo.git("rev-parse", "main"), "base_ref": "refs/heads/main"}
    job = hub.job("merge_group", {"merge_group": group}, entry, entry, working_directory="b", command=COMMAND)
    assert rules(job.run()) == ["constraint-tightened"]


def test_copy_counts_as_a_move_where_the_workflow_checks_out_under_a_path(repo, cli):
    def under_path(folder):
        checkout = {"uses": "actions/checkout@v7", "with": {"path": "src"}}
        return workflow(f"src/{folder}", first_steps=[checkout])

    repo.commit(inside("a", project()) | under_path("a"))
    repo.commit(inside("b", BROKEN) | under_path("b"), "change")
    assert cli("check", "--base", "main", "--root", "b", "--json").rules == ["constraint-tightened"]


def test_server_that_leaves_for_its_own_folder_under_a_new_name_is_followed(repo, cli):
    repo.commit(TWO_SERVERS)
    repo.commit(ONLY_OTHER | inside("own", BROKEN | RENAMED), "change")
    assert cli("check", "--base", "main", "--root", "own", "--json").rules == ["constraint-tightened"]


def test_server_that_leaves_for_its_own_folder_still_answers_for_its_version(repo, cli):
    versioned = {".driftgate.yml": config("    version-file: package.json\n")}
    both = {".driftgate.yml": versioned[".driftgate.yml"] + f"  other:\n    command: {COMMAND}"}
    repo.commit(TWO_SERVERS | both | {"package.json": '{"version": "1.4.0"}'})
    repo.git("tag", "v1.4.0")
    repo.commit(ONLY_OTHER | inside("own", BROKEN | versioned | {"package.json": '{"version": "1.4.1"}'}), "change")
    assert "version-too-small" in cli("check", "--base", "main", "--root", "own", "--json").rules


@pytest.mark.parametrize(("tool", "state"), [(search(), "success"), (search(50), "failure")])
def test_forks_move_is_followed_by_the_workflow_that_still_names_the_old_folder(hub, tool, state):
    hub.in_process = True
    move(hub, project(tool))
    follow_up(hub, baseline(tool), working_directory="a")
    assert hub.states[-1] == state and "moved here from `a`" in hub.comment


def test_fork_that_deletes_a_project_is_not_judged_as_its_neighbour(hub):
    hub.in_process = True
    hub.main(inside("a", project()) | inside("b", project()) | workflow("a"))
    hub.push(deleted(inside("a", project())) | workflow("b"))
    assert follow_up(hub, baseline(search()), working_directory="a").code != 0


def test_bot_accepts_in_the_folder_that_the_project_moved_to(hub):
    head = move(hub, BROKEN | {".driftgate.yml": config(name="issues")})
    hub.upload(hub.check(working_directory="b"))
    hub.in_process = True
    hub.say(f"/driftgate accept {head} Moved, renamed and tightened", working_directory="a")
    written = hub.repo.git("diff", "--name-only", "change~", "change").split()
    assert hub.states[-1] == "success" and all(path.startswith("b/.driftgate/") for path in written)
    assert hub.check(working_directory="b").code == 0


def test_submodule_is_compared_for_a_fork_and_the_bot_does_not_write_into_it(hub, tmp_path):
    library = Repo(tmp_path / "lib")
    pin(hub.repo, library.commit(project()))
    hub.repo.switch("change")
    newer = library.commit(BROKEN)
    pin(hub.repo, newer)
    hub.api.others, hub.in_process = {"acme/lib": library}, True
    assert rules(follow_up(hub, baseline(search(50)), working_directory="lib")) == ["constraint-tightened"]

    job = hub.pull_request(working_directory="lib")
    check_out(library, newer, job.workspace / "lib", "--depth=1")
    hub.upload(job._replace(in_process=False).run())
    head = hub.repo.git("rev-parse", "change")
    hub.say(f"/driftgate accept {head} Intended", working_directory="lib")
    assert hub.repo.git("rev-parse", "change") == head and "submodule" in hub.api.comments[-1]["body"]


def test_new_project_passes_beside_submodules_that_cannot_be_read(repo, cli):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'2' * 40},committed-by-mistake")
    pin(repo, "1" * 40)
    repo.switch("change")
    repo.write(inside("new", project()))
    done = cli("check", "--base", "main", "--root", "new", "--json")
    assert (done.code, done.json["results"][0]["missing_baseline"]) == (0, True)


def test_laptop_with_a_partial_clone_fetches_the_bases_baseline(repo, cli, tmp_path, monkeypatch):
    repo.commit(project())
    repo.commit(BROKEN, "change")
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", f"file://{repo.path}", tmp_path / "partial")
    monkeypatch.chdir(tmp_path / "partial")
    assert cli("check", "--base", "origin/main", "--json").rules == ["constraint-tightened"]


def test_file_that_the_setup_rewrites_is_judged_as_it_was_committed_when_the_base_moves(hub):
    hub.main(project(extra="    version-file: package.json\n") | {"package.json": json.dumps({"version": "1.4.0"})})
    hub.repo.git("tag", "v1.4.0")
    hub.push({"listing.json": listing(search(200))})
    job = hub.pull_request(setup="""echo '{"version": "0.0.1"}' > package.json""")
    hub.main({"other.txt": ""})
    assert job.run("--host").code == 0
