"""The host action under act, another implementation of the runner. `make act-test` runs these."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml
from action.fake_github import NAME, TOKEN
from action.hub import NUMBER, Hub
from platforms.network import loopback_only
from repos import PYTHON, ROOT, listing, project, search

PATH = "/usr/local/bin:/usr/bin:/bin"
OUTPUTS = yaml.safe_load((ROOT / "action.yml").read_text())["outputs"]
# If an input reached a script as text, this would break it.
AWKWARD = """it's "$(exit 1)" `exit 1`"""


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    lock = ROOT / "requirements/runtime.txt"
    subprocess.run([sys.executable, "-m", "pip", "download", "--quiet", "--dest", folder, "-r", lock], check=True)
    return folder


@pytest.fixture
def hub(wheels, tmp_path):
    with loopback_only():
        hub = Hub(tmp_path)
        yield hub
        hub.api.close()


def action_files():
    names = ["host", "src", "templates", "requirements", "entrypoint.py"]
    files = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard", *names], cwd=ROOT, text=True)
    return {f"driftgate/{file}": (ROOT / file).read_bytes() for file in files.splitlines()}


def run_job(hub, wheels, *steps):
    """The last step keeps what a later step can see: the outputs, and the files that they name."""
    seen, home = hub.folder / "seen", hub.folder / "home"
    keep = {
        "if": "always()",
        "env": {"OUTPUTS": "${{ toJSON(steps.gate.outputs) }}", "REPORT": "${{ steps.gate.outputs.report-path }}"},
        "run": f'mkdir {seen}; echo "$OUTPUTS" > {seen}/outputs.json; cp "$REPORT" {seen}/report.json',
    }
    job = {"runs-on": "ubuntu-latest", "steps": [{"uses": "actions/checkout@v7"}, *steps, keep]}
    workflow = hub.folder / "workflow.yml"
    workflow.write_text(yaml.safe_dump({"on": "pull_request", "jobs": {"contract": job}}))
    prepared = hub.pull_request()
    variables = {"GITHUB_API_URL": hub.api.url, "GITHUB_REPOSITORY": NAME, "PIP_NO_INDEX": 1, "PIP_FIND_LINKS": wheels}
    command = [
        *(shutil.which("act") or "act", "pull_request", "--workflows", workflow),
        *("--eventpath", prepared.environ["GITHUB_EVENT_PATH"], "--platform", "ubuntu-latest=-self-hosted"),
        *("--no-cache-server", "--action-offline-mode", "--container-daemon-socket", "-"),
        *("--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"),
        *("--secret", f"GITHUB_TOKEN={TOKEN}", *(f"--env={name}={value}" for name, value in variables.items())),
    ]
    # The wheels are for our Python, so the action must find one of that version first.
    (home / "bin").mkdir(parents=True)
    (home / "bin/python3.13").symlink_to(os.path.realpath(sys.executable))
    environ = {"PATH": f"{home}/bin:{PATH}", "HOME": home, "ACT_DISABLE_VERSION_CHECK": "1"}
    environ["DOCKER_HOST"] = f"unix://{home}/none.sock"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, cwd=prepared.workspace, env=environ, text=True, timeout=300, **pipes)
    assert (seen / "report.json").exists(), done.stdout
    return done, *(json.loads((seen / name).read_text()) for name in ("outputs.json", "report.json"))


def test_breaking_change_fails_the_job_and_is_reported_everywhere(hub, wheels):
    hub.main(project() | action_files())
    hub.push({"listing.json": listing(search(50))})
    done, outputs, report = run_job(hub, wheels, {"uses": "./driftgate/host", "id": "gate"})
    assert done.returncode == 1
    assert (hub.states, hub.api.statuses[0]["sha"]) == (["pending", "failure"], hub.api.pulls[NUMBER]["head"]["sha"])
    assert "limit" in hub.comment and report["verdict"] == "breaking"
    assert {name for name, value in outputs.items() if value} == set(OUTPUTS)
    assert (outputs["verdict"], outputs["passed"], outputs["breaking-count"]) == ("breaking", "false", "1")


def test_server_gets_the_inputs_as_written_and_the_jobs_own_toolchain(hub, wheels):
    # A pull request's files must not stand in for the modules that install and run driftgate.
    shadows = {f"{module}.py": "raise SystemExit(9)" for module in ("venv", "pip", "ensurepip", "yaml")}
    hub.main(project() | action_files())
    hub.push(shadows)
    before, during, after = (hub.folder / name for name in ("before", "during", "after"))
    toolchain = 'echo "$PATH $(command -v python3) ${VIRTUAL_ENV:-}" > '
    inputs = {
        "server": "tracker",
        "command": f"{PYTHON} server.py listing.json",
        "setup": f'{toolchain}{during}\nprintf %s "$NOTE" > {hub.folder}/note',
        "env": f"OTHER=1\nNOTE={AWKWARD}",
        "status-context": "second",
    }
    done, outputs, _ = run_job(
        hub,
        wheels,
        {"run": f"{toolchain}{before}"},
        {"uses": "./driftgate/host"},
        # The second step in a job uses what the first installed.
        {"uses": "./driftgate/host", "id": "gate", "with": inputs, "env": {"PIP_FIND_LINKS": "/nonexistent"}},
        {"run": f"{toolchain}{after}"},
    )
    assert (done.returncode, outputs["verdict"]) == (0, "unchanged"), done.stdout
    assert [status["context"] for status in hub.api.statuses if status["state"] == "success"] == ["driftgate", "second"]
    assert before.read_text() == during.read_text() == after.read_text()
    assert (hub.folder / "note").read_text() == AWKWARD
