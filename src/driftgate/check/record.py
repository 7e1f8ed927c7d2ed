"""Writing baselines and acceptances into a working copy."""

from collections.abc import Iterator
from pathlib import Path

from driftgate.check.request import parsed
from driftgate.compare.changes import SchemaChange
from driftgate.config.values import nearest
from driftgate.contract.baseline import same_contract, serialise
from driftgate.contract.items import by_name
from driftgate.contract.masking import mask
from driftgate.contract.model import Contract
from driftgate.errors import EvolutionError
from driftgate.files.disk import write_atomically
from driftgate.policy.acceptances import write_acceptance
from driftgate.policy.verdict import Verdict
from driftgate.repository.project import ACCEPTANCES, File, baseline_path
from driftgate.repository.trees import DiskTree
from driftgate.text import Sentence, listing, say


def write_baseline(root: Path, server: str, live: Contract, ignore_paths: tuple[str, ...]) -> bool:
    """Whether the file changed. It is left alone if only an order or an ignored value differs, to spare a diff."""
    path = baseline_path(server)
    data = DiskTree(root, boundary=root).read(path)
    current = parsed(None if data is None else File(path, data))
    if isinstance(current, Contract) and same_contract(mask(current, ignore_paths), mask(live, ignore_paths)):
        return False
    write_atomically(root / path, serialise(live))
    return True


def contract_warnings(contract: Contract) -> Iterator[Sentence]:
    """What is probably wrong with a contract that is about to become the baseline."""
    from driftgate.compare.schemas.defects import schema_defects

    if not contract.tools:
        yield say("The server lists no tools.")
    if shared := sorted(name for name, tools in by_name(contract.tools or []).items() if len(tools) > 1):
        yield say("Several tools are named {}.", listing(shared))
    for tool in contract.tools or ():
        yield from (say("{} is invalid: {}.", f"{tool['name']}.{path}", text) for path, text in schema_defects(tool))


def changes_to_accept(verdict: Verdict, ids: list[str]) -> list[SchemaChange]:
    """The named changes, or with no ids every one that is breaking or fails the policy and is not yet accepted."""
    known = {change.id: change for change in verdict.changes}
    for unknown in (change_id for change_id in ids if change_id not in known):
        advice = nearest(unknown, known) if known else say("Nothing differs from the base.")
        raise EvolutionError("UNKNOWN_CHANGE", say("No change has the id {}.", unknown), suggestion=advice)
    types = {"breaking", *verdict.policy.failing_types}
    chosen = [c for c in verdict.changes if (c.id in ids if ids else c.type in types)]
    return [change for change in chosen if not change.accepted]


def record_acceptance(root: Path, changes: list[SchemaChange], reason: str, base_commit: str) -> str:
    name, data = write_acceptance(changes, reason, base_commit)
    write_atomically(root / ACCEPTANCES / name, data)
    return f"{ACCEPTANCES}/{name}"
