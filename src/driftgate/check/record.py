"""Writing baselines and acceptances into a working copy."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from driftgate.check.accepting import Files, needs_writing
from driftgate.check.baselines import read_baseline
from driftgate.contract.baseline import serialise
from driftgate.contract.items import by_name
from driftgate.contract.model import Contract
from driftgate.files.disk import write_atomically
from driftgate.repository.project import File, baseline_path
from driftgate.repository.trees import DiskTree
from driftgate.text import Sentence, listing, say

_MAX_WARNINGS = 20


def write_files(root: Path, files: Files) -> None:
    for path, data in files.items():
        if data is None:
            (root / path).unlink(missing_ok=True)
        else:
            write_atomically(root / path, data)


def write_baseline(root: Path, server: str, live: Contract, ignore_paths: tuple[str, ...]) -> bool:
    """Whether the file changed."""
    path = baseline_path(server)
    data = DiskTree(root, boundary=root).read(path)
    on_file = None if data is None else read_baseline(File(path, data))
    if on_file and not needs_writing(on_file.own_contract, live, ignore_paths):
        return False
    write_atomically(root / path, serialise(live))
    return True


def contract_warnings(contract: Contract) -> Iterator[Sentence]:
    """What is probably wrong with a contract that is about to become the baseline."""
    return islice(_every_warning(contract), _MAX_WARNINGS)


def _every_warning(contract: Contract) -> Iterator[Sentence]:
    from driftgate.compare.schemas.defects import schema_defects

    if not contract.tools:
        yield say("The server lists no tools.")
    if shared := sorted(name for name, tools in by_name(contract.tools or []).items() if len(tools) > 1):
        yield say("Several tools are named {}.", listing(shared))
    for tool in contract.tools or ():
        yield from (say("{} is invalid: {}.", f"{tool['name']}.{path}", text) for path, text in schema_defects(tool))
