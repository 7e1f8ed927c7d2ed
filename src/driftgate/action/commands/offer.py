"""Whether a report may offer the slash commands: only where a workflow would answer them."""

from driftgate.action.change_and_base import ChangeAndBase
from driftgate.action.commands.committing import can_commit_to
from driftgate.action.events import Target
from driftgate.action.github.pulls import branch_tip
from driftgate.action.settings import Action, Settings
from driftgate.errors import PassedOver
from driftgate.policy.verdict import Verdict
from driftgate.repository.trees import Tree
from driftgate.repository.workflows import WorkflowStep, all_steps


def answerable_commit(action: Action, target: Target, compared: ChangeAndBase, verdict: Verdict) -> str | None:
    pull = target.pull
    if pull is None or compared.base is None or pull.is_fork or target.event != "pull_request":
        return None
    if verdict.errors or not _has_something_to_commit(verdict):
        return None
    with PassedOver("offering a slash command"):  # The report still has the CLI's command.
        if not can_commit_to(compared.base.newest):
            return None
        # GitHub runs a comment's workflows from the default branch alone.
        default: str | None = compared.base.newest_commit
        if not pull.is_onto_default:
            default = branch_tip(action.api, pull.default_branch)
        if default and _is_set_up(compared.commits.tree(default).in_folder(""), action.settings):
            return pull.head
    return None


def _has_something_to_commit(verdict: Verdict) -> bool:
    return bool(verdict.to_accept) or any(result.baseline != "current" for result in verdict.results)


def _is_set_up(repository: Tree, settings: Settings) -> bool:
    steps = all_steps(repository, settings.action_name)
    return any("issue_comment" in step.events and _answers_for(step, settings) for step in steps)


def _answers_for(step: WorkflowStep, settings: Settings) -> bool:
    context = str(step.inputs.get("status-context") or "driftgate").lower()
    # Of a matrix's context, only the part before the expression is known.
    fixed, has_expression, _ = context.partition("${{")
    if has_expression:
        return settings.context.lower().startswith(fixed)
    return settings.context.lower() == context
