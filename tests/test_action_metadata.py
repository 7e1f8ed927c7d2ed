"""The two actions, their manual and the code agree on the inputs and outputs."""

import re

import pytest
import yaml
from action.hub import Hub
from repos import ROOT, project

from driftgate.action.main import main
from driftgate.action.settings import Settings

CONTAINER, HOST = (yaml.safe_load((ROOT / path).read_text()) for path in ("action.yml", "host/action.yml"))
HOST_CHECK = HOST["runs"]["steps"][-1]


def documented(heading):
    """The table under a heading, by its first column."""
    section = (ROOT / "docs/action.md").read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return dict(re.findall(r"^\| `([^`]+)` \|([^|]*)\|", section, re.MULTILINE))


def defaults(action):
    return {name: entry.get("default") for name, entry in action["inputs"].items()}


@pytest.fixture
def job(tmp_path):
    hub = Hub(tmp_path)
    hub.main(project())
    hub.push({"README.md": "hello"})
    yield hub.pull_request()
    hub.api.close()


def test_both_actions_have_the_same_inputs_defaults_and_outputs():
    assert defaults(HOST) == defaults(CONTAINER)
    assert list(HOST["outputs"]) == list(CONTAINER["outputs"])


def test_host_action_passes_everything_through():
    passed = {name: value for name, value in HOST_CHECK["env"].items() if name.startswith("INPUT_")}
    for name in HOST["inputs"]:
        assert Settings(passed).input(name) == "${{ inputs." + name + " }}"
    assert len(passed) == len(HOST["inputs"])
    for name, output in HOST["outputs"].items():
        assert output["value"] == "${{ steps." + HOST_CHECK["id"] + ".outputs." + name + " }}"


def test_host_action_puts_no_expression_in_a_script():
    assert [step["run"] for step in HOST["runs"]["steps"] if "${{" in step["run"]] == []


def test_manual_lists_exactly_the_inputs_and_outputs():
    assert list(documented("Inputs")) == list(CONTAINER["inputs"])
    assert list(documented("Outputs")) == list(CONTAINER["outputs"])
    for name, default in defaults(CONTAINER).items():
        assert default is None or documented("Inputs")[name].strip() == f"`{default}`"


def test_a_run_reads_exactly_the_inputs_and_sets_exactly_the_outputs(job, monkeypatch):
    read, original = set(), Settings.input

    def recording(settings, name):
        read.add(name)
        return original(settings, name)

    monkeypatch.setattr(Settings, "input", recording)
    run = job.result(main(job.environ, on_host=True), "")
    assert (run.code, read) == (0, set(CONTAINER["inputs"]))
    assert set(run.outputs) == set(CONTAINER["outputs"])
