"""One server's baseline on the base and in the change, and whether the change leaves it true."""

from dataclasses import dataclass, replace

from driftgate.check.comparison import ServerComparison
from driftgate.compare.calls import are_calls_stale
from driftgate.compare.changes import SchemaChange
from driftgate.contract.generated import GENERATED_STEPS
from driftgate.contract.masking import mask
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.contract.parts import records_less
from driftgate.errors import EvolutionError
from driftgate.policy.verdict import BaselineState
from driftgate.repository.base import Base
from driftgate.repository.project import File, find_baseline
from driftgate.repository.trees import Tree
from driftgate.text import say


@dataclass(frozen=True)
class Baseline:
    """A baseline file, with its contract or with the reason why it cannot be read."""

    file: File
    contract: Contract | None = None
    error: EvolutionError | None = None

    @property
    def own_contract(self) -> Contract | None:
        """The contract, unless the file is another tool's."""
        return self.contract if self.contract and not self.contract.lossy else None


@dataclass(frozen=True)
class BaselineFiles:
    on_base: Baseline | None
    proposed: Baseline | None  # what the base will hold once the change is merged

    @property
    def is_untouched(self) -> bool:
        return self.proposed is self.on_base


def read_baseline(file: File | None, where: str = "") -> Baseline | None:
    if file is None:
        return None
    try:
        contract = file.contract(where)
    except EvolutionError as error:
        return Baseline(file, error=error)
    if contract.tools is None:
        message = say("{} records no tools.", file.path + where)
        advice = say("Run {} to write it again.", "driftgate snapshot")
        return Baseline(file, error=EvolutionError("INVALID_FORMAT", message, suggestion=advice))
    return Baseline(file, contract)


def baseline_on_base(base: Base, server: str) -> Baseline | None:
    # A branch that is older than the first baseline still answers to it.
    file = find_baseline(base.baselines, server) or find_baseline(base.newest, server)
    return read_baseline(file, " on the base branch")


def read_baseline_files(base: Base, files: Tree, server: str) -> BaselineFiles:
    on_base = baseline_on_base(base, server)
    file = find_baseline(files, server)
    is_unedited = _is_same(file, find_baseline(base.origin, server))
    if is_unedited or (on_base and on_base.file.is_same(file)):
        return BaselineFiles(on_base, proposed=on_base)
    return BaselineFiles(on_base, read_baseline(file))


def baseline_state(
    server: str,
    files: BaselineFiles,
    changes: list[SchemaChange],
    live: Observation,
    comparison: ServerComparison,
    ignored_by_change: tuple[str, ...],
) -> BaselineState:
    """`changes` are the server's findings. What the base gained meanwhile is marked there, and makes nothing stale.

    The change's own `ignore-paths` count here, or one that starts to ignore an unstable value could never pass.
    """
    if files.proposed is None:
        return "absent" if files.on_base is None else "deleted"

    proposed = files.proposed.contract
    base = files.on_base.contract if files.on_base else None
    if proposed is None or (base is not None and records_less(proposed, base)):
        return "edited"

    inherited = {change.id for change in changes if change.inherited and not comparison.is_break(change)}
    if files.is_untouched and ignored_by_change == comparison.policy.ignore_paths:
        # The calls' findings are those that were confirmed, and not excused.
        of_calls = [change for change in changes if change.location.side == "calls"]
        # No baseline holds a generated call.
        of_calls = [change for change in of_calls if change.location.steps != GENERATED_STEPS]
        changes = [*of_calls, *comparison.changes(server, replace(proposed, calls=None), live.contract)]
    else:
        changes = comparison.changes(server, mask(proposed, ignored_by_change), mask(live.contract, ignored_by_change))
    changes = [change for change in changes if change.id not in inherited]
    ignored = (*ignored_by_change, *comparison.policy.ignore)  # a tool's name is the path of all its calls
    if not comparison.any_matter(changes) and not are_calls_stale(proposed, live, base, ignored):
        return "current"
    return "outdated" if files.is_untouched else "edited"


def _is_same(left: File | None, right: File | None) -> bool:
    if left is None:
        return right is None
    return left.is_same(right)
