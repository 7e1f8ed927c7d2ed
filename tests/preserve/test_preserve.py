import argparse
import json
import os
import shlex
import sys

import jsonschema
import pytest
from servers.running import SERVERS, captured, script

from driftgate.cli import preserve
from driftgate.contract.baseline import serialise
from driftgate.preserve.server import serving
from driftgate.preserve.tools import FOCAL_SCHEMA, TOOLS
from driftgate.repository.readers import read_contract

SCHEMA_PATH = "json_schema_2020_12_tool.inputSchema"
SEP_2106 = [(["allOf"], "composition"), (["anyOf"], "composition"), (["else"], "conditional"), (["$anchor"], "anchor")]


@pytest.fixture
def run(capsys):
    def run(client, *options):
        parser = argparse.ArgumentParser()
        preserve.add_arguments(parser)
        command = client if isinstance(client, str) else shlex.join(script("plain_client.py", *client))
        status = preserve.run(parser.parse_args(["--client", command, *options]))
        output = capsys.readouterr()
        return status, json.loads(output.out) if "--json" in options else output.out + output.err

    return run


def dropping(keywords):
    return [f"--drop={keyword}" for keyword in keywords]


def having(report, status):
    return [check["id"].split("client-")[1].split("-")[0] for check in report["checks"] if check["status"] == status]


def test_the_focal_schema_is_valid_and_satisfiable():
    jsonschema.Draft202012Validator.check_schema(FOCAL_SCHEMA)
    validator = jsonschema.Draft202012Validator(FOCAL_SCHEMA)
    parcel = {"recipient": "A", "locker": "L-1", "kilograms": 1}
    assert (validator.is_valid(parcel), validator.is_valid(parcel | {"service": "express"})) == (True, False)


@pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])
def test_a_faithful_client_passes_in_either_era(run, revision):
    status, report = run([], "--json", "--spec-version", revision)
    assert (status, len(having(report, "passed")), report["losses"], report["differences"]) == (0, 8, [], [])


@pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])
def test_our_own_capture_keeps_everything(tmp_path, revision):
    with serving() as (url, _):
        contract = captured(tmp_path, url=url, protocol=revision)
    assert read_contract(serialise(contract), "baseline").tools == TOOLS


def test_the_documented_sdk_client_passes(run, tmp_path):
    page = (SERVERS.parents[1] / "docs" / "preservation.md").read_text()
    client = tmp_path / "client.py"
    client.write_text(page.partition("```python\n")[2].partition("```")[0])
    status, report = run(shlex.join([sys.executable, str(client)]), "--json")
    assert (status, len(having(report, "passed")), report["differences"]) == (0, 8, []), report


def test_the_conformance_adapter_passes(run, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.fspath(SERVERS.parent))
    status, text = run(shlex.join([sys.executable, "-m", "conformance.adapter"]))
    assert (status, text.splitlines()[-1]) == (0, "Passed. Checks: 8 passed, 0 failed, 0 skipped.")


@pytest.mark.parametrize(
    ("keywords", "failed"),
    [
        (["$schema"], ["$schema"]),
        (["$defs"], ["$defs", "anchor"]),
        (["additionalProperties"], ["additionalProperties"]),
        (["if", "then", "else"], ["conditional"]),
        *((keywords, [group]) for keywords, group in SEP_2106),
    ],
)
def test_a_stripped_group_fails_its_own_check_and_is_reported_once(run, keywords, failed):
    status, report = run(dropping(keywords), "--json", "--spec-version", "2026-07-28")
    assert (status, having(report, "failed"), report["losses"], report["differences"]) == (1, failed, [], [])


@pytest.mark.parametrize(("keywords", "group"), SEP_2106)
def test_sep_2106_is_excused_only_for_an_earlier_revision(run, keywords, group):
    status, report = run(dropping(keywords), "--json", "--spec-version", "2025-11-25")
    assert (status, having(report, "skipped")) == (0, [group])
    assert run(dropping(keywords))[0] == 1


def test_a_loss_that_the_eight_checks_miss_fails(run):
    status, report = run(dropping(["maximum"]), "--json")
    path = f"{SCHEMA_PATH}.properties.kilograms"
    assert (status, having(report, "failed"), [loss["path"] for loss in report["losses"]]) == (1, [], [path])
    assert report["differences"] == [{"path": f"{path}.maximum", "kind": "removed", "description": "30 is gone."}]


def test_a_new_order_is_reported_and_passes(run):
    status, text = run(['--set=properties.service.enum=["express", "standard"]'])
    assert (status, f"{SCHEMA_PATH}.properties.service.enum: " in text) == (0, True)


@pytest.mark.parametrize("setting", ["$defs=[]", '$defs={"address": 1}', "allOf=[1]", "properties=null", "type=7"])
def test_a_mangled_schema_fails_without_a_crash(run, setting):
    assert run([f"--set={setting}"])[0] == 1


def test_a_client_that_never_echoes(run):
    status, report = run(["--no-echo"], "--json")
    assert (status, having(report, "failed"), len(having(report, "skipped"))) == (1, ["echo"], 6)
    assert report["client"]["log"] == "client finished"


def test_a_client_that_fails_afterwards(run):
    status, text = run(["--exit=4"])
    assert (status, "The client exited with status 4." in text) == (1, True)


def test_a_client_that_never_connects_could_not_be_checked(run):
    status, text = run("no-such-client")
    assert (status, "status 127 without sending a request" in text, "not found" in text) == (2, True, True)
    status, report = run("sleep 120; true", "--json", "--timeout", "0.1")
    assert (status, "stopped after 0.1 s" in report["error"]["message"]) == (2, True)
