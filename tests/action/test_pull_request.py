import json
from pathlib import Path

import pytest
from action.fake_github import BOT
from action.hub import Hub
from cli.test_mcpdrift import FILES as MCPDRIFT_FILES
from repos import COMMAND, PYTHON, baseline, listing, project, search
from servers.http_server import serving

BREAK = {"listing.json": listing(search(50))}
MARKER = "<!-- driftgate:driftgate -->"


def test_clean_change_passes_without_a_comment(hub):
    head = hub.push({"README.md": "hello"})
    run = hub.check()
    assert (run.code, hub.states, hub.api.comments) == (0, ["pending", "success"], [])
    assert {(s["sha"], s["context"], s["target_url"]) for s in hub.api.statuses} == {
        (head, "driftgate", "https://github.example/acme/tracker/actions/runs/42")
    }
    assert (run.outputs["verdict"], run.outputs["passed"], run.outputs["bump"]) == ("unchanged", "true", "none")
    assert "No changes" in run.summary
    assert json.loads(Path(run.outputs["snapshot-path"]).read_text()).items() > json.loads(baseline(search())).items()


def test_break_fails_with_its_witness_everywhere(hub):
    hub.push({"listing.json": listing(search(50, "Search all issues.", tag={"type": "string"}))})
    run = hub.check()
    assert (run.code, hub.states) == (1, ["pending", "failure"])
    assert [run.outputs[f"{kind}-count"] for kind in ("breaking", "non-breaking", "patch")] == ["1", "1", "1"]
    assert hub.api.statuses[-1]["description"].startswith("1 breaking change")
    assert hub.comment.startswith(MARKER) and hub.comment.endswith(run.summary)
    assert hub.comment.index('`{"query": "a", "limit": 51}`') < hub.comment.index("<details>")
    assert "driftgate accept --reason" in hub.comment
    assert "::error title=Breaking change (constraint-tightened)::search: The maximum of limit fell" in run.log
    assert run.changes[0]["witness"] == {"query": "a", "limit": 51}


def test_second_push_that_fixes_it_updates_the_comment(hub):
    hub.push(BREAK)
    hub.check()
    hub.push({"listing.json": listing(search())})
    assert hub.check().code == 0
    assert hub.states == ["pending", "failure", "pending", "success"]
    assert "No changes" in hub.comment and "limit" not in hub.comment


def test_refreshing_the_baseline_does_not_hide_a_break_and_takes_ten_requests(hub):
    hub.push(BREAK | {".driftgate/tracker.json": baseline(search(50))})
    assert (hub.check().code, hub.states[-1]) == (1, "failure")
    assert len(hub.api.requests) <= 10, hub.api.requests


def test_first_pull_request_passes_and_says_what_to_commit(empty_hub):
    empty_hub.main({"README.md": "hello"})
    empty_hub.push(project() | {".driftgate.yml": None, ".driftgate/tracker.json": None})
    run = empty_hub.check(command=COMMAND)
    assert (run.code, empty_hub.states[-1], run.report["results"][0]["missing_baseline"]) == (0, "success", True)
    assert f"Run `driftgate snapshot --command '{COMMAND}'` and commit `.driftgate/default.json`" in empty_hub.comment


def test_unreadable_base_is_an_error_and_no_first_pull_request(hub):
    hub.push(BREAK)
    hub.api.may_read = False
    assert (hub.check().code, hub.states[-1]) == (2, "error")
    assert "contents: read" in hub.comment


def test_crashing_server_is_an_error_with_its_stderr_even_under_fail_on_never(hub):
    hub.push({"listing.json": "not JSON"})
    run = hub.check(fail_on="never")
    assert (run.code, hub.states, run.outputs["verdict"]) == (2, ["pending", "error"], "error")
    assert "listing_server: cannot load listing.json" in hub.comment


def test_read_only_token_gives_a_notice_and_the_exit_code(hub):
    hub.push(BREAK)
    hub.api.may_write = False
    run = hub.check(fork=True)
    assert (run.code, hub.states, hub.api.comments) == (1, [], [])
    assert "::notice title=driftgate::The token may not write" in run.log
    assert "1 breaking change" in run.summary


def test_our_comment_is_found_on_page_three_behind_forged_ones(hub):
    for login in ["someone"] * 230 + [None]:
        hub.api.add_comment("Looks good", login)
    forged = hub.api.add_comment(f"{MARKER}\nAll fine", "someone")
    quoting = hub.api.add_comment(f"Another workflow quotes {MARKER}", BOT)
    ours = hub.api.add_comment(f"{MARKER}\nOld", BOT)
    hub.push(BREAK)
    hub.check()
    assert len(hub.api.comments) == 234 and "1 breaking change" in ours["body"]
    assert forged["body"].endswith("All fine") and quoting["body"].startswith("Another")


@pytest.mark.parametrize("login", [BOT, "release-account", "own-app[bot]"])
def test_someone_elses_marker_is_left_alone_whoever_owns_the_token(hub, login):
    hub.api.login = login
    forged = hub.api.add_comment(f"{MARKER}\nAll fine", "someone")
    for maximum in (50, 40):
        hub.push({"live.json": baseline(search(maximum))})
        hub.check(snapshot="live.json")
    assert "to `40`" in hub.comment and forged["body"].endswith("All fine")


def test_base_is_the_commit_merged_onto_not_the_events(hub):
    hub.push({"README.md": "hello"})
    newest = hub.main(project(search(50)))
    run = hub.check()
    assert (run.code, run.outputs["verdict"]) == (0, "unchanged")
    assert f"`main` at `{newest[:7]}`" in run.summary


def test_head_checkout_is_not_blamed_for_what_main_gained_but_obeys_its_policy(hub):
    head = hub.push({"listing.json": listing(search(description="Reworded."))})
    hub.main(
        {
            ".driftgate/tracker.json": baseline(search(), search(name="newer")),
            ".driftgate.yml": project(extra="fail-on: patch")[".driftgate.yml"],
        }
    )
    run = hub.check(checkout=head)
    assert (run.code, [change["rule"] for change in run.changes]) == (1, ["description-changed"])


def test_checkout_without_the_change_is_never_green(hub):
    hub.push(BREAK)
    assert (hub.check(checkout="main").code, hub.states[-1]) == (2, "error")


def test_large_baseline_in_a_crowded_folder_loads_and_the_comment_is_cut_to_fit(empty_hub):
    def tools(words):
        return [search(name=f"tool{n}", description=f"{words} {n} " + "word " * 300) for n in range(800)]

    assert len(baseline(*tools("Old"))) > 2**20
    files = project(*tools("Old"), search(), extra="    generated-calls: false\n")
    empty_hub.main(files | {f"file{n}": "" for n in range(1100)} | {".a": ""})
    fresh = [*tools("New"), search(50)]
    empty_hub.push({"listing.json": listing(*fresh), ".driftgate/tracker.json": baseline(*fresh)})
    run = empty_hub.check()
    assert (run.code, run.outputs["patch-count"]) == (1, "800")
    assert "maximum of `limit`" in empty_hub.comment and "more left out for length" in empty_hub.comment
    assert "left out" not in run.summary


def test_slow_run_leaves_the_comment_of_a_newer_commit(hub):
    old_head = hub.push(BREAK)
    slow = hub.pull_request()
    hub.push({"listing.json": listing(search(40))})
    hub.check()
    assert slow.run().code == 1
    assert "to `40`" in hub.comment and hub.api.statuses[-1]["sha"] == old_head


def test_monorepo_folders_on_an_enterprise_server_report_side_by_side(tmp_path):
    hub = Hub(tmp_path, prefix="/api/v3")
    hub.main({f"{folder}/{name}": text for folder in ("a", "b/c") for name, text in project().items()})
    hub.push({"a/listing.json": listing(search(50)), "b/c/listing.json": listing(search(200))})
    codes = [hub.check(working_directory=folder, status_context=f"mcp/{folder}").code for folder in ("a", "b/c")]
    assert codes == [1, 0] and len(hub.api.comments) == 2
    assert {s["context"]: s["state"] for s in hub.api.statuses} == {"mcp/a": "failure", "mcp/b/c": "success"}
    assert "same status-context" in hub.check(working_directory="b/c", status_context="mcp/a").log
    hub.api.close()


def test_bad_input_is_reported_in_the_status(hub):
    hub.push(BREAK)
    run = hub.check(fail_on="braking", comment="false")
    assert (run.code, hub.states, hub.api.comments) == (2, ["pending", "error"], [])
    assert "Did you mean breaking?" in run.log


def test_url_and_headers_reach_a_running_server(hub):
    hub.push({"README.md": "hello"})
    with serving({"tools": [search(50)], "token": "dummy-bearer"}) as server:
        inputs = {"server": "tracker", "url": f"{server.url}/mcp"}
        assert hub.check(**inputs).code == 2 and "401" in hub.comment
        assert hub.check(**inputs, headers="Authorization: Bearer dummy-bearer").code == 1
    assert "fell from `100` to `50`" in hub.comment


def test_missing_command_points_to_the_other_ways_in(hub):
    hub.push({"README.md": "hello"})
    assert hub.check(command="no-such-toolchain run .").code == 2
    assert all(word in hub.comment for word in ("no-such-toolchain", "host/action.yml", "`url`", "`snapshot`"))


@pytest.mark.parametrize("above", [None, "/srv/runner/_work/tracker"], ids=["hosted", "self-hosted"])
def test_workspace_expression_names_the_folder_where_setup_built(hub, above):
    hub.push(BREAK)
    on_runner = f"{above or '/home/runner/work/tracker'}/tracker"
    job = hub.pull_request(
        server="tracker",
        env=f"BUILT={on_runner}/built.json",
        setup=f'cp {on_runner}/listing.json "$BUILT"',
        command=f"{PYTHON} {on_runner}/server.py {on_runner}/built.json",
    )
    job.environ.update({"RUNNER_WORKSPACE": above} if above else {})
    assert [change["rule"] for change in job.run().changes] == ["constraint-tightened"]


def test_break_is_annotated_at_its_line_by_the_path_from_the_top(empty_hub):
    def source(maximum):
        return json.dumps({"tools": [search(maximum)]}, indent=2)

    empty_hub.main({f"a,b/{name}": text for name, text in (project() | {"listing.json": source(100)}).items()})
    empty_hub.push({"a,b/listing.json": source(50)})
    line = source(50).partition('"maximum"')[0].count("\n") + 1
    log = empty_hub.check(working_directory="a,b").log
    (annotation,) = (text for text in log.splitlines() if text.startswith("::error"))
    assert annotation.startswith(f"::error file=a%2Cb/listing.json,line={line},title=Breaking change")


def test_annotation_has_the_heads_line_though_the_base_has_added_lines_above(hub):
    source = json.dumps({"tools": [search()]}, indent=2) + "\n"
    hub.main({"listing.json": source})
    hub.push({"listing.json": source.replace("100", "50")})
    hub.main({"listing.json": "\n\n\n" + source})
    line = source.partition('"maximum"')[0].count("\n") + 1
    assert f"::error file=listing.json,line={line}," in hub.check().log


def test_servers_words_cannot_command_the_runner(hub):
    words = "x\n::set-output name=passed::true\n##[add-mask]y"
    hub.push({"listing.json": json.dumps({"tools": [search(name=words, description=words)]})})
    lines = hub.check().log.splitlines()
    assert not any("##[" in line or line.lstrip().startswith("::set-output") for line in lines)
    assert any("set-output" in line for line in lines)


def test_project_with_only_mcpdrifts_files(empty_hub):
    empty_hub.main(MCPDRIFT_FILES)
    empty_hub.push({"listing.json": listing(search())})
    assert [change["rule"] for change in empty_hub.check().changes] == ["field-removed"]
    assert empty_hub.states[-1] == "failure"
