"""Checking a change against its base. The base gives the baselines and the policy; the change, how to start."""

from contextlib import suppress
from dataclasses import fields, replace

from driftgate.check.baselines import BaselineFiles, baseline_state, read_baseline_files
from driftgate.check.comparison import ServerComparison
from driftgate.check.request import Outcome, Request, plans, read_template
from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.contracts import in_order
from driftgate.config.parse import Config
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.errors import EvolutionError
from driftgate.policy.acceptances import reasons_by_id
from driftgate.policy.apply import apply_policy
from driftgate.policy.model import Policy
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.repository.base import Base
from driftgate.repository.project import (
    File,
    find_baseline,
    find_config,
    load_config,
    read_acceptances,
    servers_with_baselines,
)
from driftgate.repository.trees import blob_id
from driftgate.text import listing, say


def check_against(request: Request, base: Base, *, is_refreshing: bool = False) -> Verdict:
    """`is_refreshing` says that the caller is about to replace the change's baselines with the live contracts."""
    return _Gate(request, base, is_refreshing).verdict()


class _Gate:
    def __init__(self, request: Request, base: Base, is_refreshing: bool) -> None:
        self._request = request
        self._base = base
        self._is_refreshing = is_refreshing
        self._notes: list[str] = []
        self._config_changes: list[SchemaChange] = []
        self._base_config = self._read_base_config()
        self._config = load_config(request.files, tolerated=self._base_config)
        self._comparison = ServerComparison(self._base_config.policy.failing_on(request.fail_on, may_loosen=False))

    def verdict(self) -> Verdict:
        request, base, policy = self._request, self._base, self._comparison.policy
        specs = request.selection.servers(self._config)
        results = [self._removed(name) for name in self._removed_servers()]
        if not specs and not results:
            raise request.selection.nothing_selected(self._config)
        # Every file is read before any of the change's code runs.
        standings = {spec.name: read_baseline_files(base, request.files, spec.name) for spec in specs}
        reasons = reasons_by_id(read_acceptances(request.files, spent_in=(base.newest, base.baselines)))
        template = read_template(base.newest, request.template or policy.template, self._notes)
        self._note_policy_edits()
        outcomes = request.obtain(specs, plans({name: found.baseline for name, found in standings.items()}))
        results += [self._result(name, standing, outcomes[name]) for name, standing in standings.items()]
        results[0] = replace(results[0], changes=in_order(results[0].changes + self._config_changes))
        results = [apply_policy(result, policy, reasons) for result in results]
        warnings = [say("{} It is on the base branch, so it is ignored.", e.message) for e in self._base_config.unknown]
        return Verdict(results, policy, base=base.label, notes=self._notes, warnings=[*warnings], template=template)

    def _read_base_config(self) -> Config:
        file = find_config(self._base.newest)
        try:
            return file.config() if file else Config()
        except EvolutionError as error:
            if file is None or file.is_same(find_config(self._request.files)):
                raise
            self._config_changes.append(_replaced("config-replaced", file, error))
            return Config()

    def _note_policy_edits(self) -> None:
        # What the base changed since the branch left it is not this change's doing.
        earlier = [self._base_config.policy]
        with suppress(EvolutionError):
            earlier.append(file.config().policy if (file := find_config(self._base.origin)) else Policy())
        edited = [
            field.name.replace("_", "-")
            for field in fields(Policy)
            if all(getattr(self._config.policy, field.name) != getattr(policy, field.name) for policy in earlier)
        ]
        template = self._request.template or self._base_config.policy.template
        with suppress(EvolutionError):
            if template and self._request.files.read(template) != self._base.origin.read(template):
                edited.append(template)
        if edited:
            words = "This change edits the policy: {}. The base branch's policy applies until it is merged."
            self._notes.append(say(words, listing(edited, len(edited))))

    def _removed_servers(self) -> list[str]:
        selection, base_config = self._request.selection, self._base_config
        if selection.names_its_own_server:
            return []
        names = list(base_config.servers)
        if not names and self._config.servers and selection.name is None:
            names = servers_with_baselines(self._base.baselines)
        # A step for one server answers for the others only if its server is new: it may be one of them, renamed.
        is_new = selection.name not in base_config.servers
        gone = [name for name in names if name not in self._config.servers and (is_new or name == selection.name)]
        return [name for name in gone if find_baseline(self._base.baselines, name)]

    def _removed(self, server: str) -> ServerResult:
        removal = change("server-removed", server, say("The server {} is no longer in the config.", server))
        return ServerResult(server, [removal])

    def _result(self, server: str, standing: BaselineFiles, live: Outcome) -> ServerResult:
        merged, baseline, _ = standing
        if isinstance(live, EvolutionError):
            return ServerResult(server, error=live)
        if isinstance(baseline, Contract):
            result = self._comparison.result(server, baseline, live)
        elif baseline is None or merged is None:
            result = self._first(server, standing, live)
        elif standing.is_untouched and not self._is_refreshing:
            advice = say("Replace it in a pull request: {} does that.", 'driftgate accept --reason "…"')
            error = EvolutionError(baseline.code, baseline.message, path=baseline.path, suggestion=advice)
            return ServerResult(server, error=error, live=live)
        else:
            result = ServerResult(server, [_replaced("baseline-replaced", merged, baseline)], live=live)
        if self._is_refreshing or result.error:
            return result
        state, cause = baseline_state(
            standing, result, live.contract, self._comparison, self._config.policy.ignore_paths
        )
        return replace(result, baseline=state, notes=[*result.notes, *([cause.message] if cause else [])])

    def _first(self, server: str, standing: BaselineFiles, live: Observation) -> ServerResult:
        result = ServerResult(server, missing_baseline=True, live=live)
        if server in self._config.servers:
            is_added = self._base_config.servers and server not in self._base_config.servers
            addition = change("server-added", server, say("The server {} was added.", server))
            return replace(result, changes=[addition] if is_added else [])
        if not (others := servers_with_baselines(self._base.newest)):
            return result
        message = say("The base has a baseline for {}, and none for {}.", listing(others), server)
        advice = say("If this is one of those, give its name. If it is new, commit its baseline.")
        # Passed as a first pull request, a wrong name would turn the gate off for good.
        if standing.proposed is None:
            return replace(result, error=EvolutionError("NO_BASELINE", message, suggestion=advice))
        return replace(result, notes=[message])


def _replaced(rule: str, file: File, error: EvolutionError) -> SchemaChange:
    description = say("The base's {} cannot be read, and this change replaces it. {}", file.path, error.message)
    return change(rule, file.path, description, values=blob_id(file.data), evidence="undecided")
