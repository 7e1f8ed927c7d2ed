"""Making `${{ github.workspace }}` in an input name the folder where the server really runs.

That expression gives the workspace's path on the runner, which the container lacks. The runner corrects it only at the
start of an input, and then to the original workspace, which lacks what `setup` builds in the sandbox's copy.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from driftgate.action.settings import CONTAINER_WORKSPACE, Settings
from driftgate.contract.spec import ServerSpec
from driftgate.launch.host import Host

_END_OF_FOLDER = r"(?![\w.-])"


def relocated_spec(spec: ServerSpec, settings: Settings, host: Host) -> ServerSpec:
    command = spec.command
    if isinstance(command, str):
        command = _relocated(command, settings, host)
    return replace(spec, command=command, env=_relocated_values(spec.env, settings, host))


def relocated_host(host: Host, settings: Settings) -> Host:
    if host.setup is None:
        return host
    setup = _relocated(host.setup, settings, host)
    return replace(host, setup=setup, setup_env=_relocated_values(host.setup_env, settings, host))


def _relocated_values(variables: Mapping[str, str], settings: Settings, host: Host) -> dict[str, str]:
    return {name: _relocated(value, settings, host) for name, value in variables.items()}


def _relocated(text: str, settings: Settings, host: Host) -> str:
    on_runner = _workspace_on_runner(settings)
    spellings = []
    if on_runner != settings.workspace.as_posix() and (settings.is_in_container or not Path(on_runner).exists()):
        spellings.append(re.escape(on_runner))
    if settings.is_in_container:
        spellings.append(f"^{CONTAINER_WORKSPACE}")
    if not spellings:
        return text
    workspace = host.root
    for _ in PurePosixPath(settings.prefix).parts:
        workspace = workspace.parent
    return re.sub(f"(?:{'|'.join(spellings)}){_END_OF_FOLDER}", lambda _: str(workspace), text)


def _workspace_on_runner(settings: Settings) -> str:
    """The runner passes the folder above the workspace on unchanged. The fallback is a hosted runner's."""
    name = settings.variable("GITHUB_REPOSITORY").rpartition("/")[2]
    above = settings.environ.get("RUNNER_WORKSPACE") or f"/home/runner/work/{name}"
    return f"{above}/{name}"
