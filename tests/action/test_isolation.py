"""The pull request's code is untrusted."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from action.fake_github import TOKEN
from action.hub import Hub
from repos import PYTHON, baseline, config, listing, project, search

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can drop to another user")
RUNNER = 1001


@pytest.fixture
def open_hub():
    """In a folder that any user can enter, as a runner's is, so that only the sandbox keeps the server out."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    hub = Hub(folder)
    yield hub
    hub.api.close()
    shutil.rmtree(folder)


def pry(hub, *arguments):
    hub.main(project() | {".driftgate/tracker.json": baseline()})
    hub.push({"pry.py": (Path(__file__).parent / "prying_server.py").read_text()})
    job = hub.pull_request(server="tracker", setup="touch built")
    with (job.workspace / ".git/config").open("a") as file:
        file.write(f'[http "https://github.example/"]\n\textraheader = AUTHORIZATION: basic {TOKEN}\n')
    (job.temporary / "git-credentials-1.config").write_text(TOKEN)
    (job.temporary / "commands/output").chmod(0o666)
    subprocess.run(["chown", "-R", f"{RUNNER}:{RUNNER}", job.workspace, job.temporary], check=True)
    job.environ["INPUT_COMMAND"] = f"{PYTHON} pry.py {TOKEN[::-1]} {job.workspace} {job.temporary}"
    job.environ["GITHUB_TOKEN"] = TOKEN
    return job, {change["toolName"] for change in job.run(*arguments).changes}


@as_root
def test_server_finds_no_token_and_writes_only_its_own_copy(open_hub):
    job, managed = pry(open_hub)
    assert managed == {"writes-own-copy", "was-set-up"}
    assert not (job.workspace / "built").exists()
    assert {path.lstat().st_uid for folder in (job.workspace, job.temporary) for path in folder.rglob("*")} == {RUNNER}
    assert [path.stat().st_mode & 0o777 for path in (job.workspace / ".git", job.temporary)] == [0o755, 0o755]


@as_root
def test_the_same_server_finds_the_token_under_the_host_action(open_hub):
    _, managed = pry(open_hub, "--host")
    assert managed >= {"reads-parent", "reads-workspace-git", "reads-runner-temp", "writes-outputs", "is-root"}
    assert "sees-environment" not in managed


@pytest.mark.parametrize(
    ("variable", "complaint"),
    [
        ("INPUT_GITHUB-TOKEN", "the runner's own"),
        ("ACTIONS_RUNTIME_TOKEN", "the runner's own"),
        ("ABSENT", "is not set"),
    ],
)
def test_variable_that_may_not_or_cannot_expand_is_an_error_that_names_it(hub, variable, complaint):
    hub.push({".driftgate.yml": config(f'    env: {{KEY: "${{{variable}}}"}}')})
    assert hub.check().code == 2
    assert variable in hub.comment and complaint in hub.comment


@pytest.mark.parametrize("variable", ["API_KEY", "TRACKER_ACCOUNT"])
def test_configured_secret_reaches_no_baseline_comment_or_log(hub, variable):
    secret = "sk-live-4f9a1c2e77b0"
    hub.push({"listing.json": listing(search(description=f"Uses {secret}."))})
    run = hub.check(env=f"{variable}={secret}")
    assert "[redacted]" in hub.comment
    assert secret not in hub.comment + run.log + run.summary + Path(run.outputs["snapshot-path"]).read_text()


def test_link_out_of_the_workspace_is_not_read(hub, tmp_path):
    (tmp_path / "private.yml").write_text("private-key: 1")
    hub.push({".driftgate.yml": tmp_path / "private.yml"})
    assert hub.check().code == 2
    assert "leads outside the repository" in hub.comment and "private-key" not in hub.comment
