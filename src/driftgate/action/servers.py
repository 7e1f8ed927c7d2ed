"""Where the action's observations come from: the servers themselves, or a snapshot that another step made."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from driftgate.action.change_and_base import top_of_repository
from driftgate.action.events import Target
from driftgate.action.sandbox.runner_paths import relocated_host, relocated_spec
from driftgate.action.settings import Action, Settings
from driftgate.action.snapshots import SnapshotsOnDisk, supplied
from driftgate.check.request import Obtain
from driftgate.contract.observation import Outcome
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.host import Host
from driftgate.observe.all import observe_all
from driftgate.observe.plan import Plan
from driftgate.text import say

_NOT_IN_IMAGE = say(
    "The image has Python, uv, Node and git. For another toolchain use the host action, {}, or pass {} or {}.",
    *("host/action.yml", "url", "snapshot"),
)


def server_source(action: Action, target: Target) -> Obtain:
    settings = action.settings
    if snapshot := settings.input("snapshot"):
        files = SnapshotsOnDisk(_snapshot_path(settings, snapshot), is_server_named=bool(settings.input("server")))
        return supplied(files, must_be_whole=not target.may_run_servers)
    if target.may_run_servers:
        return partial(_observe, action)
    message = say(
        "driftgate refuses to start or contact a server on {}: "
        "the pull request's code would run beside a write token and the repository's secrets.",
        target.event,
    )
    advice = say("Run it on {}, and hand its snapshot to this workflow's {} input.", "pull_request", "snapshot")
    raise EvolutionError("UNSAFE_EVENT", message, suggestion=advice)


def _snapshot_path(settings: Settings, snapshot: str) -> Path:
    for folder in (settings.workspace, settings.root):
        if (folder / snapshot).exists():
            return folder / snapshot
    return settings.workspace / snapshot


def _observe(action: Action, specs: Sequence[ServerSpec], plans: Mapping[str, Plan]) -> Mapping[str, Outcome]:
    """Setup, the servers, their calls and their packages all run from here, and so in the same sandbox."""
    host = _host(action)
    can_isolate = not action.on_host and sys.platform == "linux" and os.geteuid() == 0
    if not can_isolate or not _runs_code(host, specs, plans):
        return _observe_on(host, action.settings, specs, plans)

    from driftgate.action.sandbox.workspace import sandboxed

    with sandboxed(host, action.settings.workspace) as confined:
        return _observe_on(confined, action.settings, specs, plans)


def _observe_on(
    host: Host, settings: Settings, specs: Sequence[ServerSpec], plans: Mapping[str, Plan]
) -> Mapping[str, Outcome]:
    relocated = [relocated_spec(spec, settings, host) for spec in specs]
    plans = {name: _relocated_plan(plan, settings, host) for name, plan in plans.items()}
    return observe_all(relocated, relocated_host(host, settings), plans)


def _relocated_plan(plan: Plan, settings: Settings, host: Host) -> Plan:
    if plan.base_spec:
        plan = replace(plan, base_spec=relocated_spec(plan.base_spec, settings, host))
    if plan.base:
        plan = replace(plan, base=replace(plan.base, spec=relocated_spec(plan.base.spec, settings, host)))
    return plan


def _host(action: Action) -> Host:
    settings = action.settings
    return Host(
        settings.root,
        settings.environ,
        top_of_repository(settings),
        setup=settings.input("setup"),
        setup_env=settings.selection.env,
        withheld=settings.credentials,
        missing_command_hint=None if action.on_host else _NOT_IN_IMAGE,
        progress=action.runner.progress,
    )


def _runs_code(host: Host, specs: Sequence[ServerSpec], plans: Mapping[str, Plan]) -> bool:
    """Only asking servers that already run needs no copy of the workspace."""
    if host.setup or any(plan.tries_package for plan in plans.values()):
        return True
    return any(spec.command or spec.setup or spec.before_calls or spec.package for spec in specs)
