"""Warnings about the workflow that runs this step, for two traps that GitHub itself never points out."""

from collections.abc import Iterator
from contextlib import suppress

from driftgate.action.settings import Settings
from driftgate.action.sides import Sides
from driftgate.check.identity.moves import top_of
from driftgate.errors import EvolutionError
from driftgate.repository.workflows import WORKFLOWS, WorkflowStep, steps_in
from driftgate.text import Sentence, say


def workflow_warnings(settings: Settings, sides: Sides) -> list[Sentence]:
    # The variable reads OWNER/NAME/.github/workflows/FILE@REF.
    name = settings.environ.get("GITHUB_WORKFLOW_REF", "").partition(f"/{WORKFLOWS}/")[2].partition("@")[0]
    if not name or sides.checkout is None:
        return []
    warnings: list[Sentence] = []
    with suppress(EvolutionError):
        text = top_of(sides.files, sides.folder).read(f"{WORKFLOWS}/{name}") or b""
        for step in steps_in(text, settings.action_name):
            warnings += _traps(step, name)
    return list(dict.fromkeys(warnings))


def _traps(step: WorkflowStep, name: str) -> Iterator[Sentence]:
    if "pull_request" not in step.events:
        return
    if "github.event.action != 'edited'" in str(step.job.get("if")):
        words = "In {}, delete the job's {}. Editing a title skips the job, and GitHub counts a skipped job as passed."
        yield say(words, name, "if")
    if "schedule" in step.events:
        words = "Move the {} of {} to a file of its own. GitHub can disable the whole file after 60 idle days."
        yield say(words, "schedule", name)
