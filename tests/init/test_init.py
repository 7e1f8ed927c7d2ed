import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
from init.projects import assert_green_then_red, node_workspace, python_server, read, tool
from repos import COMMAND, PYTHON, Repo, project

from driftgate.contract.spec import ServerSpec
from driftgate.init.installing import self_installing
from driftgate.init.planning import plan
from driftgate.init.project_files import read_project_files

SERVER = {name: project()[name] for name in ("server.py", "listing.json")}


def test_init_writes_a_working_set_up_and_overwrites_nothing(repo, cli):
    entry = {"command": PYTHON, "args": ["${workspaceFolder}/server.py", "listing.json"], "env": {"API_KEY": "sk-real"}}
    others = '"github": {"command": "docker", "args": ["run", "other"]}, // not ours\n'
    repo.commit(SERVER | {".vscode/mcp.json": f'{{"servers": {{{others} "tracker": {json.dumps(entry)}, }}}}'})
    done = cli("init")
    assert done.code == 0 and 'require the status "driftgate"' in done.out and "merge queue" in done.out
    server = {"command": COMMAND, "env": {"API_KEY": "${API_KEY:-dummy}"}}
    assert read(repo, ".driftgate.yml") == {"servers": {"tracker": server}}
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
    assert step["with"].items() >= {"working-directory": "servers/a", "status-context": "driftgate/servers/a"}.items()


@pytest.mark.parametrize("files", [{}, {"server.py": "import mcp_is_missing"}])
def test_nothing_is_written_when_no_server_starts(repo, cli, files):
    repo.commit(files)
    done = cli("init")
    assert (done.code, repo.git("status", "--porcelain")) == (2, "") and "--command" in done.err


def test_source_is_checked_and_not_the_published_copy_in_a_client_config(hub, cli):
    entry = {"command": "uvx", "args": ["tracker-mcp"]}
    hub.main({"server.py": python_server(), ".mcp.json": json.dumps({"mcpServers": {"tracker": entry}})})
    done = cli("init")
    assert done.code == 0 and "uvx" not in done.out and "Tried twice" in done.out
    assert_green_then_red(hub, "server.py")


@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node")
def test_workspace_is_installed_at_its_root_and_siblings_are_built_first(hub, cli):
    hub.main(node_workspace())
    assert cli("init").code == 0
    assert not list(hub.repo.path.glob("**/dist")) and not (hub.repo.path / "node_modules").exists()
    assert_green_then_red(hub, "packages/limits/src/limits.js")
    assert cli("check").code == 1


def test_each_server_of_a_monorepo_is_found_and_one_that_fails_is_named(repo, cli):
    sources = {"a": python_server(), "b": python_server(), "broken": "import mcp_is_missing"}
    for name, source in sources.items():
        repo.write({f"servers/{name}/server.py": source, f"servers/{name}/pyproject.toml": "[project]\nname = 'same'"})
    repo.commit({"examples/c/server.py": python_server(), "examples/c/pyproject.toml": ""})
    done = cli("init")
    folders = {name: server["cwd"] for name, server in read(repo, ".driftgate.yml")["servers"].items()}
    assert folders == {"same": "servers/a", "same-2": "servers/b"}
    assert done.code == 0 and "servers/broken is left out" in done.err
    assert cli("check").code == 0


@pytest.mark.parametrize(("root_code", "code"), [("FastMCP('notes')", 2), ("import mcp_client", 0)])
def test_server_in_a_folder_does_not_stand_in_for_the_projects_own(repo, cli, root_code, code):
    repo.commit({"server.py": root_code, "helper/server.py": python_server(), "helper/pyproject.toml": ""})
    assert (cli("init").code, (repo.path / ".driftgate.yml").exists()) == (code, code == 0)


def test_published_command_that_the_user_gives_gets_a_warning(repo, cli, tmp_path, monkeypatch):
    (tmp_path / "uvx").write_text(f"#!{PYTHON}\n{python_server()}")
    (tmp_path / "uvx").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    done = cli("init", "--command", "uvx tracker")
    assert done.code == 0 and "a published copy of tracker" in done.err


@pytest.mark.parametrize(
    ("before", "arguments", "untracked", "said"),
    [
        ("", "--config=local.json", "local.json", "Run git add local.json"),
        ("open('secrets.json')", "", "secrets.json", "needs secrets.json"),
        ("import helper", "", "helper.py", "Run git add helper.py"),
        ("import os; os.path.exists('.env') or sys.exit(1)", "", ".env", "may need .env"),
    ],
    ids=["named and tolerated", "ignored", "not added", "not named by the failure"],
)
def test_untracked_file_that_the_server_needs_is_named(repo, cli, before, arguments, untracked, said):
    repo.commit({"server.py": python_server(before=before), ".gitignore": "secrets.json"})
    repo.write({untracked: "", "unrelated.txt": ""})
    done = cli("init", "--command", f"python3 server.py {arguments}")
    assert done.code == 2 and said in done.err and "unrelated" not in done.err
    assert not list(repo.path.glob(".driftgate*")) and not (repo.path / ".github").exists()


def test_submodule_that_the_server_needs_is_named_as_one(repo, cli, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit({"__init__.py": "LIMIT = 1"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "limits")
    repo.commit({"server.py": python_server(before="from limits import LIMIT")})
    done = cli("init")
    assert done.code == 2 and "needs limits" in done.err and "submodules: true" in done.err


def test_untracked_file_that_only_changes_the_listing_is_named(repo, cli):
    repo.commit({"server.py": python_server(tool("str(os.path.exists('beta.flag'))"), "import os")})
    repo.write({"beta.flag": ""})
    done = cli("init")
    assert "at search.description" in done.err and "beta.flag" in done.err
    assert '"False"' in (repo.path / ".driftgate/default.json").read_text()


@pytest.mark.parametrize("has_git", [True, False])
def test_project_that_is_not_committed_yet_is_tried_in_a_repository_of_its_own(repo, cli, has_git):
    asks_git = "import subprocess; subprocess.check_output(['git', 'rev-parse', 'HEAD'])"
    repo.write({"server.py": python_server(before=asks_git)})
    if not has_git:
        shutil.rmtree(repo.path / ".git")
    done = cli("init")
    assert done.code == 0 and ("does not track server.py" if has_git else "not a git repository") in done.err


def test_package_that_only_this_machine_has_fails_the_trial(repo, cli, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    repo.commit({"server.py": python_server(before="import only_here")})
    done = cli("init")
    assert done.code == 2 and "A fresh install lacks only_here" in done.err

    done = cli("init", "--no-setup")
    assert done.code == 0 and "Tried twice" not in done.out and "were not tried" in done.err


def test_server_that_lists_nothing_is_not_recorded(repo, cli):
    repo.commit({"server.py": python_server("[]")})
    done = cli("init")
    assert (done.code, repo.git("status", "--porcelain")) == (2, "") and "lists no tools" in done.err


def test_listing_that_varies_is_recorded_only_once_the_user_has_seen_the_cure(hub, cli):
    source = python_server(before="import os").replace("'Search issues.'", "os.urandom(8).hex()")
    hub.main({"server.py": source})
    done = cli("init")
    assert done.code == 2 and "ignore-paths:" in done.err and "- search.description" in done.err
    assert hub.repo.git("status", "--porcelain") == "?? .driftgate.yml"

    assert cli("init").code == 0
    assert_green_then_red(hub, "server.py")


def test_listing_that_counts_its_starts_varies_too(repo, cli):
    counts = "log = open('starts', 'a'); log.write('.'); log.flush()"
    repo.commit({"server.py": python_server(tool("str(log.tell())"), counts)})
    assert "changes from one start to the next, at search.description" in cli("init").err


def test_tools_that_come_and_go_are_never_ignored(repo, cli):
    repo.commit({"server.py": python_server(before="import os").replace("'search'", "os.urandom(8).hex()")})
    done = cli("init")
    assert (done.code, repo.git("status", "--porcelain")) == (2, "") and "Make their names steady" in done.err


def test_time_zone_and_secret_that_ci_lacks_are_fixed_in_the_config(repo, cli, monkeypatch):
    monkeypatch.setenv("TZ", "Europe/Paris")
    monkeypatch.setenv("ACME_API_KEY", "the-real-one-1234")
    repo.commit({"server.py": python_server(tool("os.environ['TZ']"), "import os; os.environ['ACME_API_KEY']")})
    done = cli("init")
    assert done.code == 0 and "differs" not in done.err
    assert read(repo, ".driftgate.yml")["servers"]["default"]["env"] == {
        "ACME_API_KEY": "${ACME_API_KEY:-dummy}",
        "TZ": "UTC",
    }
    assert cli("check").code == 0


HTTP_ONLY = """
import http.server, os
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        answer = reply(LISTING, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if self.path == "/mcp":  # as the Python SDK did up to 1.9
            self.send_response(307)
            self.send_header("Location", f"http://{self.headers['Host']}/mcp/")
            return self.end_headers()
        body = json.dumps(answer).encode() if answer else b""
        self.send_response(200 if answer else 202)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
def serve(listing):
    global LISTING
    LISTING = listing
    server = http.server.HTTPServer(("127.0.0.1", PORT), Handler)
    print(BANNER, file=sys.stderr, flush=True)
    os.close(1)  # spares the test the wait for an answer on stdio
    server.serve_forever()
"""


def http_only(banner):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    code = HTTP_ONLY.replace("PORT", str(port)).replace("BANNER", repr(banner.format(port)))
    return {"server.py": python_server(before=code)}


def test_http_only_server_is_checked_at_the_address_that_it_announces(hub, cli):
    hub.main(http_only("Listening on http://localhost:{}"))
    done = cli("init")
    assert done.code == 0 and "speaks HTTP" in done.err and "does not start under the seal" not in done.out
    assert_green_then_red(hub, "server.py", "'maximum': 100", "'maximum': 50")


def test_http_only_server_that_announces_nothing_gets_a_hint(repo, cli):
    repo.commit(http_only("Ready"))
    done = cli("init")
    assert done.code == 2 and "server.py' --url http://127.0.0.1:PORT/mcp" in done.err


PYPROJECT = """
project = {name = "tracker", version = "1", scripts = {tracker-mcp = "tracker:main"}}
"""


@pytest.mark.parametrize("is_editable", [True, False])
def test_script_on_the_path_is_used_only_with_no_setup_and_if_it_runs_the_source(
    repo, cli, tmp_path, monkeypatch, is_editable
):
    repo.commit({"pyproject.toml": PYPROJECT, "src/tracker.py": python_server()})
    users = tmp_path / "users"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", users], check=True)
    (metadata := next(users.glob("lib/*/site-packages")) / "tracker-1.dist-info").mkdir()
    origin = {"url": repo.path.as_uri(), "dir_info": {"editable": True} if is_editable else {}}
    (metadata / "direct_url.json").write_text(json.dumps(origin))
    (metadata / "METADATA").write_text("Name: tracker")
    (users / "bin/tracker-mcp").write_text(f"#!{PYTHON}\n{python_server()}")
    (users / "bin/tracker-mcp").chmod(0o755)
    monkeypatch.setenv("PATH", f"{users}/bin:{os.environ['PATH']}")

    checkout = read_project_files(repo.path)
    spec = self_installing(checkout, plan(checkout, ServerSpec("a", "tracker-mcp"))).spec
    assert spec.command == ".driftgate/.venv/bin/tracker-mcp" and "activate\n  pip install -e ." in spec.setup

    # With no set-up there is no other way to the source, so the copy is passed over, or named if the user insists.
    assert cli("init", "--no-setup").code == (0 if is_editable else 2)
    assert ("an installed copy" in cli("init", "--no-setup", "--command", "tracker-mcp").err) != is_editable


def test_script_that_another_package_installed_gets_a_warning(repo, cli, tmp_path, monkeypatch):
    (tmp_path / "theirs").write_text(f"#!{PYTHON}\n{python_server()}")
    (tmp_path / "theirs").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert "theirs on your PATH runs an installed copy" in cli("init", "--command", "theirs").err


def test_existing_config_gets_its_baseline_and_a_word_on_a_call_that_fails(repo, cli):
    repo.commit(project(extra="    calls: [{tool: search, arguments: {query: a}}]") | {".driftgate/tracker.json": None})
    done = cli("init")
    assert "Kept .driftgate.yml." in done.out and "warning: tracker:" in done.err and "search" in done.err
    assert cli("check").code == 0


def test_commands_workflow_is_written_on_request(repo, cli):
    repo.commit(project())
    assert "Wrote .github/workflows/driftgate-commands.yml." in cli("init", "--commands").out
