import os

import pytest
from package.registry import Registry, settings
from repos import Done, Repo

from driftgate.cli import main
from driftgate.observe import all as observe
from driftgate.observe.package.generated import GeneratedCheck


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Built bases stay out of the developer's cache."""
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")


@pytest.fixture(autouse=True)
def no_generated_calls(monkeypatch):
    """Sealed starts would double the time of tests about other things. A folder that wants them overrides this."""
    others = tuple(observer for observer in observe.OBSERVERS if observer.name != "generated")
    monkeypatch.setattr(observe, "OBSERVERS", others)
    monkeypatch.setattr(GeneratedCheck, "fault_of", lambda *_: None)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def cli(repo, capfd, monkeypatch):
    """Runs a command in the repository. It shares this process, which imports the MCP SDK only once."""
    monkeypatch.chdir(repo.path)

    def run(*arguments):
        capfd.readouterr()
        code = main([str(argument) for argument in arguments])
        done = Done(code, *capfd.readouterr())
        assert "unexpectedly" not in done.out + done.err
        return done

    return run


@pytest.fixture
def empty_registry(monkeypatch, tmp_path):
    """The only registry that any installer knows."""
    registry = Registry()
    for name in list(os.environ):
        if name.upper().startswith(("PIP_", "UV_", "NPM_CONFIG_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    private = {"UV_CACHE_DIR": tmp_path / "uv", "NPM_CONFIG_CACHE": tmp_path / "npm", "PIP_CACHE_DIR": tmp_path / "pip"}
    for name, value in {**settings(registry.url), **private, "PIP_CONFIG_FILE": os.devnull}.items():
        monkeypatch.setenv(name, str(value))
    yield registry
    registry.close()
