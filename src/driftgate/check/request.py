"""What a caller asks of a check."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from driftgate.capture.spec import Plan, ServerSpec
from driftgate.config.selection import Selection
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.errors import EvolutionError
from driftgate.repository.project import File
from driftgate.repository.trees import Tree
from driftgate.text import say

Outcome = Observation | EvolutionError
# Observes each server by its plan, or reads what another run observed.
Obtain = Callable[[Sequence[ServerSpec], Mapping[str, Plan]], Mapping[str, Outcome]]


@dataclass(frozen=True)
class Request:
    files: Tree  # the project as the change leaves it
    selection: Selection
    obtain: Obtain
    fail_on: str | None = None
    template: str | None = None
    may_loosen: bool = False  # whether `fail_on` overrides a stricter config, where there is no base


def parsed(file: File | None, where: str = "") -> Contract | EvolutionError | None:
    try:
        contract = file.contract(where) if file else None
    except EvolutionError as error:
        return error
    if file and contract and contract.tools is None:
        advice = say("Run {} to write it again.", "driftgate snapshot")
        return EvolutionError("INVALID_FORMAT", say("{} records no tools.", file.path + where), suggestion=advice)
    return contract


def plans(baselines: Mapping[str, Contract | EvolutionError | None]) -> dict[str, Plan]:
    return {name: Plan(baseline) for name, baseline in baselines.items() if isinstance(baseline, Contract)}


def read_template(tree: Tree, path: str | None, notes: list[str]) -> str | None:
    """A template only shapes the report, so one that cannot be read never changes the verdict."""
    if not path:
        return None
    with suppress(EvolutionError, UnicodeError):
        if (data := tree.read(path)) is not None:
            return data.decode("utf-8-sig")
    notes.append(say("The template {} could not be read where the policy comes from, so the default is used.", path))
    return None
