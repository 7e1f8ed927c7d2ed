"""What a caller asks of a check."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from driftgate.capture.spec import ServerSpec
from driftgate.config.selection import Selection
from driftgate.contract.model import Contract
from driftgate.errors import EvolutionError
from driftgate.repository.project import File
from driftgate.repository.trees import Tree
from driftgate.text import say

Outcome = Contract | EvolutionError
# Gives each server's live contract. It is told the protocol revision of each baseline.
Obtain = Callable[[Sequence[ServerSpec], Mapping[str, str]], Mapping[str, Outcome]]


@dataclass(frozen=True)
class Request:
    files: Tree  # the project as the change leaves it
    selection: Selection
    obtain: Obtain
    fail_on: str | None = None
    template: str | None = None
    may_loosen: bool = False  # whether `fail_on` overrides a stricter config, where there is no base


def parsed(file: File | None, where: str = "") -> Outcome | None:
    try:
        contract = file.contract(where) if file else None
    except EvolutionError as error:
        return error
    if file and contract and contract.tools is None:
        advice = say("Run {} to write it again.", "driftgate snapshot")
        return EvolutionError("INVALID_FORMAT", say("{} records no tools.", file.path + where), suggestion=advice)
    return contract


def revisions(baselines: Mapping[str, Outcome | None]) -> dict[str, str]:
    return {
        name: baseline.protocol_version
        for name, baseline in baselines.items()
        if isinstance(baseline, Contract) and baseline.protocol_version
    }


def read_template(tree: Tree, path: str | None, notes: list[str]) -> str | None:
    """A template only shapes the report, so one that cannot be read never changes the verdict."""
    if not path:
        return None
    with suppress(EvolutionError, UnicodeError):
        if (data := tree.read(path)) is not None:
            return data.decode("utf-8-sig")
    notes.append(say("The template {} could not be read where the policy comes from, so the default is used.", path))
    return None
