"""Runs that overlap, are run again, or outlive their base. A job judges the pull request as it was when it was made."""

import pytest
from action.fake_github import BOT
from repos import baseline, config, search

# No server is at stake, so a file in the repository stands for it.
LIVE = "live.json"
REWORDED = search(description="Reworded.")
STRICT = {".driftgate.yml": config("fail-on: patch")}


def serving(*tools):
    return {LIVE: baseline(*tools)}


def recorded(*tools):
    return {".driftgate/tracker.json": baseline(*tools)}


@pytest.fixture
def hub(hub):
    hub.main(serving(search()))
    hub.in_process = True
    return hub


def job(hub, **options):
    """On a test merge with the base as it is now."""
    hub.wait_twelve_hours()
    return hub.pull_request(snapshot=LIVE, **options)


def rerun(job):
    return job._replace(environ=job.environ | {"GITHUB_RUN_ATTEMPT": "2"})


def through_entrypoint(job):
    return job._replace(in_process=False).run()


def assert_no_pass(run):
    assert run.code != 0 and run.outputs["passed"] == "false" and "✅" not in run.summary, run.log


@pytest.mark.parametrize(
    "move",
    [serving(search(50)), recorded(search(200)), {".driftgate.yml": config("require-baseline: true\nfail-on: patch")}],
    ids=["what the verdict does not read", "the baseline", "the policy"],
)
def test_rerun_on_an_old_base_leaves_a_newer_red_alone(hub, move):
    hub.push(serving(REWORDED))
    slow = job(hub)
    hub.main(move)
    assert job(hub).run().code == 1
    red = hub.comment
    assert_no_pass(rerun(slow).run())
    assert (hub.states, hub.comment) == (["pending", "failure"], red)


def test_first_attempt_that_starts_late_puts_the_newer_result_back(hub):
    hub.push(serving(REWORDED))
    late = job(hub)
    late.environ["GITHUB_RUN_ID"] = "41"
    hub.main(serving(search(50)))
    job(hub).run()
    red = hub.api.statuses[-1], hub.comment
    assert_no_pass(late.run())
    assert (hub.api.statuses[-1], hub.comment) == red and "success" not in hub.states


@pytest.mark.parametrize(
    "unreadable",
    [["commits/.*/statuses"], ["git/ref"], ["commits/.*/statuses", "git/ref"], ["pulls"]],
    ids=["statuses", "branch", "both", "pull request"],
)
@pytest.mark.parametrize("refusal", [403, 404])
def test_slow_run_does_not_pass_over_a_newer_red_whatever_it_cannot_read(hub, unreadable, refusal):
    hub.push(serving(REWORDED))
    slow = job(hub)
    hub.main(serving(search(50)))
    job(hub).run()
    for path in unreadable:
        hub.api.fail(f"GET {path}", refusal, times=9)
    assert_no_pass(slow.run())
    assert hub.states[-1] in ("failure", "error") and "1 breaking change" in hub.comment


def test_job_with_no_access_to_statuses_passes_though_the_base_moved(hub):
    hub.push({"README.md": "hello"})
    slow = job(hub)
    hub.main({"other.txt": ""})
    hub.api.fail(".*statuses", 403, times=9)
    assert slow.run().code == 0


def test_base_that_only_lags_in_the_pull_request_has_not_moved(hub):
    hub.push({"README.md": "hello"})
    grow(hub)
    current = job(hub)
    hub.api.pulls[7]["merge_commit_sha"] = None
    hub.api.fail("GET (git/ref|commits/.*/statuses)", 404, times=9)
    assert (current.run().code, hub.states[-1]) == (0, "success")


def test_newer_red_that_arrives_in_the_middle_of_a_run_stands(hub):
    hub.push(serving(REWORDED))
    slow = job(hub)

    def overtake():
        hub.main(serving(search(50)))
        job(hub).run()

    hub.api.before("GET pulls/7", overtake)
    assert_no_pass(through_entrypoint(slow))
    assert hub.states == ["pending", "pending", "failure"] and "1 breaking change" in hub.comment


def test_old_red_leaves_a_newer_green_alone(hub):
    hub.main(STRICT)
    hub.push(serving(REWORDED))
    slow = job(hub)
    hub.main({".driftgate.yml": config()})
    assert (job(hub).run().code, slow.run().code, hub.states[-1]) == (0, 1, "success")


def test_rerun_of_a_pass_beside_a_newer_pass_keeps_the_job_green(hub):
    hub.push({"README.md": "hello"})
    old = job(hub)
    hub.main({"other.txt": ""})
    assert (job(hub).run().code, rerun(old).run().code, hub.states) == (0, 0, ["pending", "success"])


@pytest.mark.parametrize(
    "move", [{"other.txt": ""}, serving(REWORDED) | recorded(REWORDED)], ids=["elsewhere", "a reworded baseline"]
)
def test_harmless_change_passes_though_the_base_moved(hub, move):
    hub.push({"README.md": "hello"})
    slow = job(hub)
    hub.main(move)
    assert (slow.run().code, hub.states, hub.api.comments) == (0, ["pending", "success"], [])


def test_older_runs_red_does_not_hold_back_a_newer_run_whose_base_moved_again(hub):
    hub.main(STRICT)
    hub.push(serving(REWORDED))
    job(hub).run()
    hub.main({".driftgate.yml": config()})
    newer = job(hub)
    hub.main({"other.txt": ""})
    assert (newer.run().code, hub.states) == (0, ["pending", "failure", "pending", "success"])


def test_policy_that_the_base_tightened_meanwhile_applies(hub):
    hub.push(serving(REWORDED))
    slow = job(hub)
    hub.main(STRICT)
    assert_no_pass(slow.run())
    assert hub.states == ["pending", "failure"] and "1 patch change" in hub.comment


def grow(hub):
    tools = search(), search(name="newer")
    hub.main(serving(*tools) | recorded(*tools))


def test_baseline_that_grew_meanwhile_is_neither_a_pass_nor_blamed_on_the_change(hub):
    hub.push({"README.md": "hello"})
    slow = job(hub)
    grow(hub)
    run = slow.run()
    assert_no_pass(run)
    assert (hub.states[-1], run.changes) == ("error", []) and "Update the branch" in hub.comment

    # Neither running it again nor editing the title makes a new test merge.
    assert_no_pass(rerun(slow).run())
    assert_no_pass(hub.edit_title(snapshot=LIVE).run())
    hub.push({"README.md": "hello again"})
    assert (hub.check(snapshot=LIVE).code, hub.states[-1]) == (0, "success")


def test_running_a_passed_check_again_after_the_baseline_grew_does_not_cost_the_pass(hub):
    hub.push({"README.md": "hello"})
    first = job(hub)
    first.run()
    grow(hub)
    for again in (rerun(first), hub.edit_title(snapshot=LIVE)):
        assert (again.run().code, hub.states[-1], hub.api.comments) == (0, "success", [])


def test_editing_a_merged_pull_request_leaves_its_status_and_report(hub):
    hub.push(serving(REWORDED))
    job(hub).run()
    before = list(hub.api.statuses), hub.comment
    hub.squash()
    assert hub.edit_title(snapshot=LIVE).run().code == 0
    assert (hub.api.statuses, hub.comment) == before


def test_run_for_an_old_head_does_not_pass_and_leaves_the_comment(hub):
    old_head = hub.push(serving(REWORDED))
    slow = job(hub)
    hub.push(serving(search(50)))
    job(hub).run()
    assert_no_pass(slow.run())
    assert [status["state"] for status in hub.api.statuses if status["sha"] == old_head] == ["pending", "error"]
    assert "1 breaking change" in hub.comment


def test_rerun_that_checks_a_newer_head_out_leaves_the_comment(hub):
    hub.push(serving(REWORDED))
    old_event = {"pull_request": hub.open()}
    hub.push(serving(search(50)))
    job(hub).run()
    old_merge = old_event["pull_request"]["merge_commit_sha"]
    assert_no_pass(hub.job("pull_request", old_event, old_merge, "refs/pull/7/merge", snapshot=LIVE).run())
    assert "1 breaking change" in hub.comment


def test_run_that_ends_after_the_merge_is_not_held_against_its_own_change(hub):
    hub.push(serving(REWORDED) | STRICT)
    slow = job(hub)
    hub.squash()
    assert (slow.run().code, hub.states[-1]) == (0, "success")


def retarget(hub, files):
    hub.push(files, "release")
    hub.base_branch = "release"
    hub.open()


def test_run_for_the_earlier_base_branch_does_not_pass(hub):
    hub.push({"README.md": "hello"})
    slow = job(hub)
    retarget(hub, {"other.txt": ""})
    assert_no_pass(slow.run())
    assert hub.states[-1] == "error" and "another base branch" in hub.comment
    assert (job(hub).run().code, hub.states[-1]) == (0, "success")
    assert_no_pass(rerun(slow).run())
    assert hub.states == ["pending", "error", "pending", "success"]


def test_green_from_the_earlier_base_branch_does_not_hold_back_the_run_for_the_new_one(hub):
    hub.push(serving(REWORDED))
    hub.push(STRICT, "release")
    hub.main({"other.txt": ""})
    job(hub).run()
    retarget(hub, {})
    newer = job(hub)
    hub.push({"more.txt": ""}, "release")
    assert (newer.run().code, hub.states) == (1, ["pending", "success", "pending", "failure"])


def test_forks_own_run_fails_its_job_on_a_base_that_would_refuse_it(hub):
    hub.push(serving(REWORDED))
    slow = job(hub, fork=True)
    hub.main(STRICT)
    hub.api.may_write = False
    assert_no_pass(slow.run())


def test_pass_that_cannot_be_confirmed_is_an_error(hub):
    hub.push({"README.md": "hello"})
    hub.api.fail("GET git/ref", 403, headers={"Retry-After": "3000"})
    assert_no_pass(job(hub).run())
    assert hub.states == ["pending", "error"]


def test_moved_base_is_noticed_by_its_test_merge_where_branches_cannot_be_asked_for(hub):
    hub.push(serving(REWORDED))
    slow = job(hub)
    hub.main(STRICT)
    hub.wait_twelve_hours()
    hub.open()
    hub.api.fail("GET git/ref", 404)
    assert_no_pass(slow.run())


def test_duplicate_comment_loses_its_stale_text(hub):
    first, second = (hub.api.add_comment("<!-- driftgate:driftgate -->\nAll fine", BOT) for _ in range(2))
    hub.push(serving(search(50)))
    through_entrypoint(job(hub))
    assert "1 breaking change" in first["body"] and len(hub.api.comments) == 2
    assert "All fine" not in second["body"] and "<!--" not in second["body"]
