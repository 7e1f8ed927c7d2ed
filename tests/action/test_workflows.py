"""What the workflows from `driftgate init` must hold. `make workflow-lint` checks their syntax."""

import pytest
import yaml
from repos import listing, search

from driftgate.init.action_source import UNKNOWN
from driftgate.init.workflows import Workflow, workflow_files


def written(folder="", install=None):
    files = workflow_files(Workflow(folder, "main", install, False, UNKNOWN), forks=True, commands=True)
    # This loader keeps `on` a string.
    return {path.rpartition("/")[2]: yaml.load(text, yaml.BaseLoader) for path, text in files.items()}


def only_job(workflow):
    (job,) = workflow["jobs"].values()
    return job


def inputs(workflow):
    (step,) = (step for step in only_job(workflow)["steps"] if "/driftgate@" in step["uses"])
    return step.get("with", {})


def test_schedule_cannot_disable_the_required_check():
    assert [name for name, workflow in written().items() if "schedule" in workflow["on"]] == ["driftgate-drift.yml"]


def test_every_workflow_has_a_concurrency_group_and_the_projects_folder_and_context():
    for workflow in written("apps/mcp 🚀").values():
        assert "concurrency" in workflow or "concurrency" in only_job(workflow)
        assert inputs(workflow)["working-directory"] == "apps/mcp 🚀"
        assert inputs(workflow)["status-context"] == "driftgate/apps/mcp 🚀"


def test_only_the_commands_workflow_writes_contents_and_it_checks_nothing_out():
    jobs = {name: only_job(workflow) for name, workflow in written().items()}
    assert [name for name in jobs if jobs[name]["permissions"]["contents"] == "write"] == ["driftgate-commands.yml"]
    assert len(jobs["driftgate-commands.yml"]["steps"]) == 1


def test_editing_a_title_checks_again_so_that_a_red_job_stays_red(hub):
    workflow = written()["driftgate.yml"]
    assert "edited" in workflow["on"]["pull_request"]["types"] and "if" not in only_job(workflow)
    hub.push({"listing.json": listing(search(50))})
    hub.open()
    run = hub.edit_title().run()
    assert (run.code, hub.states) == (1, ["pending", "failure"])


@pytest.mark.parametrize(
    "install",
    [
        "npm ci && npm run build",
        "[ -f x ] && make # a: b",
        "true",
        "command -v uv || pip install 'uv>=0.5'\n\n(cd .. &&\n  uv sync)",
        "trailing space \n\tand a tab\r\n---\nend",
        "cat <<EOF\n  a\x85b\u2028c\nEOF",
    ],
)
def test_install_reaches_setup_unchanged(install):
    workflows = written(install=install)
    for name in ("driftgate.yml", "driftgate-drift.yml"):
        assert inputs(workflows[name])["setup"].strip() == install


def test_install_cannot_hold_a_workflow_expression():
    setup = inputs(written(install="cd '${{ github.token }}'")["driftgate.yml"])["setup"]
    assert setup == "cd '${{ '${{' }} github.token }}'"
