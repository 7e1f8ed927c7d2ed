"""The shell script that installs or builds a server."""

import shutil
import subprocess
import sys

from driftgate.capture.launch import Launch
from driftgate.capture.process import Children
from driftgate.capture.spec import Host
from driftgate.errors import EvolutionError
from driftgate.text import say

SETUP_SECONDS = 30 * 60

_COMMAND_NOT_FOUND = 127
_EXIT_ON_FAILURE = 'driftgate_status=$?; [ "$driftgate_status" = 0 ] || exit "$driftgate_status"'


def run_setup(script: str, launch: Launch, host: Host, children: Children) -> None:
    """What the script leaves running, such as a database, lives until the end of the run."""
    child = children.start(_shell_command(script), launch)
    child.close_input()
    if not child.exited.wait(SETUP_SECONDS):
        message = say(f"The setup did not finish within {SETUP_SECONDS / 60:g} minutes.")
        suggestion = say("It should prepare the server and exit. Start the server with {}.", "command")
        raise EvolutionError("SETUP_FAILED", message, suggestion=suggestion, log=child.final_log())
    if child.status != 0:
        hint = host.missing_command_hint if child.status == _COMMAND_NOT_FOUND else None
        raise EvolutionError(
            "SETUP_FAILED",
            say("The setup {}.", child.ending()),
            suggestion=hint or say("Correct {}. The end of its output shows what failed.", "setup"),
            log=child.final_log(),
        )


def _shell_command(script: str) -> list[str]:
    if sys.platform == "win32":
        return ["cmd", "/d", "/c", " && ".join(line for line in script.splitlines() if line.strip())]
    bash = shutil.which("bash", path="/bin:/usr/bin:/usr/local/bin")
    shell = [bash, "--norc", "-o", "pipefail"] if bash else ["/bin/sh"]
    return [*shell, "-ec", _stopping_at_failed_lists(script, shell)]


def _stopping_at_failed_lists(script: str, shell: list[str]) -> str:
    """`set -e` carries on when `install && build` fails at `install`, which would leave a stale build to check."""
    *lines, last = script.rstrip().replace("\r\n", "\n").split("\n")
    guarded: list[str] = []
    has_list = False
    for line in lines:
        guarded.append(line)
        has_list = has_list or "&&" in line
        if has_list and _is_complete("\n".join(guarded), shell):
            guarded.append(_EXIT_ON_FAILURE)
            has_list = False
    return "\n".join([*guarded, last])


def _is_complete(script: str, shell: list[str]) -> bool:
    def parses(text: str) -> bool:
        source = text.encode(errors="replace")
        return subprocess.run([*shell, "-n"], input=source, env={}, capture_output=True).returncode == 0

    # Only an open here-document would swallow the stray bracket.
    return not script.endswith("\\") and parses(script) and not parses(script + "\n)")
