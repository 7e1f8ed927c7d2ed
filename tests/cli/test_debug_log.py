import os
import subprocess
import sys

import pytest

from driftgate.repository.git import Git


@pytest.mark.parametrize("switch", ["DRIFTGATE_DEBUG", "RUNNER_DEBUG", "NEITHER"])
def test_what_was_passed_over_is_logged_on_request_and_without_secrets(repo, cli, switch):
    repo.write({".driftgate.yml": "template: page-dummy-Pa55.j2", "page-dummy-Pa55.j2": b"\xff\x00\xff"})
    command = [sys.executable, "-m", "driftgate", "check", "--command", "false", "--no-base"]
    environ = os.environ | {switch: "1", "API_KEY": "dummy-Pa55"}
    done = subprocess.run(command, cwd=repo.path, env=environ, capture_output=True, text=True)
    logged = [line for line in done.stderr.splitlines() if line.startswith("driftgate debug: Going on without the t")]
    assert ["page-[redacted].j2" in line for line in logged] == ([] if switch == "NEITHER" else [True])


def test_what_git_complained_of_is_logged(repo, caplog):
    caplog.set_level("DEBUG", "driftgate")
    assert Git(repo.path).blob("absent") is None
    assert "git cat-file blob absent failed: fatal:" in caplog.text
