"""Checking a change against its base. The base gives the baselines and the policy; the change, how to start."""

from dataclasses import replace

from driftgate.check.baselines import baseline_state
from driftgate.check.chains import chained_reasons, waypoints
from driftgate.check.comparison import ServerComparison
from driftgate.check.moves import former_folder
from driftgate.check.packages import with_package_findings
from driftgate.check.pointers import with_pointers
from driftgate.check.releases import NotJudged, VersionBump, find_bump, with_version_finding
from driftgate.check.remarks import policy_edits, read_template, run_warnings
from driftgate.check.renames import addition_of, removal_of
from driftgate.check.request import Outcome, Request
from driftgate.check.servers import Roster, Server
from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.location import Location
from driftgate.config.parse import Config
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.errors import EvolutionError
from driftgate.policy.acceptances import Acceptance, reasons_by_id
from driftgate.policy.apply import apply_policy, judged
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.repository.base import Base
from driftgate.repository.project import File, find_config, load_config, read_acceptances, servers_with_baselines
from driftgate.repository.trees import blob_id
from driftgate.text import listing, say


def check_against(request: Request, base: Base, *, is_refreshing: bool = False) -> Verdict:
    """`is_refreshing` says that the caller is about to replace the change's baselines with the live contracts."""
    folder = _folder_moved_from(request, base)
    if folder is None:
        return _Gate(request, base, is_refreshing).verdict()
    verdict = _Gate(request, base.in_folder(folder), is_refreshing).verdict()
    note = say("The project moved here from {}, and is compared with what the base has there.", folder or ".")
    return replace(verdict, notes=[note, *verdict.notes])


def _folder_moved_from(request: Request, base: Base) -> str | None:
    if servers_with_baselines(base.baselines) or servers_with_baselines(base.newest):
        return None
    return former_folder(base.origin, request.files, servers_with_baselines(request.files))


class _Gate:
    def __init__(self, request: Request, base: Base, is_refreshing: bool) -> None:
        self._request = request
        self._base = base
        self._is_refreshing = is_refreshing
        self._notes: list[str] = []
        self._config_changes: list[SchemaChange] = []
        self._base_config = self._read_base_config()
        self._config = load_config(request.files, tolerated=self._base_config)
        self._policy = self._base_config.policy.failing_on(request.fail_on, may_loosen=request.may_loosen)
        self._comparison = ServerComparison(self._policy)

    def verdict(self) -> Verdict:
        request, base, policy = self._request, self._base, self._policy

        # Every file that decides the verdict is read before any of the change's code runs.
        roster = Roster(request, base, self._config, self._base_config)
        expected = roster.expected()
        if not expected and not roster.removed:
            raise request.selection.nothing_selected(self._config)
        acceptances = read_acceptances(request.files, spent_in=(base.newest, base.baselines))
        bumps = {server.name: self._version_bump(server) for server in expected}
        template = read_template(base.newest, request.template or policy.template)
        self._notes += template.notes
        self._notes += policy_edits(request, self._config.policy, self._base_config.policy, base.origin)

        specs = [server.spec for server in expected]
        plans = {
            server.name: request.plan(server.spec, server.baseline, server.base_spec, policy) for server in expected
        }
        outcomes = request.obtain(specs, plans)

        servers = roster.observed(outcomes)
        new_names = {server.former_name: server.name for server in servers}
        results = [removal_of(name, new_names.get(name)) for name in roster.removed]
        results += [self._result(server, outcomes[server.name], bumps[server.name]) for server in servers]
        results[0] = replace(results[0], changes=results[0].changes + self._config_changes)

        reasons = reasons_by_id(acceptances)
        for server in servers:
            reasons |= self._chained_reasons(server, results, acceptances)
        results = [apply_policy(result, policy, reasons) for result in results]
        results = with_pointers(results, request, base)

        warnings = [*self._unknown_on_base(), *run_warnings(request, specs)]
        return Verdict(results, policy, base=base.label, notes=self._notes, warnings=warnings, template=template.text)

    def _read_base_config(self) -> Config:
        file = find_config(self._base.newest)
        if file is None:
            return Config()
        try:
            return file.config()
        except EvolutionError as error:
            if file.is_same(find_config(self._request.files)):
                raise
            self._config_changes.append(_replaced("config-replaced", file, error))
            return Config()

    def _unknown_on_base(self) -> list[str]:
        words = "{} It is on the base branch, so it is ignored."
        return [say(words, error.message) for error in self._base_config.unknown]

    def _version_bump(self, server: Server) -> VersionBump | NotJudged | None:
        try:
            return find_bump(server.spec, server.base_spec, self._base.origin, self._request.files)
        except NotJudged as obstacle:
            return obstacle

    def _result(self, server: Server, live: Outcome, bump: VersionBump | NotJudged | None) -> ServerResult:
        if isinstance(live, EvolutionError):
            return ServerResult(server.name, error=live)
        result = self._compared(server, live)
        if result.error is not None:
            return result

        result = self._with_baseline_state(server, result, live)
        if isinstance(bump, NotJudged):
            result = replace(result, notes=[*result.notes, bump.note])
        elif bump is not None:
            result = with_version_finding(result, bump, self._comparison)
        result = with_package_findings(result, self._request, server.spec, server.base_spec, self._base)
        return replace(result, changes=result.changes + self._addition(server))

    def _compared(self, server: Server, live: Observation) -> ServerResult:
        on_base = server.baselines.on_base
        if on_base is None:
            return self._first(server, live)
        if on_base.contract is not None:
            return self._comparison.result(server.name, on_base.contract, live)

        assert on_base.error is not None
        if server.baselines.is_untouched and not self._is_refreshing:
            advice = say("Replace it in a pull request: {} does that.", 'driftgate accept --reason "…"')
            error = EvolutionError(
                on_base.error.code, on_base.error.message, path=on_base.error.path, suggestion=advice
            )
            return ServerResult(server.name, error=error, live=live)
        return ServerResult(server.name, [_replaced("baseline-replaced", on_base.file, on_base.error)], live=live)

    def _first(self, server: Server, live: Observation) -> ServerResult:
        result = self._comparison.first_result(server.name, live)
        others = servers_with_baselines(self._base.newest)
        if server.name in self._config.servers or not others:
            return result

        message = say("The base has a baseline for {}, and none for {}.", listing(others), server.name)
        if server.baselines.proposed is not None:
            return replace(result, notes=[*result.notes, message])
        # Passed as a first pull request, a wrong name would turn the gate off for good.
        advice = say("If this is one of those, give its name. If it is new, commit its baseline.")
        return replace(result, error=EvolutionError("NO_BASELINE", message, suggestion=advice))

    def _addition(self, server: Server) -> list[SchemaChange]:
        is_new = server.baselines.on_base is None or server.former_name is not None
        known = self._base_config.servers
        if is_new and known and server.name not in known and server.name in self._config.servers:
            return [addition_of(server.name)]
        return []

    def _with_baseline_state(self, server: Server, result: ServerResult, live: Observation) -> ServerResult:
        proposed = server.baselines.proposed
        result = replace(result, on_file=proposed.own_contract if proposed else None)
        if self._is_refreshing:
            return result
        ignored = self._config.policy.ignore_paths
        state = baseline_state(server.name, server.baselines, result.changes, live, self._comparison, ignored)
        if proposed and proposed.error:
            return replace(result, baseline=state, notes=[*result.notes, proposed.error.message])
        return replace(result, baseline=state)

    def _chained_reasons(
        self, server: Server, results: list[ServerResult], acceptances: list[Acceptance]
    ) -> dict[str, str]:
        reasons = reasons_by_id(acceptances)

        def weighty(changes: list[SchemaChange]) -> list[SchemaChange]:
            types = self._policy.failing_types
            return [found for found in judged(changes, self._policy, reasons) if found.type in types]

        def breaks(old: Contract, new: Contract) -> list[SchemaChange]:
            return weighty(self._comparison.changes(server.name, old, new))

        (result,) = (result for result in results if result.server == server.name)
        failing = [found for found in weighty(result.changes) if not found.accepted]
        if not failing or not acceptances or server.baseline is None or result.live is None:
            return {}
        stops = waypoints(self._base.baselines, acceptances, server.name)
        return chained_reasons(server.baseline, stops, result.live.contract, failing, breaks)


def _replaced(rule: str, file: File, error: EvolutionError) -> SchemaChange:
    description = say("The base's {} cannot be read, and this change replaces it. {}", file.path, error.message)
    return change(rule, Location("project", file.path), description, values=blob_id(file.data), evidence="undecided")
