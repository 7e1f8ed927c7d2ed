"""Checking a change against its base. The base gives the baselines and the policy; the change, how to start."""

from dataclasses import replace

from driftgate.check.base_server import with_base_to_run
from driftgate.check.chains import chained_reasons
from driftgate.check.comparison import ServerComparison
from driftgate.check.configs import read_configs
from driftgate.check.identity.moves import former_folder, top_of
from driftgate.check.identity.renames import removal_of
from driftgate.check.identity.servers import MatchedServer, ServerMatching
from driftgate.check.pointers import with_pointers
from driftgate.check.remarks import policy_edits, read_template, run_warnings
from driftgate.check.request import Request
from driftgate.check.results import ServerJudge
from driftgate.contract.observation import Observation, Outcome
from driftgate.observe.plan import Plan
from driftgate.policy.acceptances import reasons_by_id, without_other_faults
from driftgate.policy.apply import apply_policy
from driftgate.policy.model import Policy
from driftgate.policy.verdict import Verdict
from driftgate.repository.base import Base
from driftgate.repository.project import read_acceptances, servers_with_baselines
from driftgate.repository.trees import Tree
from driftgate.text import say


def check_against(request: Request, base: Base, *, is_refreshing: bool = False) -> Verdict:
    """`is_refreshing` says that the caller is about to replace the change's baselines with the live contracts."""
    repository = top_of(request.files, base.origin.prefix)
    folder = _folder_moved_from(request, base)
    if folder is None:
        return _verdict(request, base, repository, is_refreshing)
    verdict = _verdict(request, base.in_folder(folder), repository, is_refreshing)
    note = say("The project moved here from {}, and is compared with what the base has there.", folder or ".")
    return replace(verdict, notes=[note, *verdict.notes])


def is_known_to(base: Base, request: Request) -> bool:
    """Whether the base has a baseline of this project, here or in a folder that the change moves it from."""
    return bool(servers_with_baselines(base.newest)) or _folder_moved_from(request, base) is not None


def _folder_moved_from(request: Request, base: Base) -> str | None:
    if servers_with_baselines(base.baselines) or servers_with_baselines(base.newest):
        return None
    return former_folder(base.origin, request.files, servers_with_baselines(request.files))


def _verdict(request: Request, base: Base, repository: Tree, is_refreshing: bool) -> Verdict:
    # First, read every file that decides the verdict, since the change's code could rewrite it.
    configs = read_configs(request.files, base)
    policy = configs.on_base.policy.failing_on(request.fail_on, may_loosen=request.may_loosen)
    matching = ServerMatching(request, base, configs, repository)
    acceptances = read_acceptances(request.files, spent_in=(base.newest, base.baselines))
    comparison = ServerComparison(policy)
    judge = ServerJudge(request, configs, comparison, matching.expected, is_refreshing)
    template = read_template(base.newest, request.template or policy.template)
    notes = [*template.notes, *policy_edits(request, configs.proposed.policy, configs.on_base.policy, base.origin)]

    # Then run the servers, and compare each with what it was.
    servers, plans, outcomes = _observe(request, matching, policy)
    reasons = reasons_by_id(acceptances)
    new_names = {server.former_name: server.name for server in servers}
    results = [removal_of(name, new_names.get(name)) for name in matching.removed]
    for server in servers:
        result = judge.result(server, plans[server.name], outcomes[server.name])
        results.append(result)
        if server.baseline is not None:
            history = server.base.baselines
            reasons |= chained_reasons(server.baseline, result, acceptances, history, comparison, policy.failing_types)
    results[0] = replace(results[0], changes=results[0].changes + configs.changes)

    # Last, weigh the findings.
    reasons = without_other_faults(reasons, acceptances, (change for result in results for change in result.changes))
    results = [apply_policy(result, policy, reasons) for result in results]
    results = with_pointers(results, request, base)
    warnings = [*configs.warnings, *run_warnings(request, [server.spec for server in servers])]
    return Verdict(results, policy, base=base.label, notes=notes, warnings=warnings, template=template.text)


def _observe(
    request: Request, matching: ServerMatching, policy: Policy
) -> tuple[list[MatchedServer], dict[str, Plan], dict[str, Outcome]]:
    """A rename may show only in what a server lists. That server is run again, as the one that it continues."""
    from driftgate.check.launch_files import launch_files_of

    specs = [server.spec for server in matching.expected]

    def plan(server: MatchedServer) -> Plan:
        without_base = request.plan(server.spec, server.baseline, server.base_spec, policy)
        files = launch_files_of(server.spec, specs, server.base.baselines, request.files)
        return with_base_to_run(replace(without_base, launch_files=files), request, server, policy)

    plans = {server.name: plan(server) for server in matching.expected}
    outcomes = dict(request.obtain(specs, plans))

    servers = matching.observed(outcomes)
    again = []
    for server in servers:
        if server not in matching.expected and isinstance(outcomes[server.name], Observation):
            again.append(server.spec)
            plans[server.name] = plan(server)
    if again:
        outcomes.update(request.obtain(again, plans))
    return servers, plans, outcomes
