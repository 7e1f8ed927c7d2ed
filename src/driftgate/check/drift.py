"""Checking live servers against the baselines beside them."""

from dataclasses import replace

from driftgate.check.baselines import Baseline, read_baseline
from driftgate.check.comparison import ServerComparison
from driftgate.check.remarks import read_template, run_warnings
from driftgate.check.request import Request
from driftgate.compare.calls import are_calls_stale
from driftgate.contract.observation import Outcome
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.observe.all import with_observers_findings
from driftgate.policy.apply import apply_policy
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.repository.project import find_baseline, load_config


def check_drift(request: Request) -> Verdict:
    config = load_config(request.files)
    specs = request.selection.servers(config)
    if not specs:
        raise request.selection.nothing_selected(config)
    policy = config.policy.failing_on(request.fail_on, may_loosen=request.may_loosen)
    template = read_template(request.files, request.template or policy.template)

    baselines = {}
    plans = {}
    for spec in specs:
        baseline = read_baseline(find_baseline(request.files, spec.name))
        baselines[spec.name] = baseline
        plan = request.plan(spec, baseline.contract if baseline else None, None, policy)
        plans[spec.name] = replace(plan, is_drift=baseline is not None)
    outcomes = request.obtain(specs, plans)

    comparison = ServerComparison(policy)
    results = []
    for spec in specs:
        result = _result(comparison, spec, baselines[spec.name], outcomes[spec.name])
        if result.error is None:
            result = with_observers_findings(result, spec, plans[spec.name])
            if result.changes:
                from driftgate.check.releases import Releases  # slow to import, and most runs find nothing

                result = Releases(request, spec, None, None).with_unreleased_breaks_eased(result, comparison)
        results.append(apply_policy(result, policy, {}))

    if any(result.changes for result in results):
        from driftgate.check.pointers import with_pointers

        results = with_pointers(results, request, None)
    warnings: list[str] = [*run_warnings(request, specs)]
    return Verdict(results, policy, notes=template.notes, warnings=warnings, template=template.text)


def _result(comparison: ServerComparison, spec: ServerSpec, baseline: Baseline | None, live: Outcome) -> ServerResult:
    if isinstance(live, EvolutionError):
        return ServerResult(spec.name, error=live)
    if baseline is None:
        return replace(comparison.first_result(spec.name, live), baseline="absent")
    if baseline.contract is None:
        return ServerResult(spec.name, error=baseline.error, live=live)

    # A snapshot may come from a pull request's run, whose base has no say here.
    result = comparison.result(spec.name, baseline.contract, replace(live, base=None))
    lacks_changes = comparison.policy.require_baseline and comparison.any_matter(result.changes)
    if lacks_changes or are_calls_stale(baseline.contract, live, baseline.contract):
        return replace(result, baseline="outdated")
    return result
