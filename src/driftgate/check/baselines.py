"""One server's baseline on the base and in the change, and whether the change leaves it true."""

from typing import NamedTuple

from driftgate.check.comparison import ServerComparison
from driftgate.check.request import parsed
from driftgate.contract.model import Contract
from driftgate.contract.surfaces import SURFACES
from driftgate.errors import EvolutionError
from driftgate.policy.verdict import BaselineState, ServerResult
from driftgate.repository.base import Base
from driftgate.repository.project import File, find_baseline
from driftgate.repository.trees import Tree


class BaselineFiles(NamedTuple):
    merged: File | None
    baseline: Contract | EvolutionError | None  # the merged file, read
    proposed: File | None  # what the base will hold once the change is merged

    @property
    def is_untouched(self) -> bool:
        return _is_same(self.merged, self.proposed)


def read_baseline_files(base: Base, files: Tree, server: str) -> BaselineFiles:
    # A branch that is older than the first baseline still answers to it.
    merged = find_baseline(base.baselines, server) or find_baseline(base.newest, server)
    proposed = find_baseline(files, server)
    if _is_same(proposed, find_baseline(base.origin, server)):
        proposed = merged
    return BaselineFiles(merged, parsed(merged, " on the base branch"), proposed)


def baseline_state(
    standing: BaselineFiles,
    result: ServerResult,
    live: Contract,
    comparison: ServerComparison,
    ignored_by_change: tuple[str, ...],
) -> tuple[BaselineState, EvolutionError | None]:
    """The state, and the cause if the change's baseline cannot be read.

    The change's own `ignore-paths` count here, or one that starts to ignore an unstable value could never pass.
    """
    if standing.proposed is None:
        return ("absent" if standing.merged is None else "deleted"), None
    if standing.is_untouched and ignored_by_change == comparison.policy.ignore_paths:
        return ("outdated" if any(map(comparison.matters, result.changes)) else "current"), None
    contract = parsed(standing.proposed)
    if not isinstance(contract, Contract):
        return "edited", contract
    if isinstance(standing.baseline, Contract) and _records_less(contract, standing.baseline):
        return "edited", None
    if not comparison.differs(result.server, contract, live, ignored_by_change):
        return "current", None
    return ("outdated" if standing.is_untouched else "edited"), None


def _is_same(left: File | None, right: File | None) -> bool:
    return left.is_same(right) if left else right is None


def _records_less(contract: Contract, other: Contract) -> bool:
    """Whether a comparison with the contract would skip something that one with the other covers."""
    attributes = [*(surface.attribute for surface in SURFACES), "capabilities", "protocol_version"]
    lacks = any(getattr(contract, name) is None and getattr(other, name) is not None for name in attributes)
    return lacks or (contract.lossy and not other.lossy)
