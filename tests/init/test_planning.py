"""What `init` would try for a project, from its files alone."""

import json
import os

import pytest
from init.projects import node_package, node_workspace

from driftgate.contract.spec import ServerSpec
from driftgate.init.detect import guess_recipes
from driftgate.init.planning import plan, plan_configured
from driftgate.init.project_files import read_project_files
from driftgate.init.python import foreign_module
from driftgate.init.recipe import install_script

PYPROJECT = '[project]\nname = "Tracker"\n[project.scripts]\nlint = "a:b"\ntracker-mcp = "a:c"\n'
PYTHON = {"pyproject.toml": PYPROJECT}
UV_WORKSPACE = {
    "pyproject.toml": '[tool.uv.workspace]\nmembers = ["servers/*"]',
    "uv.lock": "",
    "servers/a/pyproject.toml": PYPROJECT,
    "servers/a/a.py": "import mcp",
}
NODE = node_package(dependencies={"a": "1"})
GO_BUILD = "go build -o .driftgate/bin/it .\necho '*' > .driftgate/bin/.gitignore"
BUN = "npx --yes --allow-scripts=bun bun@1"
PNPM, FORCED, YARN = "npx --yes pnpm@8", "npx --yes --force pnpm@10", "npx --yes corepack yarn"


@pytest.fixture(autouse=True)
def machine_with_uv(tmp_path, monkeypatch):
    for name in ("uv", "uvx", "poetry", "python"):
        (tmp_path / name).touch(mode=0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")


def client(command, *arguments, **more):
    return {".mcp.json": json.dumps({"mcpServers": {"it": {"command": command, "args": arguments, **more}}})}


def guesses(root):
    return [recipe for recipes in guess_recipes(read_project_files(root)).values() for recipe in recipes]


def lines(recipe, root):
    return [install_script([recipe], root), recipe.spec.setup, recipe.spec.command]


LAYOUTS = {
    "pip": (PYTHON, ["pip install -e .", None, "tracker-mcp"]),
    "UTF-16": ({"pyproject.toml": PYPROJECT.encode("utf-16")}, ["pip install -e .", None, "tracker-mcp"]),
    "requirements": (
        {"requirements.txt": "mcp", "server.py": "import mcp"},
        ["pip install -r requirements.txt", None, "python server.py"],
    ),
    "extra": (
        {"pyproject.toml": PYPROJECT + '[project.optional-dependencies]\ndev = ["mcp"]\nserver = ["mcp>=1"]'},
        ["pip install -e '.[server]'", None, "tracker-mcp"],
    ),
    "uv": (PYTHON | {"uv.lock": ""}, ["uv sync --locked --inexact", None, "uv run --locked tracker-mcp"]),
    "uv workspace": (
        UV_WORKSPACE,
        ["(cd servers/a && uv sync --locked --inexact)", None, "uv run --locked tracker-mcp"],
    ),
    "poetry": (
        {"pyproject.toml": '[tool.poetry.scripts]\ntracker = "a:b"', "poetry.lock": ""},
        ["command -v poetry || uv tool install poetry\npoetry install", None, "tracker"],
    ),
    "npm": (NODE | {"package-lock.json": ""}, ["npm ci", "npm run build", "node dist/index.js"]),
    "pnpm": (
        NODE | {"pnpm-lock.yaml": "lockfileVersion: '6.0'"},
        [f"{PNPM} install --frozen-lockfile", f"{PNPM} run build", "node dist/index.js"],
    ),
    "pnpm, enforced": (
        node_package(dependencies={"a": "1"}, devEngines={"packageManager": {"name": "pnpm"}}) | {"pnpm-lock.yaml": ""},
        [f"{FORCED} install --frozen-lockfile", f"{FORCED} run build", "node dist/index.js"],
    ),
    "yarn 1": (
        NODE | {"yarn.lock": "# yarn lockfile v1"},
        ["npx --yes yarn@1 install --frozen-lockfile", "npx --yes yarn@1 run build", "node dist/index.js"],
    ),
    "yarn 4": (
        NODE | {"yarn.lock": "#\n__metadata:"},
        [f"{YARN} install --immutable", f"{YARN} run build", f"{YARN} node dist/index.js"],
    ),
    "bun": (
        node_package(bin="src/index.ts", dependencies={"a": "1"}) | {"bun.lock": ""},
        [f"{BUN} install --frozen-lockfile", None, f"{BUN} src/index.ts"],
    ),
    "go": (client("go", "run", ".", "-v"), [None, GO_BUILD, ".driftgate/bin/it -v"]),
    "cargo workspace": (
        {"Cargo.toml": "", "Cargo.lock": "", "a/Cargo.toml": 'package.name = "a"', "a/src/main.rs": "use rmcp;"},
        [None, "cargo build --locked --bin a --target-dir ../target", "../target/debug/a"],
    ),
    "arguments of the published copy": (
        NODE | client("npx", "-y", "@acme/tracker@latest", "--stdio"),
        ["npm install --no-package-lock", "npm run build", "node dist/index.js --stdio"],
    ),
    "the user's own environment": (
        {"server.py": ""} | client("${workspaceFolder}/.venv/bin/python", "server.py"),
        [None, None, "python server.py"],
    ),
}


@pytest.mark.parametrize(("files", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_likeliest_guess(repo, files, expected):
    repo.write(files)
    assert lines(guesses(repo.path)[0], repo.path) == expected


@pytest.mark.parametrize(
    "files",
    [
        client("uvx", "tracker"),
        client("docker", "run", "-i", "acme/tracker"),
        client("their-server", "settings.json") | {"settings.json": ""},
        client("node", "node_modules/tracker/index.js"),
        client("node", "/elsewhere/index.js"),
        {"package.json": '{"scripts": {"start": "npx -y tracker"}}'},
    ],
)
def test_what_is_not_the_source_is_never_guessed(repo, files):
    repo.write(files)
    assert guesses(repo.path) == []


def test_proposed_package_gets_the_servers_arguments(repo):
    repo.write(PYTHON)
    recipe = plan(read_project_files(repo.path), ServerSpec("a", "python -m tracker --http --port 8000"))
    assert recipe.package == "tracker-mcp --http --port 8000"


def test_script_that_is_not_named_like_a_server_is_not_run(repo):
    repo.write(PYTHON)
    assert [(guess.spec.name, guess.package) for guess in guesses(repo.path)] == [("Tracker", "tracker-mcp")]


@pytest.mark.parametrize(
    ("command", "module"),
    [("python -m theirs", "theirs"), ("uv run python -m ours.cli", None), ("python -m hypercorn ours:app", None)],
)
def test_module_that_the_project_does_not_hold_is_a_published_copy(repo, command, module):
    repo.write({"lib/ours/cli.py": ""})
    assert foreign_module(read_project_files(repo.path), ServerSpec("a", command)) == module


def test_member_of_a_workspace_uses_the_lock_file_at_its_root(repo):
    repo.write(node_workspace() | {"package-lock.json": ""})
    root = repo.path / "packages/a-server"
    build = "(cd ../limits && npm run build)\nnpm run build"
    assert lines(guesses(root)[0], root) == ["(cd ../.. && npm ci)", build, "node dist/index.js"]


@pytest.mark.parametrize("command", ["node packages/a-server/dist/index.js", "npm start -w @acme/tracker"])
def test_given_command_gets_the_build_of_the_project_that_it_names(repo, command):
    repo.write(node_workspace() | {"package-lock.json": ""})
    build = "(cd packages/limits && npm run build)\n(cd packages/a-server && npm run build)"
    recipe = plan(read_project_files(repo.path), ServerSpec("a", command))
    assert lines(recipe, repo.path) == ["npm ci", build, command]


@pytest.mark.parametrize(("setup", "install"), [("npm run build", "npm ci"), ("npm ci && npm run build", None)])
def test_workflow_installs_what_an_existing_config_does_not(repo, setup, install):
    repo.write(NODE | {"package-lock.json": ""})
    recipe = plan_configured(read_project_files(repo.path), ServerSpec("a", "node dist/index.js", setup=setup))
    assert lines(recipe, repo.path) == [install, setup, "node dist/index.js"]
