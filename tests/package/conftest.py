import shutil
import sys
from pathlib import Path

import pytest
from package import projects

BASELINE = ".driftgate/notes.json"
# Most tests start from one of two projects, and each of those is recorded once.
BASELINES = {}


@pytest.fixture
def registry(empty_registry):
    """It has the versions that the sources have."""
    empty_registry.publish_wheel("shapes", "1.0", projects.PYTHON_SHAPES)
    empty_registry.publish_module("shapes", "1.0.0", projects.NODE_SHAPES)
    return empty_registry


@pytest.fixture
def tools(monkeypatch, tmp_path):
    """A folder that is all of PATH, so that a test decides which tools there are."""
    folder = tmp_path / "tools"
    folder.mkdir()
    (folder / "uv").symlink_to(Path(sys.executable).with_name("uv"))
    for name in ("git", "sh", "node", "npm"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def on_main(repo, cli, registry, tools):
    """Commits files with their baseline, and opens a branch."""

    def commit(files, remember_as=None):
        repo.switch("main")
        repo.write(files)
        if remember_as in BASELINES:
            repo.write({BASELINE: BASELINES[remember_as]})
        else:
            assert cli("snapshot").code == 0
        if remember_as:
            BASELINES[remember_as] = (repo.path / BASELINE).read_text()
        repo.commit()
        repo.git("switch", "-qC", "change")

    return commit


@pytest.fixture
def python_project(repo, on_main):
    projects.install_in_source(repo, "shapes", "1.0", projects.PYTHON_SHAPES)
    on_main(projects.python_files(), "python")
    return repo


@pytest.fixture
def node_project(repo, on_main):
    on_main(projects.node_files(), "node")
    return repo


@pytest.fixture
def check(repo, cli):
    """Checks a change against main."""

    def run(files=None, *flags):
        repo.write(files or {})
        return cli("check", "--base", "main", "--json", *flags)

    return run
