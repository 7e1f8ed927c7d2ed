import pytest
from action.hub import Hub


@pytest.fixture
def check(repo, cli):
    """Commits files on a branch, and checks it as a pull request to main."""

    def run(files=None, *flags):
        repo.commit(files or {"README.md": "A typo less."}, "change")
        return cli("check", "--base", "main", "--json", *flags)

    return run


@pytest.fixture
def recorded(repo, cli):
    """Commits files on main, with a fresh baseline."""

    def commit(files):
        repo.write(files)
        done = cli("snapshot")
        assert done.code == 0, done
        repo.commit()

    return commit


@pytest.fixture
def hub(tmp_path):
    hub = Hub(tmp_path / "hub")
    yield hub
    hub.api.close()
