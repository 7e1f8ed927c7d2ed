"""Matching the servers of a change with those of its base: kept, renamed, moved here, removed or new."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from driftgate.capture.spec import ServerSpec
from driftgate.check.baselines import BaselineFiles, baseline_on_base, read_baseline_files
from driftgate.check.moves import former_folder_of_server
from driftgate.check.renames import KnownServer, pair_servers
from driftgate.check.request import Outcome, Request
from driftgate.config.parse import Config
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.repository.base import Base
from driftgate.repository.project import find_baseline, find_config, servers_with_baselines


@dataclass(frozen=True)
class Server:
    spec: ServerSpec
    base_spec: ServerSpec | None
    baselines: BaselineFiles
    former_name: str | None = None

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def baseline(self) -> Contract | None:
        """What the server is held to."""
        return self.baselines.on_base.contract if self.baselines.on_base else None


class Roster:
    def __init__(self, request: Request, base: Base, config: Config, base_config: Config) -> None:
        self._request = request
        self._base = base
        self._config = config
        self._base_config = base_config
        self.removed = self._removed_from_config()
        self._servers = [self._server(spec) for spec in request.selection.servers(config)]
        self._gone = {name: baseline_on_base(base, name) for name in self._gone_names()}

    def expected(self) -> list[Server]:
        """Before the servers run, a rename is a guess from the change's baselines. It decides which calls are made."""
        contracts = {}
        for server in self._servers:
            if server.baselines.proposed and server.baselines.proposed.contract:
                contracts[server.name] = server.baselines.proposed.contract
        return self._with_renames(contracts, on_evidence=False)

    def observed(self, outcomes: Mapping[str, Outcome]) -> list[Server]:
        contracts = {name: live.contract for name, live in outcomes.items() if isinstance(live, Observation)}
        return self._with_renames(contracts, on_evidence=True)

    def _server(self, spec: ServerSpec) -> Server:
        baselines = read_baseline_files(self._base, self._request.files, spec.name)
        if baselines.on_base is not None:
            return Server(spec, self._spec_in(self._base_config, spec.name), baselines)

        folder = former_folder_of_server(self._base.origin, self._request.files, spec.name)
        if folder is None:
            return Server(spec, self._spec_in(self._base_config, spec.name), baselines)
        elsewhere = self._base.in_folder(folder)
        config_file = find_config(elsewhere.newest)
        base_spec = self._spec_in(config_file.config(), spec.name) if config_file else None
        return Server(spec, base_spec, replace(baselines, on_base=baseline_on_base(elsewhere, spec.name)))

    def _with_renames(self, contracts: Mapping[str, Contract], *, on_evidence: bool) -> list[Server]:
        gone = []
        for name, baseline in self._gone.items():
            gone.append(
                KnownServer(name, self._spec_in(self._base_config, name), baseline.contract if baseline else None)
            )
        new = []
        for server in self._servers:
            if server.baselines.on_base is None:
                new.append(KnownServer(server.name, server.spec, contracts.get(server.name)))

        former_names = pair_servers(gone, new, on_evidence=on_evidence)
        return [self._renamed(server, former_names.get(server.name)) for server in self._servers]

    def _renamed(self, server: Server, former_name: str | None) -> Server:
        if former_name is None:
            return server
        baselines = replace(server.baselines, on_base=self._gone[former_name])
        return Server(server.spec, self._spec_in(self._base_config, former_name), baselines, former_name)

    def _spec_in(self, config: Config, name: str) -> ServerSpec | None:
        if name not in config.servers:
            return None
        return self._request.selection.overridden(config.servers[name])

    def _gone_names(self) -> list[str]:
        """The base's servers that may live on under a new name. A step that names its own has only their files."""
        names = list(self.removed)
        for name in servers_with_baselines(self._base.origin):
            if name not in names and find_baseline(self._request.files, name) is None:
                names.append(name)
        checked = [server.name for server in self._servers]
        return [name for name in names if name not in checked and name not in self._config.servers]

    def _removed_from_config(self) -> list[str]:
        selection = self._request.selection
        if selection.names_its_own_server:
            return []
        names = list(self._base_config.servers)
        if not names and self._config.servers and selection.name is None:
            names = servers_with_baselines(self._base.baselines)
        # A step for one server answers for the others only if its server is new: it may be one of them, renamed.
        if selection.name in self._base_config.servers:
            names = [selection.name]
        gone = [name for name in names if name not in self._config.servers]
        return [name for name in gone if find_baseline(self._base.baselines, name)]
