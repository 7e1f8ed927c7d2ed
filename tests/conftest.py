import json
from typing import NamedTuple

import pytest
from repos import Repo

from driftgate.cli import main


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
