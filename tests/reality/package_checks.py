"""The package check on published servers, with real build backends, pnpm and Yarn, and on the quirks of npm."""

import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from package import projects
from package.projects import config, contents, under
from reality.installs import HOMES, UV, node_home, offline, python_home
from repos import Done

TIME_SERVER = "mcp-server-time==2026.7.10"
SCHEMA_INLINE = "SCHEMA = {'type': 'object'}"
PYTHON_SERVER = projects.PYTHON_SERVER.replace("import shapes", "from notes import shapes")


@pytest.fixture(autouse=True)
def with_uv(monkeypatch, tmp_path):
    use_tool(monkeypatch, tmp_path, "uv", UV)


def use_tool(monkeypatch, tmp_path, name, program):
    folder = tmp_path / f"bin-{name}"
    folder.mkdir()
    (folder / name).symlink_to(program)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def unpack(archive, repo):
    with tarfile.open(archive) as tar:
        files = [entry for entry in tar if entry.isfile()]
        repo.write({entry.name.partition("/")[2]: tar.extractfile(entry).read() for entry in files})


def drift(cli):
    snapshot = cli("snapshot")
    assert snapshot.code == 0, snapshot.out + snapshot.err
    done = cli("check", "--no-base", "--no-setup", "--json")
    print(*(change["description"] for change in done.changes), *done.json["results"][0]["notes"], sep="\n")
    return done


def drift_offline(repo):
    """For a published server, which gets no network. All that it installs must be on disk already."""

    def run(*arguments):
        command = offline(sys.executable, "-m", "driftgate", *arguments)
        done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
        return Done(done.returncode, done.stdout, done.stderr)

    return drift(run)


def download_wheels(folder, *requirement_sets):
    for requirements in requirement_sets:
        subprocess.run([sys.executable, "-m", "pip", "download", "-q", "--dest", folder, *requirements], check=True)


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_time_server_on_mcp_2_is_put_down_to_that_dependency(repo, tmp_path, monkeypatch, installer):
    download = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*download, "--no-binary", ":all:", "--dest", tmp_path, TIME_SERVER], check=True)
    unpack(next(tmp_path.glob("*.tar.gz")), repo)
    home = python_home("time-dependencies", "mcp==1.29.0", "tzdata", "tzlocal")
    wheels = HOMES / "time-wheels"
    download_wheels(wheels, ["mcp==1.29.0", "tzdata", "tzlocal", "hatchling"], ["mcp==2.4.1"])
    index = {"UV_NO_INDEX": "1", "UV_OFFLINE": "1", "UV_FIND_LINKS": str(wheels)}
    if installer == "pip":
        index = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels)}
        folders = os.environ["PATH"].split(os.pathsep)
        monkeypatch.setenv("PATH", os.pathsep.join(folder for folder in folders if not Path(folder, "uv").exists()))
    calls = [{"tool": "get_current_time", "arguments": {"timezone": "UTC"}}]
    command = f"{home}/bin/python -m mcp_server_time"
    repo.write(config(command, package="mcp-server-time", env={"PYTHONPATH": "src", **index}, calls=calls))

    done = drift_offline(repo)
    (change,) = done.changes
    assert (done.code, change["rule"], change["path"]) == (1, "dependency-broke-package", "package.mcp")
    assert "works with mcp 1.29.0. Users now get mcp 2." in change["description"]
    assert "McpError" in change["description"]


def test_memory_server_works_under_npm_with_an_import_that_it_does_not_declare(repo, tmp_path):
    subprocess.run(["npm", "pack", "-s", "@modelcontextprotocol/server-memory@2026.1.26"], cwd=tmp_path, check=True)
    unpack(next(tmp_path.glob("*.tgz")), repo)
    # The tarball is already built, and lacks the sources that its scripts would build from.
    manifest = json.loads((repo.path / "package.json").read_text()) | {"scripts": {}, "devDependencies": {}}
    settings = {
        "package": "npx -y @modelcontextprotocol/server-memory",
        "env": {"MEMORY_FILE_PATH": "${DRIFTGATE_SCRATCH}/memory.jsonl", "NPM_CONFIG_OFFLINE": "true"},
        "calls": [{"tool": "read_graph"}],
    }
    repo.write({"package.json": json.dumps(manifest)} | config("node dist/index.js", **settings))
    # This also fills npm's cache, from which the package is installed.
    subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--ignore-scripts"], cwd=repo.path, check=True)
    done = drift_offline(repo)
    assert (done.code, done.rules) == (0, [])
    assert "imports zod, which it does not declare" in done.out


def python_project(backend, requires, more="", version='version = "1.0"'):
    pyproject = f"""
[build-system]
requires = {json.dumps(requires)}
build-backend = "{backend}"
[project]
name = "notes"
{version}
scripts = {{notes = "notes.server:main"}}
{more}
"""
    code = {"__init__.py": "", "server.py": PYTHON_SERVER, "shapes.py": SCHEMA_INLINE, "notes.txt": "milk"}
    server = config(f"{sys.executable} -m notes.server", package="notes", calls=[{"tool": "read"}])
    return {"pyproject.toml": pyproject, **under("notes", code), **server}


def test_leftovers_of_setuptools_do_not_hide_a_dropped_file(repo, cli, tmp_path):
    repo.write(python_project("setuptools.build_meta", ["setuptools"]) | {"MANIFEST.in": "include notes/notes.txt"})
    assert drift(cli).code == 0
    subprocess.run([UV, "build", "-q", "--sdist", "--out-dir", tmp_path], cwd=repo.path, check=True)
    repo.write({"MANIFEST.in": None})
    assert drift(cli).rules == ["package-broken"]


def test_hatchling_drops_what_git_ignores(repo, cli):
    repo.write(python_project("hatchling.build", ["hatchling"]) | {".gitignore": "*.txt"})
    assert drift(cli).rules == ["package-broken"]


@pytest.mark.parametrize("has_git", [True, False])
def test_version_from_git(repo, cli, has_git):
    settings = '[tool.hatch.version]\nsource = "vcs"'
    repo.commit(python_project("hatchling.build", ["hatchling", "hatch-vcs"], settings, 'dynamic = ["version"]'))
    if not has_git:
        (repo.path / ".git").rename(repo.path.parent / "history")
    assert drift(cli).code == 0


def test_async_entry_point(repo, cli):
    files = python_project("hatchling.build", ["hatchling"])
    files["pyproject.toml"] = files["pyproject.toml"].replace("notes.server:main", "notes:main")
    repo.write(files | {"notes/__init__.py": "async def main(): ..."})
    assert drift(cli).rules == ["package-broken"]


def test_member_of_a_uv_workspace(repo, cli):
    needs = 'dependencies = ["notes-core"]\n[tool.uv.sources]\nnotes-core = {workspace = true}'
    member = python_project("hatchling.build", ["hatchling"], needs) | {"notes/shapes.py": "from notes_core import *"}
    core = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
    core += '[project]\nname = "notes-core"\nversion = "1"'
    repo.write(under("packages/notes", member) | {"packages/notes/.driftgate.yml": None})
    repo.write(under("packages/core", {"pyproject.toml": core, "notes_core/__init__.py": SCHEMA_INLINE}))
    repo.write({"pyproject.toml": '[tool.uv.workspace]\nmembers = ["packages/*"]'})
    repo.write(config("uv run notes", cwd="packages/notes", package="notes"))
    assert drift(cli).code == 0


@pytest.mark.parametrize(
    "name, release, sibling, run",
    [
        ("pnpm", "pnpm@10", "workspace:*", "node"),
        ("yarn", "yarn@1", "1.0.0", "node"),
        ("yarn", "@yarnpkg/cli-dist@4", "workspace:^", "yarn node"),
    ],
    ids=["pnpm", "yarn-1", "yarn-4"],
)
def test_member_of_a_node_workspace(repo, cli, monkeypatch, tmp_path, request, name, release, sibling, run):
    home = node_home(request.node.callspec.id, release)
    use_tool(monkeypatch, tmp_path, name, home / "node_modules/.bin" / name)
    registry = subprocess.run(["npm", "config", "get", "registry"], capture_output=True, text=True).stdout.strip()
    env = {"YARN_NPM_REGISTRY_SERVER": registry, "YARN_ENABLE_IMMUTABLE_INSTALLS": "false"}
    if release == "yarn@1":
        env = {"YARN_REGISTRY": registry}

    manifest = {"dependencies": {"shapes": sibling, "is-number": "6.0.0"}, "scripts": {"prepack": f"{run} build.js"}}
    member = {
        "package.json": projects.package_json(**manifest),
        "server.js": projects.NODE_SERVER,
        "tool.js": "exports.name = require('is-number/package.json').version < '7' ? 'read' : 'other'",
        "build.js": "require('is-number'); require('fs').writeFileSync('built', '')",
    }
    shapes = projects.module_files("shapes", "1.0.0", projects.NODE_SHAPES)
    root = {"package.json": '{"name": "root", "private": true, "workspaces": ["packages/*"]}'}
    if name == "pnpm":
        root["pnpm-workspace.yaml"] = "packages: ['packages/*']"
    settings = {"cwd": "packages/notes", "setup": f"{name} install", "package": "notes", "env": env}
    repo.write(root | under("packages/notes", member) | under("packages/shapes", shapes))
    repo.write(config(f"{run} server.js", **settings))
    assert cli("snapshot").code == 0
    before = contents(repo.path / "packages")
    done = cli("check", "--no-base", "--no-setup")
    assert done.code == 0, done.out + done.err
    assert contents(repo.path / "packages") == before

    # The source keeps is-number 6, which the wider range lets users replace with 7.
    repo.write({"packages/notes/package.json": member["package.json"].replace('"6.0.0"', '">=6"')})
    if release.startswith("@yarnpkg"):
        lock = (repo.path / "yarn.lock").read_text().replace('"is-number@npm:6.0.0":', '"is-number@npm:>=6":')
        repo.write({"yarn.lock": lock.replace('is-number: "npm:6.0.0"', 'is-number: "npm:>=6"')})
    done = cli("check", "--no-base", "--no-setup", "--json")
    assert [change["path"] for change in done.changes] == ["package.is-number"], done.out


def node_project(files=None, **manifest):
    alone = {"shapes.js": projects.NODE_SHAPES, "server.js": projects.NODE_SERVER.replace('"shapes"', '"./shapes.js"')}
    manifest = {"package.json": projects.package_json(dependencies={}, **manifest)}
    return projects.node_files() | alone | manifest | (files or {})


@pytest.mark.parametrize(
    "script, detail",
    [
        (None, "installs no such command"),
        ("require('./server.js')", "Exec format error"),
        ("#!/usr/bin/env node\nif (process.argv[1] === __filename) require('./server.js')", "exited with status 0"),
    ],
    ids=["missing", "no shebang", "main-module test"],
)
def test_commands_that_install_and_do_not_start(repo, cli, script, detail):
    repo.write(node_project({"cli.js": script}, bin="cli.js"))
    (change,) = drift(cli).changes
    assert change["rule"] == "package-broken" and detail in change["description"]


def test_package_that_needs_its_install_script(repo, cli):
    files = {"tool.js": "require('./made.js'); exports.name = 'read'", "made.js": "", ".npmignore": "made.js"}
    repo.write(node_project(files, scripts={"postinstall": "touch made.js"}))
    done = drift(cli)
    assert done.code == 0 and "only where install scripts are run" in done.out


def test_workspace_protocol_does_not_survive_npm_pack(repo, cli):
    repo.write(node_project({"package.json": projects.package_json(dependencies={"shapes": "workspace:*"})}))
    (change,) = drift(cli).changes
    assert "cannot be installed" in change["description"] and "workspace:" in change["description"]


def test_build_that_only_publishing_runs(repo, cli):
    repo.write(node_project(bin={"notes": "built.js"}, scripts={"prepublishOnly": "cp server.js built.js"}))
    assert drift(cli).code == 0


def test_shrinkwrap_is_named_beside_the_release_that_it_keeps_from_some_users(repo, cli):
    files = {
        "package.json": projects.package_json(dependencies={"is-number": ">=6"}),
        "tool.js": "exports.name = require('is-number/package.json').version < '7' ? 'read' : 'other'",
        "npm-shrinkwrap.json": "{}",
    }
    repo.write(node_project(files | projects.node_module("is-number", "6.0.0", "")))
    done = drift(cli)
    assert done.rules == ["dependency-broke-package"]
    npm = subprocess.run(["npm", "--version"], capture_output=True, text=True).stdout
    assert ("protects only the users of npm 11" in done.out) is (int(npm.partition(".")[0]) <= 11)
