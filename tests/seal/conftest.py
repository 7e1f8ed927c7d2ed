import os
import sys
from contextlib import ExitStack

import psutil
import pytest
from platforms.network import loopback_only

from driftgate.launch.folders import Folders
from driftgate.launch.host import Host

if sys.platform == "linux":
    from seal.sealed import can_unshare

    from driftgate.action.sandbox.interpreter import reachable_interpreter
    from driftgate.action.sandbox.workspace import USER
    from driftgate.launch.seal.sealing import Seal
    from driftgate.launch.seal.supervisor import kernel

    has_landlock = kernel.landlock_version() >= kernel.LEAST_LANDLOCK

collect_ignore_glob = [] if sys.platform == "linux" and has_landlock else ["test_*"]


@pytest.fixture
def offline():
    """A test that names any address but loopback runs where there is no other."""
    if [name for name, interface in psutil.net_if_stats().items() if interface.isup] == ["lo"]:
        yield
    elif can_unshare():
        with loopback_only():
            yield
    else:
        pytest.skip("needs a network namespace of its own")


@pytest.fixture
def host(request):
    """Parametrise it with "another user" for the way in which the container runs a server."""
    with ExitStack() as stack:
        user = None
        if getattr(request, "param", None) == "another user":
            if os.geteuid() != 0:
                pytest.skip("only root can start a server as another user")
            stack.enter_context(reachable_interpreter())
            user = USER
        folders = Folders(Host(None, {}, user=user))
        stack.callback(folders.close)
        yield Host(folders.new(), {"PATH": os.environ["PATH"]}, user=user)


@pytest.fixture
def seal(host):
    with Seal(host) as seal:
        yield seal
