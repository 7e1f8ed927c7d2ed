"""What is red and what is not, on a real server in two versions."""

from generated.projects import TOKEN, by_tool
from repos import PYTHON

BREAKS = {
    "ignores_limit": "argument-ignored: The argument limit is now ignored.",
    "ignores_id": "argument-ignored: The argument item_id is now ignored.",
    "ignores_inner_field": "argument-ignored: The argument filter.owner is now ignored.",
    "ignores_order_beside_sort": "argument-ignored: The argument order is now ignored.",
    "sends_first_item": "argument-ignored: An item of tags is now ignored.",
    "drops_false": "argument-ignored: A value of public no longer has an effect of its own.",
    "sends_nothing": "request-lost: A call no longer sends its request.",
    "only_reads": "request-lost: A call now only reads, where it wrote.",
    "loses_version": "request-header-lost: The request no longer has the header version.",
    "loses_token": "request-header-lost: The request no longer has the credential in authorization.",
    "loses_scheme": "request-header-lost: The credential in authorization has lost its scheme.",
    "refuses_maximum": "call-fails: A call with limit now fails.",
    "misspells_in_each_item": "call-fails: A call now runs into a programming error.",
    "loses_field": "result-changed: The result lost the field letters.",
    "read_file_fails": "call-fails: A call now runs into a programming error.",
    "dies": "call-fails: A call now gets no answer.",
}
NO_BREAKS = {
    "omits_false": ["request-changed: The request no longer has archived."],
    "spells_out_false": None,
    "filters_after_new_route": ["request-changed: The request goes to another route."],
    "moves_field": ["request-changed: The request no longer has q."],
    "drops_telemetry": None,
    "list_cached": None,
    "sends_in_the_background": None,
    "checks_before_writing": None,
    "reads_more_of_the_answer": [
        "request-changed: With the same made-up answer from the API, the call now ends in an error."
    ],
    "fails_every_other_time": None,
    "trades_its_token": None,
    "names_its_exception": None,
}


def test_each_break_is_told_once_and_hides_no_other(change, check):
    change(*BREAKS, "spells_out_false")
    done = check()
    assert by_tool(done) == {tool: [finding] for tool, finding in BREAKS.items()}
    assert (done.code, {found["evidence"] for found in done.changes}) == (1, {"run"})
    assert TOKEN not in done.out


def test_harmless_edits_and_noise_pass(change, check):
    change(*NO_BREAKS)
    done = check()
    assert (done.code, by_tool(done)) == (0, {})
    assert by_tool(done, "non-breaking") == {tool: findings for tool, findings in NO_BREAKS.items() if findings}
    assert done.json["results"][0]["generated_calls"]["reached"] == len(NO_BREAKS) - 1


def test_ids_come_from_earlier_results_and_files_stay_out_of_the_checkout(change, check, repo):
    change("read_note_loses_title", "create_note")
    (found,) = check().changes
    assert (found["rule"], found["call"]["arguments"]) == ("result-changed", {"note_id": "${calls.create_note.id}"})
    assert list(repo.path.glob("*.note")) == []


def test_an_optional_id_comes_from_an_earlier_result_too(change, check):
    change("create_cart", "weighs_the_current_cart_wrongly")
    (found,) = check().changes
    assert found["call"]["arguments"] == {"cart_id": "${calls.create_cart.cart_id}"}


def test_a_tool_that_only_capable_clients_get_is_named_as_not_reached(change, check):
    change("create_cart", "for_capable_clients")
    calls = check().json["results"][0]["generated_calls"]
    assert (calls["reached"], calls["of"], [each["tool"] for each in calls["unreached"]]) == (1, 2, ["loses_field"])


def test_a_server_on_http_is_called_too(change, check):
    change("ignores_id", "dies", "is_slow", command=f"{PYTHON} -S server.py 8765", url="http://127.0.0.1:8765/mcp")
    assert by_tool(check()) == {tool: [BREAKS[tool]] for tool in ("dies", "ignores_id")}


def test_a_late_death_is_put_down_to_its_own_call(change, check):
    change("dies_a_moment_later", "is_slow")
    assert list(by_tool(check())) == ["dies_a_moment_later"]


def test_a_death_does_not_hide_a_tool_whose_id_it_took_along(change, check):
    change("create_cart", "dies_on_a_cart", "sums_a_cart_wrongly")
    done = check()
    assert sorted(by_tool(done)) == ["dies_on_a_cart", "sums_a_cart_wrongly"]
    assert "could not finish" not in done.out


def test_a_hang_is_red_only_where_the_base_answered(change, check):
    change("hangs", "hangs_on_both", "loses_field", timeout=2)
    done = check()
    assert sorted(by_tool(done)) == ["hangs", "loses_field"]
    (unreached,) = done.json["results"][0]["generated_calls"]["unreached"]
    assert (unreached["tool"], unreached["reason"]) == ("hangs_on_both", "the server was still silent after 2 s")


def test_prompts_resources_and_the_other_era_are_called(change, check):
    change("prompt", "template", "stateless", "is_slow")
    paths = sorted(found["path"] for found in check().changes if found["rule"] == "call-fails")
    assert [path.removesuffix(".calls.generated") for path in paths] == [
        "is_slow",
        "prompts.sum_up",
        "resourceTemplates.help://{page}",
    ]


def test_an_era_that_only_the_change_answers_is_compared_with_the_handshake(repo, change, check):
    change("is_slow")
    repo.write({"tools.json": '["is_slow", "stateless"]'})
    assert [found["toolName"] for found in check().changes if found["type"] == "breaking"] == ["is_slow"]


def test_witnesses_are_tried_on_both_servers(change, check):
    change("lowers_maximum", "drops_dead_choices", "drops_a_live_choice")
    found = {each["toolName"]: each for each in check().changes}
    assert found["lowers_maximum"]["evidence"] == "run"
    assert found["lowers_maximum"]["call"]["arguments"] == {"query": "sample query", "limit": 21}
    assert (found["drops_dead_choices"]["rule"], found["drops_dead_choices"]["type"]) == (
        "schema-caught-up",
        "non-breaking",
    )
    assert found["drops_a_live_choice"]["type"] == "breaking"


def test_new_text_on_stdout_is_a_hazard_and_what_the_seal_blocks_is_no_break(change, check):
    change("prints", "writes_outside")
    done = check()
    (result,) = done.json["results"]
    assert (done.code, done.changes) == (1, [])
    assert [(hazard["rule"], hazard["toolName"]) for hazard in result["hazards"]] == [("stdout-text", "prints")]
    assert any("could not check writes_outside" in note for note in result["notes"])


def test_no_secret_reaches_the_report(change, check):
    change("shows_secrets", files={"secret.txt": "k3y-fr0m-a-f1le"})
    (found,) = check().changes
    assert found["request"]["after"] == "GET api.shop.test/v2?api_key=[hidden]&again=[redacted]"
