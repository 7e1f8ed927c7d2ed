"""Where the action gets live contracts: by starting the servers, or from a snapshot that another step made."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from driftgate.action.events import Target
from driftgate.action.runner import Runner
from driftgate.action.settings import Settings
from driftgate.capture.spec import Host, Plan, ServerSpec
from driftgate.check.request import Obtain, Outcome
from driftgate.contract.model import Contract
from driftgate.contract.surfaces import SURFACES
from driftgate.errors import EvolutionError
from driftgate.package.observe import observe_all
from driftgate.repository.readers import is_own_format, read_snapshot
from driftgate.repository.trees import DiskTree
from driftgate.text import say

_NOT_IN_IMAGE = say(
    "The image has Python, uv, Node and git. For another toolchain use the host action, {}, or pass {} or {}.",
    *("host/action.yml", "url", "snapshot"),
)


def server_source(settings: Settings, target: Target, runner: Runner, *, on_host: bool) -> Obtain:
    if snapshot := settings.input("snapshot"):
        folders = (settings.workspace, settings.root)
        path = next((folder / snapshot for folder in folders if (folder / snapshot).exists()), folders[0] / snapshot)
        return lambda specs, _: {spec.name: _supplied(path, spec.name, len(specs), settings, target) for spec in specs}
    if target.is_privileged:
        message = say(
            "driftgate refuses to start or contact a server on {}: "
            "the pull request's code would run beside a write token and the repository's secrets.",
            target.event,
        )
        advice = say("Run it on {}, and hand its snapshot to this workflow's {} input.", "pull_request", "snapshot")
        raise EvolutionError("UNSAFE_EVENT", message, suggestion=advice)
    return lambda specs, plans: _started(settings, runner, on_host, specs, plans)


def _started(
    settings: Settings, runner: Runner, on_host: bool, specs: Sequence[ServerSpec], plans: Mapping[str, Plan]
) -> Mapping[str, Outcome]:
    tokens = (settings.token, *map(settings.environ.get, ("ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN")))
    host = Host(
        settings.root,
        settings.environ,
        setup=settings.input("setup"),
        withheld=tuple(filter(None, tokens)),
        missing_command_hint=None if on_host else _NOT_IN_IMAGE,
        progress=runner.progress,
    )
    runs_code = host.setup or any(spec.command or spec.setup for spec in specs)
    if runs_code and not on_host and sys.platform == "linux" and os.geteuid() == 0:
        from driftgate.action.sandbox import sandboxed

        with sandboxed(host, settings.workspace) as confined:
            return observe_all(specs, confined, plans)
    return observe_all(specs, host, plans)


def _supplied(path: Path, server: str, server_count: int, settings: Settings, target: Target) -> Outcome:
    try:
        file = _snapshot_file(path, server, server_count, is_named=bool(settings.input("server")))
        data = DiskTree(file.parent, boundary=file.parent).read(file.name)
        if data is None:
            advice = say("The step or the run that makes it probably failed: see its log.")
            raise EvolutionError("FILE_READ_ERROR", say("There is no snapshot at {}.", file.name), suggestion=advice)
        observation = read_snapshot(data, file.name)
        contract = observation.contract
        # What a file leaves out is not compared, so a fork could hide a break by leaving it out.
        if contract.tools is None or contract.lossy or (target.is_privileged and not _is_whole(contract, data)):
            advice = say("Write it with {}, or use the {} output.", "driftgate snapshot --output", "snapshot-path")
            message = say("The snapshot {} does not record the whole contract.", file.name)
            raise EvolutionError("INVALID_FORMAT", message, suggestion=advice)
    except EvolutionError as error:
        return error
    return observation


def _snapshot_file(path: Path, server: str, server_count: int, *, is_named: bool) -> Path:
    if path.is_dir():
        files = list(path.glob("*.json"))
        return files[0] if len(files) == server_count == 1 and not is_named else path / f"{server}.json"
    if server_count > 1 and path.exists():
        advice = say("Give a folder with a {} for each, or choose one with {}.", "<server>.json", "server")
        raise EvolutionError("INVALID_CONFIG", say("There is one snapshot for several servers."), suggestion=advice)
    return path


def _is_whole(contract: Contract, data: bytes) -> bool:
    parts = [*(surface.of(contract) for surface in SURFACES), contract.capabilities, contract.greeting]
    return is_own_format(data) and None not in parts and bool(contract.protocol_version)
