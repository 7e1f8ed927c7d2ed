"""Comparing two revisions by building and running both, which needs no baseline."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from driftgate.check.base_server import compared_beside_base
from driftgate.check.comparison import ServerComparison
from driftgate.check.identity.renames import addition_of, removal_of
from driftgate.check.launch_files import launch_files_of
from driftgate.check.request import Request
from driftgate.contract.observation import Outcome
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.observe.all import with_observers_findings
from driftgate.observe.plan import BaseToRun, Plan
from driftgate.policy.apply import apply_policy
from driftgate.policy.verdict import ServerResult
from driftgate.repository.commit_tree import CommitTree
from driftgate.repository.project import config_in, load_config
from driftgate.repository.revisions import revision_of
from driftgate.text import say


class Named(NamedTuple):
    name: str  # as the user wrote it
    tree: CommitTree


def compare_running(
    request: Request, old: Named, new: Named, comparison: ServerComparison, find_servers: Callable[[], list[ServerSpec]]
) -> list[ServerResult]:
    """Each revision starts by its own config. One that has none starts by the newer one's, or the working tree's.

    `find_servers` is for a project that has no config anywhere.
    """
    assert request.checkout is not None
    config = load_config(request.files)
    new_specs = request.selection.servers(config_in(new.tree)) or request.selection.servers(config)
    if not new_specs and not config.source:
        new_specs = find_servers()
    if not new_specs:
        raise request.selection.nothing_selected(config)
    old_specs = {spec.name: spec for spec in request.selection.servers(config_in(old.tree)) or new_specs}
    if len(old_specs) == len(new_specs) == 1:  # The only server may have been renamed.
        old_specs = {new_specs[0].name: replace(*old_specs.values(), name=new_specs[0].name)}

    old_revision, new_revision = (revision_of(side.tree, side.name, request.checkout) for side in (old, new))
    specs = [spec for spec in new_specs if spec.name in old_specs]
    plans = {}
    for spec in specs:
        _refuse_remote(spec)
        plan = request.plan(spec, None, old_specs[spec.name], comparison.policy)
        plan = replace(plan, launch_files=launch_files_of(spec, specs, old.tree, new.tree))
        plans[spec.name] = replace(plan, revision=new_revision, base=BaseToRun(old_revision, old_specs[spec.name]))
    outcomes = request.obtain(specs, plans) if specs else {}

    results = [_result(spec, plans[spec.name], outcomes[spec.name], old.name, comparison) for spec in specs]
    results += [ServerResult(spec.name, [addition_of(spec.name)]) for spec in new_specs if spec not in specs]
    results += [removal_of(name, None) for name in old_specs if name not in plans]
    return [apply_policy(result, comparison.policy, {}) for result in results]


def _refuse_remote(spec: ServerSpec) -> None:
    if not spec.command:
        message = say("The server {} has no command, so no revision of it can be started.", spec.name)
        raise EvolutionError("INVALID_CONFIG", message, suggestion=say("Give one with {}.", "--command"))


def _result(spec: ServerSpec, plan: Plan, live: Outcome, old_name: str, comparison: ServerComparison) -> ServerResult:
    if isinstance(live, EvolutionError):
        return ServerResult(spec.name, error=live)
    assert live.base is not None
    if live.base.contract is None:
        message = say("{} could not be run: {}", old_name, live.base.reason)
        advice = say("Choose a later revision, or correct the server's {} and {}.", "command", "setup")
        return ServerResult(spec.name, error=EvolutionError("LAUNCH_FAILED", message, suggestion=advice))
    result = compared_beside_base(spec.name, None, live, live.base.contract, comparison)
    return with_observers_findings(replace(result, missing_baseline=False), spec, plan)
