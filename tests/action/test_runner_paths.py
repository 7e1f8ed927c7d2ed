"""The paths that only a real container has."""

from pathlib import Path

import pytest

from driftgate.action.sandbox.runner_paths import relocated_spec
from driftgate.action.settings import Settings
from driftgate.contract.spec import ServerSpec
from driftgate.launch.host import Host

IN_CONTAINER = {
    "GITHUB_WORKSPACE": "/github/workspace",
    "GITHUB_REPOSITORY": "acme/tracker",
    "RUNNER_WORKSPACE": "/work/tracker",
    "INPUT_WORKING-DIRECTORY": "apps/mcp",
}


@pytest.mark.parametrize(
    ("written", "run"),
    [
        ("node /work/tracker/tracker/x --root=/work/tracker/tracker", "node /copy/x --root=/copy"),
        ("/github/workspace/server /work/tracker/tracker/x", "/copy/server /copy/x"),
        ("node /work/tracker/tracker-data/x", "node /work/tracker/tracker-data/x"),
    ],
    ids=["within an input", "at its start, where the runner has rewritten it", "a neighbour"],
)
def test_workspace_becomes_the_sandboxs_copy(written, run):
    spec = relocated_spec(ServerSpec("tracker", written), Settings(IN_CONTAINER), Host(Path("/copy/apps/mcp"), {}))
    assert spec.command == run
