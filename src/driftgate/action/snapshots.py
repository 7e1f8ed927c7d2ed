"""Snapshots that another step or run made, which stand in for the servers. They are untrusted data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from driftgate.check.request import Obtain
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation, Outcome
from driftgate.contract.parts import parts_of_format, records_less
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.observe.plan import Plan
from driftgate.repository.readers import is_own_format, read_snapshot
from driftgate.repository.trees import DiskTree
from driftgate.text import say


class Snapshots(Protocol):
    def name_for(self, server: str, server_count: int) -> str:
        """The name of the file that stands for the server."""

    def read(self, name: str) -> bytes | None: ...


class SnapshotsOnDisk:
    """One file, or a folder with a file for each server."""

    def __init__(self, path: Path, is_server_named: bool) -> None:
        self._path = path
        self._is_server_named = is_server_named

    def name_for(self, server: str, server_count: int) -> str:
        if self._path.is_dir():
            files = list(self._path.glob("*.json"))
            if len(files) == server_count == 1 and not self._is_server_named:
                return files[0].name
            return f"{server}.json"
        if server_count > 1 and self._path.exists():
            message = say("There is one snapshot for several servers.")
            advice = say("Give a folder with a {} for each, or choose one with {}.", "<server>.json", "server")
            raise EvolutionError("INVALID_CONFIG", message, suggestion=advice)
        return self._path.name

    def read(self, name: str) -> bytes | None:
        folder = self._path if self._path.is_dir() else self._path.parent
        return DiskTree(folder, boundary=folder).read(name)


def supplied(snapshots: Snapshots, *, must_be_whole: bool) -> Obtain:
    """`must_be_whole` is for a pull request's own upload, which could hide a break by leaving something out."""

    def obtain(specs: Sequence[ServerSpec], plans: Mapping[str, Plan]) -> Mapping[str, Outcome]:
        outcomes: dict[str, Outcome] = {}
        for spec in specs:
            try:
                name = snapshots.name_for(spec.name, len(specs))
                outcomes[spec.name] = _read(snapshots, name, plans.get(spec.name, Plan()), must_be_whole)
            except EvolutionError as error:
                outcomes[spec.name] = error
        return outcomes

    return obtain


def _read(snapshots: Snapshots, name: str, plan: Plan, must_be_whole: bool) -> Observation:
    data = snapshots.read(name)
    if data is None:
        advice = say("The step or the run that makes it probably failed: see its log.")
        raise EvolutionError("FILE_READ_ERROR", say("There is no snapshot at {}.", name), suggestion=advice)
    observation = read_snapshot(data, name)
    contract = observation.contract
    if contract.tools is None or contract.lossy or (must_be_whole and not _is_whole(contract, data, plan)):
        message = say("The snapshot {} does not record the whole contract.", name)
        advice = say("Write it with {}, or use the {} output.", "driftgate snapshot --output", "snapshot-path")
        raise EvolutionError("INVALID_FORMAT", message, suggestion=advice)
    return observation


def _is_whole(contract: Contract, data: bytes, plan: Plan) -> bool:
    """What a file leaves out is not compared. A call or a package's trial that it lacks is for the check to report."""
    if plan.baseline and records_less(contract, replace(plan.baseline, calls=None)):
        return False
    has_every_list = all(part.of(contract) is not None for part in parts_of_format(1))
    return is_own_format(data) and bool(contract.protocol_version) and has_every_list
