"""In the container, the entrypoint is PID 1: it gets no signal that it does not handle, and it adopts every orphan."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from action.hub import Hub
from repos import PYTHON, ROOT, project

AS_FIRST = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]


@pytest.fixture
def hub(tmp_path):
    if sys.platform != "linux" or subprocess.run([*AS_FIRST, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make a PID namespace")
    hub = Hub(tmp_path)
    hub.main(project())
    hub.push({"README.md": "hello"})
    yield hub
    hub.api.close()


def start(job):
    command = [*AS_FIRST, sys.executable, "-I", ROOT / "entrypoint.py"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, cwd=job.workspace, env=job.environ, text=True, **pipes)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_cancelled_run_does_not_stay_pending(hub, stop):
    job = hub.pull_request(command=f"{PYTHON} -c 'import time; time.sleep(60)'")
    process = start(job)
    assert "Starting" in process.stdout.readline()
    os.kill(int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()), stop)
    assert (job.finish(process).code, hub.states) == (2, ["pending", "error"])
    assert "cancelled" in (job.temporary / "commands/summary").read_text()


def test_orphans_do_not_hold_up_the_run(hub):
    job = hub.pull_request(setup="grep -q entrypoint.py /proc/1/cmdline\n(true &)\n(setsid sleep 600 &)")
    assert (job.finish(start(job)).code, hub.states) == (0, ["pending", "success"])
