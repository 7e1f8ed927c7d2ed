import json

import pytest
from generated.projects import SERVER, config
from seal.conftest import collect_ignore_glob, offline

__all__ = ["collect_ignore_glob", "offline"]


@pytest.fixture(autouse=True)
def no_generated_calls():
    """Here they are made."""


@pytest.fixture
def change(repo, cli, offline):
    """Commits a server with these of its tools on main, and leaves their new version in the working tree."""

    def make(*tools, files=None, **settings):
        repo.write({"server.py": SERVER, "tools.json": json.dumps(tools), **config(**settings), **(files or {})})
        assert cli("snapshot").code == 0
        repo.commit()
        repo.switch("change")
        repo.write({"new": ""})

    return make


@pytest.fixture
def check(cli):
    return lambda *flags: cli("check", "--base", "main", "--json", *flags)
