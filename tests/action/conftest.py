import pytest
from action.hub import Hub
from repos import project


@pytest.fixture
def empty_hub(tmp_path):
    hub = Hub(tmp_path)
    yield hub
    hub.api.close()


@pytest.fixture
def hub(empty_hub):
    empty_hub.main(project())
    return empty_hub
