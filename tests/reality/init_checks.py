"""`init`, a commit and the Action, with real package managers: green, then red after a break, with no edit by hand."""

import os
import subprocess
import sys

import pytest
from action.hub import Hub
from init.projects import assert_green_then_red, node_package, node_workspace, python_server
from reality.installs import UV, python_home

# Each server imports a real dependency, so that an install which does nothing fails.
PYTHON_SOURCE = python_server(before="import iniconfig")
MS = {"ms": "2.1.3"}
HATCH = 'build-system = {requires = ["hatchling", "hatch-vcs"], build-backend = "hatchling.build"}\n'
PROJECT = """
[project]
name = "tracker"
version = "1"
requires-python = ">=3.11"
dependencies = ["iniconfig"]
scripts = {tracker-mcp = "tracker:main"}
"""
SOURCE = "src/tracker/__init__.py"
PACKAGE = {"pyproject.toml": HATCH + PROJECT, SOURCE: PYTHON_SOURCE}
VERSION_FROM_GIT = (
    HATCH + PROJECT.replace('version = "1"', 'dynamic = ["version"]') + '[tool.hatch.version]\nsource = "vcs"'
)
UV_WORKSPACE = {
    "pyproject.toml": '[tool.uv.workspace]\nmembers = ["packages/*"]',
    "packages/server/pyproject.toml": HATCH
    + PROJECT.replace('"iniconfig"', '"limits-of-acme"')
    + "[tool.uv.sources]\nlimits-of-acme = {workspace = true}",
    f"packages/server/{SOURCE}": python_server(before="from limits_of_acme import MOST").replace(": 100", ": MOST"),
    "packages/limits/pyproject.toml": HATCH + '[project]\nname = "limits-of-acme"\nversion = "1"',
    "packages/limits/src/limits_of_acme/__init__.py": "MOST = 100",
}
SIBLING = "packages/limits/src/limits.js"
ONLY_PNPM = {"packageManager": {"name": "pnpm"}}
PNPM_WORKSPACE = node_workspace("workspace:*", MS, workspaces=[], devEngines=ONLY_PNPM)
PNPM_WORKSPACE["pnpm-workspace.yaml"] = "packages: [packages/*]"
YARN_4 = node_workspace("workspace:*", MS, packageManager="yarn@4.9.2")
COREPACK_YARN = "npx --yes corepack yarn install --no-immutable"

# The files, the command that writes the lock file, the file to break, and `init`'s arguments.
PYTHON_LAYOUTS = {
    "requirements": ({"server.py": PYTHON_SOURCE, "requirements.txt": "iniconfig"}, "", "server.py", []),
    "pip, version from git": (PACKAGE | {"pyproject.toml": VERSION_FROM_GIT}, "", SOURCE, []),
    "uv": (PACKAGE, "uv lock", SOURCE, []),
    "uv, stale lock": (PACKAGE, """uv lock && sed -i 's/^version = "1"/version = "2"/' pyproject.toml""", SOURCE, []),
    "uv workspace": (UV_WORKSPACE, "uv lock", "packages/limits/src/limits_of_acme/__init__.py", []),
    "poetry": (PACKAGE | {"pyproject.toml": PROJECT}, "uvx poetry lock", SOURCE, []),
}
NODE_LAYOUTS = {
    "npm, --command": (
        node_package(dependencies=MS),
        "npm install",
        "src/limits.js",
        ["--command", "node dist/index.js"],
    ),
    "npm, member": (node_workspace("*", MS), "npm install", SIBLING, ["--root", "packages/a-server"]),
    "pnpm": (PNPM_WORKSPACE, "npx --yes --force pnpm@10 install", SIBLING, []),
    "yarn 1": (node_workspace("*", MS), "npx --yes yarn@1 install", SIBLING, []),
    "yarn 4": (YARN_4, COREPACK_YARN, SIBLING, []),
    "bun": (node_workspace("workspace:*", MS), "npx --yes bun@1 install", SIBLING, []),
}


@pytest.fixture
def hub(tmp_path):
    hub = Hub(tmp_path)
    yield hub
    hub.api.close()


@pytest.fixture(autouse=True)
def users_environment(tmp_path, monkeypatch):
    """A laptop with uv, and an empty Python environment that must stay so."""
    home = tmp_path / "users-environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    for name in ("uv", "uvx"):
        (home / "bin" / name).symlink_to(UV.with_name(name))
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("VIRTUAL_ENV", str(home))
    # The Action gets a home of its own, so a lock file must not depend on this one's settings.
    monkeypatch.setenv("UV_CONFIG_FILE", os.devnull)
    yield
    assert list(home.glob("lib/*/site-packages/*")) == []


def driftgate(hub, *arguments):
    done = subprocess.run([sys.executable, "-m", "driftgate", *arguments], cwd=hub.repo.path, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def set_up(hub, files, lock, arguments):
    hub.main(files)
    subprocess.run(lock, shell=True, cwd=hub.repo.path, check=True)
    hub.repo.commit()
    hub.repo.git("clean", "-qfdx")

    driftgate(hub, "init", *arguments)
    hub.repo.commit()
    driftgate(hub, "check", *(arguments if "--root" in arguments else []))
    assert hub.repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("files", "lock", "file", "arguments"), PYTHON_LAYOUTS.values(), ids=PYTHON_LAYOUTS)
def test_python_layout(hub, files, lock, file, arguments):
    set_up(hub, files | {".gitignore": "__pycache__\n*.egg-info"}, lock, arguments)
    assert_green_then_red(hub, file, image_has_python=True)


def test_poetry_that_the_laptop_has_and_ci_lacks(hub, tmp_path):
    poetry = tmp_path / "users-environment/bin/poetry"
    poetry.symlink_to(python_home("poetry", "poetry>=2,<3") / "bin/poetry")
    files = PACKAGE | {"pyproject.toml": PROJECT, ".gitignore": "__pycache__"}
    set_up(hub, files, "poetry lock", ["--command", "poetry run tracker-mcp"])
    poetry.unlink()
    assert_green_then_red(hub, SOURCE, image_has_python=True)


@pytest.mark.parametrize(("files", "lock", "file", "arguments"), NODE_LAYOUTS.values(), ids=NODE_LAYOUTS)
def test_node_layout(hub, files, lock, file, arguments):
    files = {name: text.replace("const limit =", 'require("ms");\nconst limit =') for name, text in files.items()}
    set_up(hub, files, lock, arguments)
    assert_green_then_red(hub, file)
