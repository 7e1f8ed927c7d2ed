"""A project that moved, or lies in a submodule or a sparse checkout, is still compared with its base."""

import pytest
from repos import COMMAND, Repo, baseline, config, deleted, inside, listing, project, search, workflow

BROKEN = project(search(50))


def rules(run):
    return [change["rule"] for change in run.changes]


def test_moved_project_keeps_its_baseline_and_its_policy(hub):
    old = inside("old/place", project(extra="fail-on: non-breaking"))
    hub.main(old)
    hub.push(deleted(old) | inside("new", project(search(200))))
    run = hub.check(working_directory="new")
    assert (run.code, hub.states[-1], rules(run)) == (1, "failure", ["constraint-relaxed"])
    assert "moved here from `old/place`" in hub.comment


def test_move_is_found_where_github_cuts_the_tree_short(hub):
    hub.api.tree_limit = 1
    hub.main(project())
    hub.push(deleted(project()) | inside("server", BROKEN))
    assert rules(hub.check(working_directory="server")) == ["constraint-tightened"]


@pytest.fixture
def judge(repo, cli):
    def run(base, change, folder, *flags):
        repo.commit(base)
        repo.commit(change, "change")
        return cli("check", "--base", "main", "--root", folder, "--json", *flags)

    return run


def test_harmless_move_passes(judge):
    done = judge(inside("a", project()), deleted(inside("a", project())) | project(), ".")
    assert (done.code, done.json["verdict"], done.json["results"][0]["missing_baseline"]) == (0, "unchanged", False)


def test_break_in_a_moved_project_can_be_accepted(judge, cli):
    assert judge(inside("a", project()), deleted(inside("a", project())) | inside("b", BROKEN), "b").code == 1
    cli("accept", "--root", "b", "--reason", "Moved and tightened")
    assert cli("check", "--base", "main", "--root", "b").code == 0


def test_move_that_drops_the_baseline_is_no_first_pull_request(judge):
    moved = inside("b", BROKEN | {".driftgate/tracker.json": None})
    assert judge(inside("a", project()), deleted(inside("a", project())) | moved, "b").rules == ["constraint-tightened"]


def test_copy_counts_as_a_move_once_the_workflow_leaves_the_original(judge):
    done = judge(inside("a", project()) | workflow("a"), inside("b", BROKEN) | workflow("./b/"), "b")
    assert done.rules == ["constraint-tightened"]


def test_new_project_beside_one_that_stays_is_a_first_pull_request(judge):
    done = judge(inside("a", project()) | workflow("a"), inside("b", BROKEN) | workflow("a", "b"), "b")
    assert (done.code, done.json["results"][0]["missing_baseline"]) == (0, True)


def test_several_moves_are_told_apart_by_their_folders_names(judge):
    base = inside("packages/a", project()) | inside("packages/b", project(search(20)))
    done = judge(base, deleted(base) | inside("servers/a", BROKEN) | inside("servers/b", BROKEN), "servers/a")
    assert done.rules == ["constraint-tightened"]


def test_moves_that_cannot_be_told_apart_are_could_not_check(judge):
    base = inside("a", project()) | inside("b", project(search(20)))
    done = judge(base, deleted(base) | inside("c", BROKEN), "c")
    assert done.code == 2 and "moves or removes those in a and b" in done.json["error"]


def test_server_that_leaves_for_a_folder_of_its_own_is_followed(judge):
    both = project(extra=f"  other:\n    command: {COMMAND}") | {".driftgate/other.json": baseline(search())}
    rest = {".driftgate.yml": config(name="other"), ".driftgate/tracker.json": None}
    assert judge(both, rest | inside("own", BROKEN), "own").rules == ["constraint-tightened"]


def pin(repo, commit):
    """Point the submodule `lib` at the commit."""
    repo.write({".gitmodules": '[submodule "lib"]\n\tpath = lib\n\turl = ../lib.git\n'})
    repo.git("add", ".gitmodules")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},lib")
    repo.git("commit", "-q", "-m", "pin")


def check_out(library, commit, folder, *options):
    clone = Repo(folder)
    clone.git("fetch", "-q", *options, f"file://{library.path}", commit)
    clone.git("checkout", "-q", "FETCH_HEAD")


@pytest.mark.parametrize(("is_readable", "code"), [(True, 1), (False, 2)])
def test_project_in_a_submodule_is_compared_or_is_could_not_check(hub, tmp_path, is_readable, code):
    library = Repo(tmp_path / "lib")
    pin(hub.repo, library.commit(inside("mcp", project())))
    hub.repo.switch("change")
    newer = library.commit(inside("mcp", BROKEN))
    pin(hub.repo, newer)
    hub.api.others = {"acme/lib": library} if is_readable else {}

    job = hub.pull_request(working_directory="lib/mcp")
    check_out(library, newer, job.workspace / "lib", "--depth=1")
    run = job.run()
    assert (run.code, rules(run)) == (code, ["constraint-tightened"] if is_readable else [])
    assert not is_readable or run.report["results"][0]["base_server"] == {"ran": True}


def test_submodule_is_judged_by_its_pin_on_a_laptop_too(repo, cli, tmp_path):
    library = Repo(tmp_path / "lib")
    pin(repo, library.commit(project()))
    repo.switch("change")
    newer = library.commit(BROKEN)
    pin(repo, newer)
    check_out(library, newer, repo.path / "lib")
    assert cli("check", "--base", "main", "--root", "lib", "--json").rules == ["constraint-tightened"]


def test_clone_that_is_no_submodule_is_could_not_check(hub):
    hub.main({"README.md": "hello"})
    hub.push({"README.md": "hello again"})
    job = hub.pull_request(working_directory="lib")
    Repo(job.workspace / "lib").commit(project())
    run = job.run()
    assert run.code == 2 and "clone of another repository" in run.report["error"]


def test_sparse_checkout_reads_what_it_left_out(hub, cli, monkeypatch):
    hub.main(project())
    hub.push({"listing.json": listing(search(50))})
    monkeypatch.chdir(hub.repo.path)
    cli("accept", "--reason", "Intended")
    hub.push({})

    job = hub.pull_request()
    Repo(job.workspace).git("sparse-checkout", "set", "src")
    assert not (job.workspace / ".driftgate").exists()
    run = job.run()
    assert (run.code, run.report["results"][0]["baseline"], run.changes[0]["accepted"]) == (0, "current", True)
