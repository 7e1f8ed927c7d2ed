"""GitHub fails at each call in turn."""

import signal
import time

import pytest
from repos import PYTHON, baseline, search

CALLS = [
    "POST statuses",
    "GET contents/$",
    "GET contents/.driftgate",
    "GET git/blobs",
    "GET issues",
    "GET pulls",
    "POST issues",
]


@pytest.fixture
def check(hub):
    """A breaking pull request that needs every call. Its snapshot is supplied, since no server is at stake."""
    hub.push({".driftgate/tracker.json": baseline(search(50))})
    hub.in_process = True
    return lambda: hub.check(snapshot=".driftgate/tracker.json")


@pytest.mark.parametrize("call", CALLS)
def test_one_server_error_at_any_call_changes_nothing(hub, check, call):
    hub.api.fail(call, 502)
    assert (check().code, hub.states[-1], len(hub.api.comments), hub.api.faults) == (1, "failure", 1, [])


@pytest.mark.parametrize("call", ["GET git/ref", "GET commits/.*/statuses"])
def test_one_server_error_after_the_base_moved_changes_nothing(hub, call):
    hub.push({"README.md": "hello"})
    hub.in_process = True
    slow = hub.pull_request(snapshot=".driftgate/tracker.json")
    hub.main({"other.txt": ""})
    hub.api.fail(call, 502)
    assert (slow.run().code, hub.states[-1], hub.api.faults) == (0, "success", [])


@pytest.mark.parametrize("call", ["GET git/commits", "GET compare"])
def test_one_server_error_while_placing_a_head_checkout_changes_nothing(hub, call):
    head = hub.push({"live.json": baseline(search(50))})
    hub.api.fail(call, 502)
    assert (hub.check(checkout=head, snapshot="live.json").code, hub.states[-1], hub.api.faults) == (1, "failure", [])


def test_one_server_error_while_listing_a_crowded_folder_changes_nothing(hub):
    hub.main({f"file{n}": "" for n in range(1000)})
    hub.push({"live.json": baseline(search(50))})
    hub.api.fail("GET git/trees", 502)
    assert (hub.check(snapshot="live.json").code, hub.states[-1], hub.api.faults) == (1, "failure", [])


@pytest.mark.parametrize(("login", "call"), [("release-account", "GET /user"), ("own-app[bot]", "POST .*graphql")])
def test_one_server_error_while_asking_whose_token_it_is_makes_no_second_comment(hub, check, login, call):
    hub.api.login = login
    hub.api.add_comment("<!-- driftgate:driftgate -->\nOld", login)
    hub.api.fail(call, 502)
    assert (check().code, hub.api.faults) == (1, []) and "1 breaking change" in hub.comment


@pytest.mark.parametrize("status", [502, None], ids=["server error", "dropped connection"])
def test_comment_that_was_created_despite_the_error_is_not_sent_again(hub, check, status):
    hub.api.fail("POST issues", status, after_acting=True)
    assert (check().code, len(hub.api.comments)) == (1, 1)


def test_edit_is_retried(hub, check):
    hub.api.add_comment("<!-- driftgate:driftgate -->\nOld", hub.api.login)
    hub.api.fail("PATCH", 503)
    check()
    assert "1 breaking change" in hub.comment


@pytest.mark.parametrize("status", [403, 429])
def test_short_rate_limit_is_waited_out(hub, check, status):
    hub.api.fail("POST issues", status, headers={"Retry-After": "0"})
    assert (check().code, len(hub.api.comments)) == (1, 1)


def test_long_rate_limit_is_not_waited_for_and_is_no_pass(hub, check):
    hub.api.fail(
        "GET contents", 403, headers={"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": int(time.time()) + 3000}
    )
    assert (check().code, hub.states[-1]) == (2, "error")


def test_comment_that_cannot_be_posted_leaves_the_verdict_after_bounded_retries(hub):
    hub.push({"live.json": baseline(search(200))})
    hub.api.fail("POST issues", 500, times=20)
    run = hub.check(snapshot="live.json")
    assert (run.code, hub.states[-1], hub.api.requests.count("POST issues/7/comments")) == (0, "success", 4)
    assert "::warning title=driftgate::The comment could not be posted" in run.log


@pytest.mark.parametrize("status", [422, 307])
def test_status_that_cannot_be_set_is_said_loudly(hub, check, status):
    hub.api.fail("POST statuses", status, times=2)
    run = check()
    assert (run.code, len(hub.api.comments)) == (1, 1) and "::error title=Status not set::" in run.log


@pytest.mark.parametrize("call", ["GET contents", "GET git/blobs"])
def test_answer_of_the_wrong_shape_is_an_error(hub, check, call):
    hub.api.fail(call, 200)
    assert (check().code, hub.states[-1]) == (2, "error")


def test_cancelled_run_does_not_stay_pending(hub):
    hub.push({"README.md": "hello"})
    job = hub.pull_request(command=f"{PYTHON} -c 'import time; time.sleep(60)'")
    process = job.start()
    assert "Starting" in process.stdout.readline()
    process.send_signal(signal.SIGTERM)
    assert (job.finish(process).code, hub.states) == (2, ["pending", "error"])
