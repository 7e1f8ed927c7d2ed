"""From a verdict to the files that accept its breaks and refresh its baselines. The CLI and the bot both write them."""

from collections.abc import Sequence

from driftgate.compare.changes import Acceptable
from driftgate.config.values import nearest
from driftgate.contract.baseline import same_contract, serialise
from driftgate.contract.masking import mask
from driftgate.contract.model import Contract
from driftgate.errors import EvolutionError
from driftgate.policy.acceptances import acceptance_name, acceptance_text, is_an_id
from driftgate.policy.verdict import Verdict
from driftgate.repository.project import ACCEPTANCES, baseline_path
from driftgate.text import say

# Each path within the project, with its new content. `None` deletes the file, if there is one.
Files = dict[str, bytes | None]


def changes_to_accept(verdict: Verdict, ids: list[str], unseen: Sequence[str] = ()) -> list[Acceptable]:
    """The named changes and hazards, or with no ids each that is breaking or fails. None is accepted twice."""
    _refuse_unknown_ids(verdict, [each for each in ids if each not in unseen])
    open_changes = [change for change in verdict.changes if not change.accepted]
    if ids:
        open_hazards = {hazard.id: hazard for hazard in verdict.hazards if not hazard.accepted}
        findings: list[Acceptable] = [*open_changes, *open_hazards.values()]
        return [finding for finding in findings if finding.id in ids]
    types = {"breaking", *verdict.policy.failing_types}
    return [*(change for change in open_changes if change.type in types), *verdict.failing_hazards]


def unseen_ids(verdict: Verdict, ids: list[str]) -> list[str]:
    """The ids that another machine's check may have found, because this one could make no generated calls."""
    has_no_base = any(
        result.live and not (result.live.base and result.live.base.contract) for result in verdict.results
    )
    if not has_no_base and not any(result.generated and result.generated.obstacle for result in verdict.results):
        return []
    known = {change.id for change in verdict.changes} | {hazard.id for hazard in verdict.hazards}
    return [each for each in dict.fromkeys(ids) if each not in known and is_an_id(each)]


def accepting_files(
    verdict: Verdict,
    changes: list[Acceptable],
    reason: str,
    base_commit: str,
    asked_by: str | None = None,
    unseen: Sequence[str] = (),
) -> Files:
    """The acceptance, if there is anything to accept, and the fresh baselines."""
    files: Files = {}
    if changes or unseen:
        path = f"{ACCEPTANCES}/{acceptance_name(changes, reason, base_commit, unseen)}"
        files[path] = acceptance_text(changes, reason, base_commit, asked_by, unseen).encode()
    for result in verdict.results:
        removals = [change for change in result.changes if change.rule == "server-removed"]
        if any(removal in changes for removal in removals):
            files[baseline_path(result.server)] = None
    return files | fresh_baselines(verdict)


def fresh_baselines(verdict: Verdict) -> Files:
    """The baselines that no longer match their servers."""
    files: Files = {}
    for result in verdict.results:
        if result.live is None:
            continue
        if needs_writing(result.on_file, result.live.contract, verdict.policy.ignore_paths):
            files[baseline_path(result.server)] = serialise(result.live.contract)
    return files


def needs_writing(on_file: Contract | None, live: Contract, ignore_paths: tuple[str, ...]) -> bool:
    """A baseline is left alone if only an order or an ignored value differs, to spare a diff."""
    return on_file is None or not same_contract(mask(on_file, ignore_paths), mask(live, ignore_paths))


def _refuse_unknown_ids(verdict: Verdict, ids: list[str]) -> None:
    known = [change.id for change in verdict.changes] + [hazard.id for hazard in verdict.hazards]
    for change_id in ids:
        if change_id not in known:
            advice = nearest(change_id, known) if known else say("Nothing differs from the base.")
            raise EvolutionError("UNKNOWN_CHANGE", say("No change has the id {}.", change_id), suggestion=advice)
