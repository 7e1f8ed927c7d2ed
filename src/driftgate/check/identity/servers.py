"""Matching the servers of a change with those of its base: kept, renamed, moved here, removed or new."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, replace

from driftgate.check.baselines import Baseline, BaselineFiles, baseline_on_base, read_baseline_files
from driftgate.check.configs import Configs
from driftgate.check.identity.moves import departures
from driftgate.check.identity.renames import KnownServer, pair_servers
from driftgate.check.request import Request
from driftgate.config.parse import Config
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation, Outcome
from driftgate.contract.spec import ServerSpec
from driftgate.repository.base import Base
from driftgate.repository.project import baseline_path, config_in, find_baseline, servers_with_baselines
from driftgate.repository.trees import Tree


@dataclass(frozen=True)
class MatchedServer:
    spec: ServerSpec
    base: Base  # in the folder where the base has this server
    base_spec: ServerSpec | None
    baselines: BaselineFiles
    former_name: str | None = None  # within the same project
    moved_from: str | None = None  # its baseline's path in another project

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def baseline(self) -> Contract | None:
        """What the server is held to."""
        return _contract_of(self.baselines.on_base)


@dataclass(frozen=True)
class _Gone:
    """A server that is no longer where the base has it, and may live on as one that seems new."""

    name: str
    base: Base
    baseline: Baseline | None

    @property
    def path(self) -> str:
        return posixpath.join(self.base.origin.prefix, baseline_path(self.name))


class ServerMatching:
    def __init__(self, request: Request, base: Base, configs: Configs, repository: Tree) -> None:
        """`repository` is the whole of the change's, from its top."""
        self._request = request
        self._base = base
        self._configs = configs
        self.removed = self._removed_from_config()
        self._servers = [self._server(spec) for spec in self._selected()]
        if not self._servers and not self.removed:
            raise request.selection.nothing_selected(configs.proposed)

        self._gone: list[_Gone] = []
        if any(server.baselines.on_base is None for server in self._servers):
            self._gone = self._gone_from_here() + self._gone_from_elsewhere(repository)
        # Before the servers run, only the change's baselines and commands can show a rename.
        self.expected = self._matched(
            {server.name: _contract_of(server.baselines.proposed) for server in self._servers}
        )

    def observed(self, outcomes: Mapping[str, Outcome]) -> list[MatchedServer]:
        return self._matched({name: live.contract for name, live in outcomes.items() if isinstance(live, Observation)})

    def _selected(self) -> list[ServerSpec]:
        """A step for a server that the change removes looks at the new ones, since one may be it, renamed."""
        selection, proposed = self._request.selection, self._configs.proposed
        if selection.name in self.removed and proposed.servers:
            specs = replace(selection, name=None).servers(proposed)
            return [spec for spec in specs if spec.name not in self._configs.on_base.servers]
        return selection.servers(proposed)

    def _server(self, spec: ServerSpec) -> MatchedServer:
        baselines = read_baseline_files(self._base, self._request.files, spec.name)
        return MatchedServer(spec, self._base, self._spec_in(self._configs.on_base, spec.name), baselines)

    def _matched(self, contracts: Mapping[str, Contract | None]) -> list[MatchedServer]:
        """A server that seems new continues the gone one of its name, or else the one that is most like it."""
        gone = {former.path: former for former in self._gone}
        formers = {}
        new = []
        for server in self._servers:
            if server.baselines.on_base is not None:
                continue
            namesakes = [path for path, former in gone.items() if former.name == server.name]
            if namesakes:
                formers[server.name] = gone.pop(namesakes[0])
            else:
                new.append(KnownServer(server.name, server.spec, contracts.get(server.name)))
        for name, path in pair_servers(map(self._known, gone.values()), new).items():
            formers[name] = gone[path]
        return [self._continuing(server, formers.get(server.name)) for server in self._servers]

    def _known(self, former: _Gone) -> KnownServer:
        spec = None  # in another folder, the same command starts another program
        if former.base is self._base:
            spec = self._spec_in(self._configs.on_base, former.name)
        return KnownServer(former.path, spec, _contract_of(former.baseline))

    def _continuing(self, server: MatchedServer, former: _Gone | None) -> MatchedServer:
        if former is None:
            return server
        server = replace(server, base=former.base, baselines=replace(server.baselines, on_base=former.baseline))
        if former.base is self._base:
            return replace(server, base_spec=self._spec_in(self._configs.on_base, former.name), former_name=former.name)
        config = config_in(former.base.newest)
        return replace(server, base_spec=self._spec_in(config, former.name), moved_from=former.path)

    def _spec_in(self, config: Config, name: str) -> ServerSpec | None:
        if name not in config.servers:
            return None
        return self._request.selection.overridden(config.servers[name])

    def _gone_from_here(self) -> list[_Gone]:
        """A step that names its own server has no config to show a removal, but only the baselines."""
        names = list(self.removed)
        for name in servers_with_baselines(self._base.origin):
            if name not in names and find_baseline(self._request.files, name) is None:
                names.append(name)
        kept = {*self._configs.proposed.servers, *(server.name for server in self._servers)}
        return [_Gone(name, self._base, baseline_on_base(self._base, name)) for name in names if name not in kept]

    def _gone_from_elsewhere(self, repository: Tree) -> list[_Gone]:
        gone = []
        for departure in departures(self._base.origin, repository):
            elsewhere = self._base.in_folder(departure.folder)
            gone.append(_Gone(departure.server, elsewhere, baseline_on_base(elsewhere, departure.server)))
        return gone

    def _removed_from_config(self) -> list[str]:
        selection = self._request.selection
        on_base, proposed = self._configs.on_base.servers, self._configs.proposed.servers
        if selection.names_its_own_server:
            return []
        names = list(on_base)
        if not names and proposed and selection.name is None:
            names = servers_with_baselines(self._base.baselines)
        # A step for one server answers for the others only if its server is new: it may be one of them, renamed.
        if selection.name in on_base:
            names = [selection.name]
        gone = [name for name in names if name not in proposed]
        return [name for name in gone if find_baseline(self._base.baselines, name)]


def _contract_of(baseline: Baseline | None) -> Contract | None:
    if baseline is None:
        return None
    return baseline.contract
