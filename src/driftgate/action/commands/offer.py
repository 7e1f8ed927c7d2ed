"""Whether a report may offer the slash commands: only where a workflow would answer them."""

from collections.abc import Iterator
from typing import Any

from driftgate.action.events import Target
from driftgate.action.history import branch_tip
from driftgate.action.settings import Settings
from driftgate.action.sides import Sides
from driftgate.action.step import Step
from driftgate.errors import EvolutionError
from driftgate.files.documents import parse_yaml
from driftgate.policy.verdict import Verdict
from driftgate.repository.trees import Tree

_WORKFLOWS = ".github/workflows"


def answerable_commit(step: Step, target: Target, sides: Sides, verdict: Verdict) -> str | None:
    pull = target.pull
    if pull is None or sides.base is None or pull.is_fork or target.event != "pull_request":
        return None
    if verdict.errors or not _has_something_to_commit(verdict):
        return None
    try:
        # GitHub runs a comment's workflows from the default branch alone.
        default: str | None = sides.base.newest_commit
        if not pull.is_onto_default:
            default = branch_tip(step.api, pull.default_branch)
        if default and _is_set_up(sides.commits.tree(default).in_folder(""), step.settings):
            return pull.head
    except EvolutionError:
        pass  # The report still has the CLI's command.
    return None


def _has_something_to_commit(verdict: Verdict) -> bool:
    return bool(verdict.failing) or any(result.baseline != "current" for result in verdict.results)


def _is_set_up(repository: Tree, settings: Settings) -> bool:
    for name in repository.files(_WORKFLOWS):
        if not name.endswith((".yml", ".yaml")):
            continue
        text = repository.read(f"{_WORKFLOWS}/{name}") or b""
        if b"issue_comment" not in text:
            continue
        if any(_answers_for(step, settings) for step in _steps_run_on_comments(text, name)):
            return True
    return False


def _steps_run_on_comments(text: bytes, name: str) -> Iterator[dict[str, Any]]:
    try:
        workflow = parse_yaml(text, name)
        if "issue_comment" not in workflow["on"]:
            return
        for job in workflow["jobs"].values():
            for step in job.get("steps", []):
                yield {"uses": str(step.get("uses")), "with": dict(step.get("with") or {})}
    except (EvolutionError, KeyError, TypeError, AttributeError, ValueError):
        return  # GitHub would not run it either.


def _answers_for(step: dict[str, Any], settings: Settings) -> bool:
    action = step["uses"].lower()
    own_repository = settings.environ.get("GITHUB_ACTION_REPOSITORY") or "driftgate"
    if "driftgate" not in action and own_repository.lower() not in action:
        return False
    context = str(step["with"].get("status-context") or "driftgate").lower()
    # Of a matrix's context, only the part before the expression is known.
    fixed, has_expression, _ = context.partition("${{")
    if has_expression:
        return settings.context.lower().startswith(fixed)
    return settings.context.lower() == context
