"""The shell scripts that prepare a server: `setup`, and `before-calls`."""

import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.host import Host
from driftgate.launch.prepare import Launch, prepare
from driftgate.launch.process import Child, Children
from driftgate.text import say

SETUP_SECONDS = 30 * 60

_COMMAND_NOT_FOUND = 127


def run_setups(
    launches: Sequence[Launch], host: Host, children: Children, scratch: Path, pids: list[int]
) -> dict[str, EvolutionError]:
    """Run the shared setup and then each server's own. Returns the servers whose setup failed, and adds to `pids`."""

    def failure_of(script: str, launch: Launch) -> EvolutionError | None:
        host.announce(say("Setting up {}", launch.spec.name))
        try:
            pids.append(run_script("setup", script, launch, host, children).pid)
        except EvolutionError as error:
            return launch.redactor.error(error)
        return None

    if host.setup and launches:
        shared = _shared_launch(launches, host, scratch)
        if failure := failure_of(host.setup, shared):
            return {launch.spec.name: failure for launch in launches}

    failures = {}
    # Servers of one project often have the same setup, which then runs once.
    finished: dict[object, EvolutionError | None] = {}
    for launch in launches:
        script = launch.spec.setup
        if not script:
            continue
        identity = (script, launch.cwd, frozenset(launch.env.items()))
        if identity not in finished:
            finished[identity] = failure_of(script, launch)
        if failure := finished[identity]:
            failures[launch.spec.name] = failure
    return failures


def run_script(key: str, script: str, launch: Launch, host: Host, children: Children) -> Child:
    """`key` is the script's name in the config. What it leaves running, such as a database, stops with the child."""
    child = children.start(_shell_command(script), launch)
    child.close_input()
    subject = say("The setup") if key == "setup" else say("The {} script", key)
    if not child.exited.wait(SETUP_SECONDS):
        message = say(f"{{}} did not finish within {SETUP_SECONDS / 60:g} minutes.", subject)
        advice = say("It should prepare the server and exit. Start the server with {}.", "command")
        raise EvolutionError("SETUP_FAILED", message, suggestion=advice, log=child.final_log())
    if child.status == 0:
        return child

    suggestion: str = say("Correct {}. The end of its output shows what failed.", key)
    if child.status == _COMMAND_NOT_FOUND and host.missing_command_hint:
        suggestion = host.missing_command_hint
    message = say("{} {}.", subject, child.ending())
    raise EvolutionError("SETUP_FAILED", message, suggestion=suggestion, log=child.final_log())


def _shared_launch(launches: Sequence[Launch], host: Host, scratch: Path) -> Launch:
    """The shared setup belongs to no server, so where there are several it gets only what they were all given."""
    if len(launches) == 1:
        return replace(launches[0], cwd=host.root)
    inherits_all = all(launch.spec.inherit_env for launch in launches)
    spec = ServerSpec("the project", command=("setup",), env=host.setup_env, inherit_env=inherits_all)
    return prepare(spec, host, scratch)


def _shell_command(script: str) -> list[str]:
    """The shell of a workflow's `run:` step."""
    if sys.platform == "win32":
        lines = [line for line in script.splitlines() if line.strip()]
        return ["cmd", "/d", "/c", " && ".join(lines)]
    script = script.replace("\r\n", "\n")
    if bash := shutil.which("bash", path="/bin:/usr/bin:/usr/local/bin"):
        return [bash, "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    return ["/bin/sh", "-ec", script]
