"""Runs `entrypoint.py` as the runner does: a shallow checkout, an event file, command files and inputs."""

import io
import json
import os
import subprocess
import sys
import zipfile
from contextlib import redirect_stdout
from itertools import count
from pathlib import Path
from typing import NamedTuple

from action.fake_github import NAME, TOKEN, FakeGitHub
from repos import ROOT, Repo

from driftgate.action.main import main

NUMBER = 7
RUN = 42


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


class Job(NamedTuple):
    """A step that is ready to start."""

    workspace: Path
    temporary: Path
    environ: dict
    in_process: bool = False  # calls the action's `main`, which spares starting Python

    def start(self, *arguments):
        command = [sys.executable, "-I", ROOT / "entrypoint.py", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, cwd=self.workspace, env=self.environ, text=True, **pipes)

    def run(self, *arguments):
        for name in ("output", "summary"):
            (self.temporary / "commands" / name).write_text("")
        if not self.in_process:
            return self.finish(self.start(*arguments))
        with redirect_stdout(io.StringIO()) as log:
            code = main(self.environ)
        return self.result(code, log.getvalue())

    def finish(self, process):
        log = process.communicate(timeout=120)[0]
        return self.result(process.returncode, log)

    def result(self, code, log):
        # A server's own traceback is quoted behind a bar.
        assert "\nTraceback" not in f"\n{log}" and "unexpectedly" not in log and TOKEN not in log, log
        outputs, summary = ((self.temporary / "commands" / name).read_text() for name in ("output", "summary"))
        return Run(code, log, dict(line.split("=", 1) for line in outputs.splitlines()), summary, self.workspace)


class Run(NamedTuple):
    code: int
    log: str
    outputs: dict
    summary: str
    workspace: Path

    @property
    def report(self):
        return json.loads((self.workspace / self.outputs["report-path"]).read_text())

    @property
    def changes(self):
        return [change for result in self.report["results"] for change in result["changes"]]


class Hub:
    """A repository on GitHub with one pull request, from the branch `change`."""

    def __init__(self, folder, prefix=""):
        self.folder = folder
        self.repo = Repo(folder / "repo")
        self.api = FakeGitHub(self.repo, prefix)
        self.base_branch = "main"
        self.in_process = False  # only for jobs that start no server
        self._jobs = count()
        self._test_merges = {}

    def main(self, files):
        return self.repo.commit(files, "main")

    def push(self, files, branch="change"):
        return self.repo.commit(files, branch)

    @property
    def states(self):
        return [status["state"] for status in self.api.statuses]

    @property
    def comment(self):
        (body,) = (
            comment["body"] for comment in self.api.comments if (comment["user"] or {}).get("login") == self.api.login
        )
        return body

    def open(self, fork=False):
        """The pull request as GitHub would describe it now. Its `base.sha` and its test merge lag, as real ones do."""
        head, owner = self.repo.git("rev-parse", "change"), "forker" if fork else "acme"
        made_for = (head, self.base_branch, self.repo.git("merge-base", self.base_branch, head))
        if made_for not in self._test_merges:
            self._test_merges = {made_for: self.repo.merge(self.base_branch, head, f"refs/pull/{NUMBER}/merge")}
        self.api.pulls[NUMBER] = {
            "number": NUMBER,
            "state": "open",
            "merge_commit_sha": self._test_merges[made_for],
            "head": {
                "sha": head,
                "ref": "change",
                "label": f"{owner}:change",
                "repo": {"full_name": f"{owner}/tracker"},
            },
            "base": {
                "sha": self.repo.git("merge-base", self.base_branch, head),
                "ref": self.base_branch,
                "repo": {"full_name": NAME, "default_branch": "main"},
            },
        }
        return self.api.pulls[NUMBER]

    def wait_twelve_hours(self):
        """Only then does a base that moved get a new test merge."""
        self._test_merges = {}

    def squash(self):
        """Merge the pull request, after which `merge_commit_sha` names the base's new commit."""
        pull = self.open()
        tree = f"{pull['merge_commit_sha']}^{{tree}}"
        commit = self.repo.git("commit-tree", tree, "-p", self.base_branch, "-m", "squashed")
        self.repo.git("update-ref", f"refs/heads/{self.base_branch}", commit)
        pull.update(state="closed", merged=True, merge_commit_sha=commit)

    def edit_title(self, **inputs):
        """The job that this starts. After a merge, it checks the base branch out."""
        pull = self.api.pulls[NUMBER]
        payload = {"action": "edited", "changes": {"title": {"from": "Old"}}, "pull_request": pull}
        return self.job("pull_request", payload, pull["merge_commit_sha"], pull["merge_commit_sha"], **inputs)

    def pull_request(self, checkout=None, fork=False, event="pull_request", **inputs):
        pull = self.open(fork)
        merge = pull["merge_commit_sha"]
        return self.job(event, {"number": NUMBER, "pull_request": pull}, merge, checkout or merge, **inputs)

    def check(self, **options):
        return self.pull_request(**options).run()

    def upload(self, run, name="driftgate-snapshot", **facts):
        """Record the run of a check, and the artifact that the workflow's next step makes of its snapshots."""
        self.api.runs[RUN] = {
            "id": RUN,
            "event": "pull_request",
            "status": "completed",
            "head_sha": self.api.pulls[NUMBER]["head"]["sha"],
            "head_repository": {"full_name": NAME},
            "pull_requests": [{"number": NUMBER}],
            **facts,
        }
        path = run.workspace / run.outputs["snapshot-path"]
        files = list(path.iterdir()) if path.is_dir() else [path]
        self.api.add_artifact(RUN, name, zipped({file.name: file.read_bytes() for file in files}))

    def say(self, body, by="maintainer", action="created", **inputs):
        """Comment on the pull request, and run the workflow that answers. It checks nothing out."""
        issue = {"number": NUMBER, "pull_request": {"url": "pulls/7"}}
        payload = {"action": action, "issue": issue, "comment": self.api.add_comment(body, by)}
        return self.hear(payload, **inputs)

    def hear(self, payload, run=Job.run, **inputs):
        job = self.job("issue_comment", payload, self.repo.git("rev-parse", "main"), None, **inputs)
        job.environ["GITHUB_RUN_ID"] = str(RUN + 1)
        return run(job)

    def job(self, event, payload, sha, checkout, **inputs):
        folder = self.folder / f"job{next(self._jobs)}"
        workspace, temporary = folder / "workspace", folder / "temp"
        (temporary / "commands").mkdir(parents=True)
        workspace.mkdir()
        if checkout:
            clone = Repo(workspace)
            clone.git("fetch", "-q", "--depth=1", f"file://{self.repo.path}", self.repo.git("rev-parse", checkout))
            clone.git("checkout", "-q", "FETCH_HEAD")
        (temporary / "event.json").write_text(json.dumps(payload))
        for name in ("output", "summary"):
            (temporary / "commands" / name).touch()
        environ = {
            "PATH": os.environ["PATH"],
            "HOME": str(temporary),
            "RUNNER_TEMP": str(temporary),
            "ACTIONS_RUNTIME_TOKEN": "dummy-runtime-token",
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": self.api.url,
            "GITHUB_SERVER_URL": "https://github.example",
            "GITHUB_REPOSITORY": NAME,
            "GITHUB_RUN_ID": str(RUN),
            "GITHUB_SHA": sha,
            "GITHUB_WORKSPACE": str(workspace),
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(temporary / "event.json"),
            "GITHUB_OUTPUT": str(temporary / "commands/output"),
            "GITHUB_STEP_SUMMARY": str(temporary / "commands/summary"),
            "INPUT_GITHUB-TOKEN": TOKEN,
            "INPUT_COMMAND": "",
        }
        environ |= {f"INPUT_{name.upper().replace('_', '-')}": str(value) for name, value in inputs.items()}
        return Job(workspace, temporary, environ, self.in_process)
