"""Running a job's step in the image, with the mounts, paths and owner that GitHub's runner gives it."""

import os
import subprocess

from action.fake_github import TOKEN

RUNNER = 1001 if os.geteuid() == 0 else os.geteuid()


def run_step(engine, job, packages):
    for name in ("home", "workflow"):
        (job.temporary / name).mkdir()
    (job.temporary / "event.json").rename(job.temporary / "workflow/event.json")
    subprocess.run(["chown", "-hR", str(RUNNER), job.workspace, job.temporary], check=True)
    mounts = {
        "/github/workspace": job.workspace,
        "/github/runner_temp": job.temporary,
        "/github/home": job.temporary / "home",
        "/github/workflow": job.temporary / "workflow",
        "/github/file_commands": job.temporary / "commands",
        "/packages": packages,
    }
    environ = {name: value for name, value in job.environ.items() if name != "PATH"} | {
        "HOME": "/github/home",
        "RUNNER_TEMP": "/github/runner_temp",
        "GITHUB_WORKSPACE": "/github/workspace",
        "GITHUB_EVENT_PATH": "/github/workflow/event.json",
        "GITHUB_OUTPUT": "/github/file_commands/output",
        "GITHUB_STEP_SUMMARY": "/github/file_commands/summary",
    }
    before = _modes(job)
    done = engine.run(mounts=mounts, environ=environ, workdir="/github/workspace")
    assert "\nTraceback" not in f"\n{done.stdout}" and "unexpectedly" not in done.stdout, done.stdout
    assert TOKEN not in done.stdout
    after = _modes(job)
    assert before.items() <= after.items()
    assert {path.lstat().st_uid for path in after} == {RUNNER}
    return job.result(done.returncode, done.stdout)


def _modes(job):
    folders = (job.workspace, job.temporary)
    return {path: path.lstat().st_mode for folder in folders for path in (folder, *folder.rglob("*"))}
