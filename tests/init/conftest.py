import pytest
from action.hub import Hub


@pytest.fixture
def hub(tmp_path):
    """Its repository is the one that `repo` and `cli` use."""
    hub = Hub(tmp_path)
    yield hub
    hub.api.close()
