"""The workflows name the repository that driftgate was installed from."""

import json

import pytest
from repos import Repo, project

from driftgate.init.action_source import UNKNOWN, ActionSource, installed_from

COMMIT = "a" * 40


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Leaves the record that an installer would, ahead of this environment's own."""

    def record(url, **details):
        about = tmp_path / "site/driftgate-1.dist-info"
        about.mkdir(parents=True)
        (about / "METADATA").write_text("Name: driftgate")
        (about / "direct_url.json").write_text(json.dumps({"url": url, **details}))
        monkeypatch.syspath_prepend(about.parent)
        monkeypatch.setenv("PYTHONPATH", str(about.parent))

    return record


@pytest.mark.parametrize(
    ("url", "origin"),
    [
        ("https://me:secret@github.com/acme/gate.git", ActionSource("acme/gate", COMMIT)),
        ("ssh://git@git.example.com:22/acme/gate", ActionSource("acme/gate", COMMIT)),
        ("https://elsewhere.example.com/acme/gate", UNKNOWN),
        ("https://github.com/acme/gate/releases/download/v1/driftgate.whl", UNKNOWN),
    ],
)
def test_git_url(repo, installed, url, origin):
    repo.git("remote", "add", "origin", "git@git.example.com:acme/notes.git")
    installed(url, vcs_info={"commit_id": COMMIT})
    assert installed_from(repo.path) == origin


def test_clone_gives_its_last_pushed_commit_to_the_workflow(repo, cli, installed, tmp_path):
    clone = Repo(tmp_path / "clone")
    clone.commit({"a": "pushed"})
    pushed = clone.git("rev-parse", "HEAD")
    clone.git("remote", "add", "origin", "git@github.com:acme/gate.git")
    clone.git("update-ref", "refs/remotes/origin/HEAD", pushed)
    clone.commit({"a": "not pushed"})
    installed(clone.path.as_uri())

    repo.commit(project())
    assert "YOUR-ORG" not in cli("init").out
    assert f"uses: acme/gate@{pushed} " in (repo.path / ".github/workflows/driftgate.yml").read_text()
