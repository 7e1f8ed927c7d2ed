"""The result for one server of a change: how it differs from its base, and the state of its baseline and version."""

from dataclasses import replace

from driftgate.check.baselines import baseline_state
from driftgate.check.comparison import ServerComparison
from driftgate.check.configs import Configs, replacement_of
from driftgate.check.identity.renames import addition_of
from driftgate.check.identity.servers import Server
from driftgate.check.packages import edits_dependencies, with_package_findings
from driftgate.check.releases import NotJudged, VersionBump, find_bump, with_version_finding
from driftgate.check.request import Request
from driftgate.contract.observation import Observation, Outcome
from driftgate.errors import EvolutionError
from driftgate.policy.verdict import ServerResult
from driftgate.repository.project import servers_with_baselines
from driftgate.text import listing, say


class ServerJudge:
    def __init__(
        self,
        request: Request,
        configs: Configs,
        comparison: ServerComparison,
        servers: list[Server],
        is_refreshing: bool,
    ) -> None:
        """To be made before the servers run, since it reads their versions and declared dependencies."""
        self._request = request
        self._configs = configs
        self._comparison = comparison
        self._is_refreshing = is_refreshing
        self._bumps = {server.name: self._version_bump(server) for server in servers}
        for server in servers:
            # The files remember what was read, and are asked again once the package's siblings are known.
            edits_dependencies(server, request.files, None)

    def result(self, server: Server, live: Outcome) -> ServerResult:
        if isinstance(live, EvolutionError):
            return ServerResult(server.name, error=live)
        result = self._compared(server, live)
        if result.error is not None:
            return result

        result = self._with_baseline_state(server, result, live)
        result = self._with_version(server, result)
        is_at_fault = edits_dependencies(server, self._request.files, live)
        result = with_package_findings(result, self._request, server.spec, server.base_spec, is_at_fault)
        if self._is_added(server):
            result = replace(result, changes=[*result.changes, addition_of(server.name)])
        if server.moved_from is not None:
            note = say("The server {} moved here, and is compared with the base's {}.", server.name, server.moved_from)
            result = replace(result, notes=[*result.notes, note])
        return result

    def _compared(self, server: Server, live: Observation) -> ServerResult:
        on_base = server.baselines.on_base
        if on_base is None:
            return self._first(server, live)
        if on_base.contract is not None:
            return self._comparison.result(server.name, on_base.contract, live)

        fault = on_base.error
        assert fault is not None
        if server.baselines.is_untouched and not self._is_refreshing:
            advice = say("Replace it in a pull request: {} does that.", 'driftgate accept --reason "…"')
            error = EvolutionError(fault.code, fault.message, path=fault.path, suggestion=advice)
            return ServerResult(server.name, error=error, live=live)
        return ServerResult(server.name, [replacement_of(on_base.file, "baseline-replaced", fault)], live=live)

    def _first(self, server: Server, live: Observation) -> ServerResult:
        result = self._comparison.first_result(server.name, live)
        others = servers_with_baselines(server.base.newest)
        if server.name in self._configs.proposed.servers or not others:
            return result

        message = say("The base has a baseline for {}, and none for {}.", listing(others), server.name)
        if server.baselines.proposed is not None:
            return replace(result, notes=[*result.notes, message])
        # Passed as a first pull request, a wrong name would turn the gate off for good.
        advice = say("If this is one of those, give its name. If it is new, commit its baseline.")
        return replace(result, error=EvolutionError("NO_BASELINE", message, suggestion=advice))

    def _is_added(self, server: Server) -> bool:
        known = self._configs.on_base.servers
        if not known or server.name in known or server.name not in self._configs.proposed.servers:
            return False
        return server.baselines.on_base is None or server.former_name is not None

    def _with_baseline_state(self, server: Server, result: ServerResult, live: Observation) -> ServerResult:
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

    def _version_bump(self, server: Server) -> VersionBump | NotJudged | None:
        try:
            return find_bump(server.spec, server.base_spec, server.base.origin, self._request.files)
        except NotJudged as obstacle:
            return obstacle

    def _with_version(self, server: Server, result: ServerResult) -> ServerResult:
        bump = self._bumps[server.name]
        if bump is None:
            return result
        if isinstance(bump, NotJudged):
            return replace(result, notes=[*result.notes, bump.note])
        return with_version_finding(result, bump, self._comparison)
