"""Checking live servers against the baselines beside them."""

from driftgate.check.comparison import ServerComparison
from driftgate.check.request import Outcome, Request, parsed, plans, read_template
from driftgate.contract.model import Contract
from driftgate.errors import EvolutionError
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.repository.project import find_baseline, load_config


def check_drift(request: Request) -> Verdict:
    config = load_config(request.files)
    if not (specs := request.selection.servers(config)):
        raise request.selection.nothing_selected(config)
    comparison = ServerComparison(config.policy.failing_on(request.fail_on, may_loosen=request.may_loosen))
    notes: list[str] = []
    template = read_template(request.files, request.template or config.policy.template, notes)
    baselines = {spec.name: parsed(find_baseline(request.files, spec.name)) for spec in specs}
    outcomes = request.obtain(specs, plans(baselines))
    results = [_result(comparison, name, baseline, outcomes[name]) for name, baseline in baselines.items()]
    return Verdict(results, comparison.policy, notes=notes, template=template)


def _result(
    comparison: ServerComparison, server: str, baseline: Contract | EvolutionError | None, live: Outcome
) -> ServerResult:
    if isinstance(live, EvolutionError):
        return ServerResult(server, error=live)
    if isinstance(baseline, EvolutionError):
        return ServerResult(server, error=baseline, live=live)
    if baseline is None:
        return ServerResult(server, missing_baseline=True, baseline="absent", live=live)
    return comparison.result(server, baseline, live)
