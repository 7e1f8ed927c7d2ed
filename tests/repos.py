"""Real git repositories that hold a small server, and shorthands for its contract."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from driftgate.contract.baseline import serialise
from driftgate.contract.model import REVISIONS, Contract

ROOT = Path(__file__).parent.parent
# The action's unprivileged user can run the system's Python wherever ours is installed.
PYTHON = shutil.which("python3", path="/usr/bin:/usr/local/bin") or sys.executable
COMMAND = f"{PYTHON} server.py listing.json"
GIT_ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", "t"), ("EMAIL", "t@t"))
    },
}


def search(maximum=100, description="Search issues.", name="search", **more_fields):
    fields = {"query": {"type": "string"}, "limit": {"type": "integer", "maximum": maximum}, **more_fields}
    schema = {"type": "object", "properties": fields, "required": ["query"]}
    return {"name": name, "description": description, "inputSchema": schema}


def listing(*tools):
    return json.dumps({"tools": list(tools)})


def baseline(*tools):
    """What `driftgate snapshot` writes for the listing server."""
    contract = Contract(
        tools=list(tools),
        prompts=[],
        resources=[],
        resource_templates=[],
        capabilities={"tools": {}},
        greeting={"serverInfo": {"name": "listing"}},
        protocol_version="2025-11-25",
        client_capabilities={},
        calls=(),
        revisions={revision: revision != "2026-07-28" for revision in REVISIONS},
        views={},
        stdout=(),
        late_tools=[],
        refused_messages=[],
        http={},
        audiences={},
    )
    return serialise(contract).decode()


def config(extra="", name="tracker"):
    return f"servers:\n  {name}:\n    command: {COMMAND}\n{extra}"


def project(*tools, extra=""):
    tools = tools or (search(),)
    return {
        "server.py": (ROOT / "tests/servers/listing_server.py").read_text(),
        "listing.json": listing(*tools),
        ".driftgate.yml": config(extra),
        ".driftgate/tracker.json": baseline(*tools),
    }


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def changes(self):
        return [change for result in self.json["results"] for change in result["changes"]]

    @property
    def rules(self):
        return [change["rule"] for change in self.changes]


class Repo:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments, check=True):
        return self.run(*arguments, check=check).decode().strip()

    def run(self, *arguments, check=True):
        command = ["git", "-c", "safe.directory=*", "-C", self.path, *arguments]
        return subprocess.run(command, env=GIT_ENV, capture_output=True, check=check).stdout

    def write(self, files):
        """`None` deletes a file, and a `Path` makes a link."""
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink(missing_ok=True)
            if isinstance(content, Path):
                file.symlink_to(content)
            elif content is not None:
                file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def switch(self, branch):
        """A new branch starts from main."""
        if self.git("branch", "--show-current") != branch:
            self.git("switch", *([branch] if self.git("branch", "--list", branch) else ["-c", branch, "main"]))

    def commit(self, files=None, branch=None):
        if branch:
            self.switch(branch)
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "change")
        return self.git("rev-parse", "HEAD")

    def merge(self, base, head, ref):
        """A merge commit as GitHub makes one for a pull request or a queue entry."""
        tree = self.git("merge-tree", "--write-tree", base, head)
        commit = self.git("commit-tree", tree, "-p", base, "-p", head, "-m", "merge")
        self.git("update-ref", ref, commit)
        return commit


def inside(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def deleted(files):
    return dict.fromkeys(files)


def workflow(*folders, first_steps=()):
    steps = [{"uses": "acme/driftgate@v0", "with": {"working-directory": folder}} for folder in folders]
    return {".github/workflows/check.yml": str({"jobs": {"contract": {"steps": [*first_steps, *steps]}}})}
