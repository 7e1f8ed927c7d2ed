"""Shorthands for running a program under the seal."""

import json
import os
import sys
import textwrap
from contextlib import contextmanager
from dataclasses import replace

from driftgate.contract.spec import ServerSpec
from driftgate.launch.folders import Folders
from driftgate.launch.prepare import prepare
from driftgate.launch.process import Children
from driftgate.launch.seal.supervisor.orders import Orders


def python(code, *arguments):
    # `$${` is how a config writes `${`.
    return (sys.executable, "-I", "-c", textwrap.dedent(code).replace("${", "$${"), *map(str, arguments))


@contextmanager
def started(host, command, seal=None, landlock=None, **settings):
    """Starts the command, sealed if there is a seal. `landlock` makes the seal act as on an older kernel."""
    folders, children = Folders(host), Children(host)
    try:
        launch = prepare(ServerSpec("s", command, **settings), host, folders.new())
        if seal is not None:
            launch = seal.apply(launch)
        if landlock is not None:
            at = len(Orders([], 0, "", "").command()) - 1
            orders = Orders(*json.loads(launch.argv[at]))._replace(newest_landlock=landlock)
            launch = replace(launch, argv=(*orders.command(), *launch.argv[at + 1 :]))
        yield children.start(launch.argv, launch)
    finally:
        children.stop_all()
        folders.close()


def output(host, command, seal=None, **settings):
    """What the command prints. It must succeed."""
    with started(host, command, seal, **settings) as child:
        assert child.exited.wait(120)
        assert child.status == 0, child.final_log()
        return child.final_log().strip()


def can_unshare():
    """Whether we hold CAP_SYS_ADMIN, which root in a container does not."""
    with open("/proc/self/status") as status:
        effective = next(line for line in status if line.startswith("CapEff"))
    return os.geteuid() == 0 and bool(int(effective.split()[1], 16) >> 21 & 1)
