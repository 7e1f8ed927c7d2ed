import json

import pytest
import yaml
from repos import COMMAND, PYTHON, project

from driftgate.scaffold.detect import guess_servers, install_command

SERVER = {name: project()[name] for name in ("server.py", "listing.json")}


def read(repo, path):
    return yaml.safe_load((repo.path / path).read_text())


def test_init_writes_a_working_set_up_and_overwrites_nothing(repo, cli):
    entry = {"command": PYTHON, "args": ["${workspaceFolder}/server.py", "listing.json"], "env": {"API_KEY": "sk-real"}}
    others = '"github": {"command": "docker", "args": ["run", "other"]}, // not ours\n'
    repo.commit(SERVER | {".vscode/mcp.json": f'{{"servers": {{{others} "tracker": {json.dumps(entry)}, }}}}'})
    done = cli("init")
    assert done.code == 0 and 'require the status "driftgate"' in done.out and "merge queue" in done.out
    server = {"command": COMMAND, "env": {"API_KEY": "${API_KEY:-dummy}"}}
    assert read(repo, ".driftgate.yml") == {"servers": {"tracker": server}, "require-baseline": True}
    workflow = read(repo, ".github/workflows/driftgate.yml")
    assert {"pull_request", "merge_group"} <= workflow[True].keys() and "paths" not in str(workflow[True])
    assert workflow["permissions"] == {}
    assert workflow["jobs"]["contract"]["permissions"] == {
        "contents": "read",
        "pull-requests": "write",
        "statuses": "write",
    }
    assert cli("check").code == 0

    repo.commit({".github/workflows/driftgate.yml": "ours", ".driftgate/tracker.json": "ours"})
    assert cli("init", "--forks").code == 0
    assert repo.git("status", "--porcelain") == "?? .github/workflows/driftgate-forks.yml"
    assert read(repo, ".github/workflows/driftgate-forks.yml")[True]["workflow_run"]["workflows"] == ["driftgate"]


def test_folder_of_a_monorepo_with_another_toolchain_gets_its_own_host_workflow(repo, cli):
    repo.commit({f"servers/a/{name}": text for name, text in SERVER.items()})
    assert cli("init", "--root", "servers/a", "--command", f"env {COMMAND}").code == 0
    steps = read(repo, ".github/workflows/driftgate-servers-a.yml")["jobs"]["contract"]["steps"]
    (step,) = (step for step in steps if "/driftgate/host@" in step["uses"])
    assert step["with"] == {"working-directory": "servers/a", "status-context": "driftgate/servers/a"}


@pytest.mark.parametrize("files", [{}, {"server.py": "import mcp_is_missing", "requirements.txt": ""}])
def test_nothing_is_written_when_no_server_starts(repo, cli, files):
    repo.commit(files)
    done = cli("init")
    assert (done.code, repo.git("status", "--porcelain")) == (2, "") and "--command" in done.err


@pytest.mark.parametrize(
    ("files", "name", "command", "setup", "install"),
    [
        (
            {"pyproject.toml": '[project]\nname = "Tracker"\n[project.scripts]\nlint = "a:b"\ntracker-mcp = "a:c"'},
            "Tracker",
            "tracker-mcp",
            None,
            "pip install -e .",
        ),
        (
            {
                "package.json": '{"name": "@acme/tracker", "bin": {"t": "./dist/cli.js"}, '
                '"scripts": {"build": "tsc"}, "dependencies": {"a": "1"}}',
                "package-lock.json": "",
            },
            "tracker",
            "node dist/cli.js",
            "npm run build",
            "npm ci",
        ),
        (
            {".mcp.json": '{"mcpServers": {"go": {"command": "go", "args": ["run", "main.go"]}}}', "main.go": ""},
            "go",
            "go run main.go",
            None,
            None,
        ),
    ],
    ids=["pyproject", "package.json", ".mcp.json"],
)
def test_likeliest_guess(repo, files, name, command, setup, install):
    repo.write(files)
    spec = guess_servers(repo.path)[0]
    assert (spec.name, spec.command, spec.setup, install_command(repo.path, spec)) == (name, command, setup, install)
