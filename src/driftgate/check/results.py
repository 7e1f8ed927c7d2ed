"""The result for one server of a change: how it differs from its base, and the state of its baseline and version."""

from dataclasses import replace

from driftgate.check import base_server
from driftgate.check.baselines import baseline_state
from driftgate.check.comparison import ServerComparison
from driftgate.check.configs import Configs, replacement_of
from driftgate.check.identity.renames import addition_of
from driftgate.check.identity.servers import MatchedServer
from driftgate.check.releases import Releases
from driftgate.check.request import Request
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation, Outcome
from driftgate.errors import EvolutionError
from driftgate.observe.all import with_observers_findings
from driftgate.observe.plan import Plan
from driftgate.policy.verdict import ServerResult
from driftgate.repository.project import servers_with_baselines
from driftgate.text import listing, say


class ServerJudge:
    def __init__(
        self,
        request: Request,
        configs: Configs,
        comparison: ServerComparison,
        servers: list[MatchedServer],
        is_refreshing: bool,
    ) -> None:
        """To be made before the servers run, since it reads their versions."""
        self._configs = configs
        self._comparison = comparison
        self._is_refreshing = is_refreshing
        self._releases = {s.name: Releases(request, s.spec, s.base_spec, s.base.origin) for s in servers}

    def result(self, server: MatchedServer, plan: Plan, live: Outcome) -> ServerResult:
        if isinstance(live, EvolutionError):
            return ServerResult(server.name, error=live)
        comparison, releases = self._comparison, self._releases[server.name]
        base = base_server.base_of(live, plan, comparison.policy)
        live = replace(live, base=base)
        result = self._compared(server, live)
        if result.error is not None:
            return result

        result = with_observers_findings(result, server.spec, plan)
        result = releases.with_unreleased_breaks_eased(result, comparison)
        result = self._with_baseline_state(server, result, live)
        result = base_server.without_inherited(result, comparison)
        result = base_server.with_what_was_not_checked(result, base, plan)
        result = releases.with_version_finding(result, comparison)
        if self._is_added(server):
            result = replace(result, changes=[*result.changes, addition_of(server.name)])
        if server.moved_from is not None:
            note = say("The server {} moved here, and is compared with the base's {}.", server.name, server.moved_from)
            result = replace(result, notes=[*result.notes, note])
        return result

    def _against(self, server: MatchedServer, baseline: Contract | None, live: Observation) -> ServerResult:
        if live.base and live.base.contract:
            return base_server.compared_beside_base(server.name, baseline, live, live.base.contract, self._comparison)
        if baseline is None:
            return self._comparison.first_result(server.name, live)
        return self._comparison.result(server.name, baseline, live)

    def _compared(self, server: MatchedServer, live: Observation) -> ServerResult:
        on_base = server.baselines.on_base
        if on_base is None:
            return self._first(server, live)
        if on_base.contract is not None:
            return self._against(server, on_base.contract, live)

        fault = on_base.error
        assert fault is not None
        if server.baselines.is_untouched and not self._is_refreshing:
            advice = say("Replace it in a pull request: {} does that.", 'driftgate accept --reason "…"')
            error = EvolutionError(fault.code, fault.message, path=fault.path, suggestion=advice)
            return ServerResult(server.name, error=error, live=live)
        return ServerResult(server.name, [replacement_of(on_base.file, "baseline-replaced", fault)], live=live)

    def _first(self, server: MatchedServer, live: Observation) -> ServerResult:
        result = self._against(server, None, live)
        others = servers_with_baselines(server.base.newest)
        if server.name in self._configs.proposed.servers or not others:
            return result

        message = say("The base has a baseline for {}, and none for {}.", listing(others), server.name)
        if server.baselines.proposed is not None:
            return replace(result, notes=[*result.notes, message])
        # Passed as a first pull request, a wrong name would turn the gate off for good.
        advice = say("If this is one of those, give its name. If it is new, commit its baseline.")
        return replace(result, error=EvolutionError("NO_BASELINE", message, suggestion=advice))

    def _is_added(self, server: MatchedServer) -> bool:
        known = self._configs.on_base.servers
        if not known or server.name in known or server.name not in self._configs.proposed.servers:
            return False
        return server.baselines.on_base is None or server.former_name is not None

    def _with_baseline_state(self, server: MatchedServer, result: ServerResult, live: Observation) -> ServerResult:
        proposed = server.baselines.proposed
        if proposed is not None:
            result = replace(result, on_file=proposed.own_contract)
        if self._is_refreshing:
            return result
        ignored = self._configs.proposed.policy.ignore_paths
        state = baseline_state(server.name, server.baselines, result.changes, live, self._comparison, ignored)
        if proposed and proposed.error:
            return replace(result, baseline=state, notes=[*result.notes, proposed.error.message])
        return replace(result, baseline=state)
