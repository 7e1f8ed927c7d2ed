import pytest
from action.hub import Hub


@pytest.fixture
def hub(tmp_path):
    """A repository on GitHub with no commit yet."""
    hub = Hub(tmp_path / "hub")
    yield hub
    hub.api.close()
