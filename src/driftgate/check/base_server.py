"""The base server's part in a check: whether there is one to run, and how the change compares with it."""

from dataclasses import replace

from driftgate.check.comparison import ServerComparison
from driftgate.check.identity.servers import MatchedServer
from driftgate.check.request import Request
from driftgate.compare.calls import with_errors_settled
from driftgate.compare.changes import SchemaChange
from driftgate.config.published import published_copy
from driftgate.config.selection import Selection
from driftgate.contract.model import Contract
from driftgate.contract.observation import BaseServer, Observation
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.observe.plan import BaseToRun, Plan
from driftgate.policy.model import Policy
from driftgate.policy.verdict import ServerResult
from driftgate.repository.project import config_in
from driftgate.repository.revisions import revision_of
from driftgate.repository.trees import Tree
from driftgate.text import Sentence, say

NEW_SERVER = say("the base's config has no such server.")


def with_base_to_run(plan: Plan, request: Request, server: MatchedServer, policy: Policy) -> Plan:
    if reason := why_nothing_else_runs(request, server.spec, policy):
        return replace(plan, no_base_reason=reason)
    assert request.checkout is not None
    tree = server.base.baselines
    try:
        spec = spec_at(tree, server.base_spec.name if server.base_spec else server.name, request.selection)
        if spec is None:
            return replace(plan, no_base_reason=NEW_SERVER)
        if not spec.command:
            return replace(plan, no_base_reason=say("the base's config has no {}.", "command"))
        revision = revision_of(tree, server.base.name, request.checkout)
    except EvolutionError as error:
        return replace(plan, no_base_reason=say("it could not be read. {}", error.message))
    if server.base_spec is None:
        # The base has no config, so one that the change adds cannot keep a tool from being called.
        generated, why_none = request.generated_calls(spec, policy)
        plan = replace(plan, generated=generated, no_generated_reason=why_none)
    return replace(plan, base=BaseToRun(revision, spec, revision.equals_working_tree))


def why_nothing_else_runs(request: Request, spec: ServerSpec, policy: Policy) -> Sentence | None:
    """Why no other version of this server is run, be it the base or a release."""
    if not policy.run_base:
        return say("{} is false.", "run-base")
    if request.skipped.base:
        return say("it was skipped ({}). CI runs it.", "--no-run-base")
    if request.selection.is_supplied or request.checkout is None:
        return say("a snapshot stands in for the server, and records no run of the base.")
    if not spec.command:
        return say("somebody else runs the server at its {}. Give it a {} too.", "url", "command")
    if copy := published_copy(spec, request.shared_setup):
        return say("the server is {}. Start it from the project's source.", copy)
    return None


def spec_at(tree: Tree, name: str, selection: Selection) -> ServerSpec | None:
    """How a revision starts the server: by its own config, under the flags or inputs of this run."""
    return next(iter(replace(selection, name=name).servers(config_in(tree))), None)


def base_of(live: Observation, plan: Plan, policy: Policy) -> BaseServer:
    """A snapshot may carry a base server. It counts only where the policy wants one."""
    if live.base is None or not policy.run_base:
        return BaseServer(reason=plan.no_base_reason)
    return live.base


def compared_beside_base(
    server: str, baseline: Contract | None, live: Observation, base: Contract, comparison: ServerComparison
) -> ServerResult:
    """The baseline's breaks, and whatever else differs from the base server.

    A finding that the base has against the baseline too is marked as inherited. The calls observer judges the calls,
    apart from what only stateless clients meet: each side has confirmed that on a second start.
    """
    result = comparison.result(server, base, live)
    own = [change for change in result.changes if change.location.side != "calls" or change.audience]
    if baseline is None:
        return replace(result, changes=own, missing_baseline=True)

    baseline = with_errors_settled(baseline, base)
    against_baseline = comparison.result(server, baseline, live)
    bases = comparison.changes(server, baseline, base, was_replayed=True)
    base_ids = {change.id for change in bases}
    own_by_id = {change.id: change for change in own}

    may_excuse = live.base is not None and live.base.may_excuse
    changes = []
    notes = [*against_baseline.notes, *result.notes]
    for change in against_baseline.changes:
        is_break, is_of_a_call = comparison.is_break(change), change.location.side == "calls"
        if change.id in base_ids and is_of_a_call and is_break and change.audience and may_excuse:
            notes.append(
                say("{}: {} The base has this too, so it is not this change's.", change.path, change.description)
            )
        elif change.id in base_ids and not (is_of_a_call and is_break):
            changes.append(replace(change, inherited=say("The base has this too, and its baseline lacks it.")))
        elif is_break or is_of_a_call or change.id in own_by_id:
            was_deprecated = change.was_deprecated or own_by_id.get(change.id, change).was_deprecated
            changes.append(replace(change, was_deprecated=was_deprecated))

    ids = {change.id for change in changes}
    reported = [change for change in changes if comparison.is_break(change) and not change.inherited]
    undone = [change for change in bases if comparison.is_break(change) and change.id not in ids]
    for change in own:
        is_covered = comparison.is_break(change) and any(_is_at(change, other) for other in (*reported, *undone))
        if change.id not in ids and not is_covered:
            changes.append(change)
    return replace(result, changes=changes, notes=list(dict.fromkeys(notes)))


def _is_at(change: SchemaChange, other: SchemaChange) -> bool:
    """Whether two findings are about the same thing, which one of them may know by its new name."""
    if change.path == other.path:
        return True
    if other.renamed_to is None:
        return False
    *steps, _ = other.location.steps or ("",)
    if other.location.steps:
        return change.location == replace(other.location, steps=(*steps, other.renamed_to))
    return change.location == replace(other.location, item=other.renamed_to)


def without_inherited(result: ServerResult, comparison: ServerComparison) -> ServerResult:
    """The base's harmless changes are only counted. Its breaks of the baseline stay."""
    kept = [change for change in result.changes if not change.inherited or comparison.is_break(change)]
    left_out = [
        change for change in result.changes if change not in kept and not comparison.policy.ignores(change.location)
    ]
    if not left_out:
        return replace(result, changes=kept)
    words = "1 change is" if len(left_out) == 1 else f"{len(left_out):,} changes are"
    aside = say(f"{words} already on the base, and left out here.")
    return replace(result, changes=kept, asides=[*result.asides, aside])


def with_what_was_not_checked(result: ServerResult, base: BaseServer, plan: Plan) -> ServerResult:
    """A base that was meant to run and did not is news. One that never runs is only mentioned."""
    if base.has_changes_dependencies:
        words = (
            "The base ran on this change's dependencies, so what they change in a call is not checked. Install in {}."
        )
        result = replace(result, asides=[*result.asides, say(words, "setup")])
    if base.lacks and any(change.rule == "call-fails" for change in result.changes):
        words = "The base's copy lacks {}, which git does not have. So a call that fails there too is not excused."
        result = replace(result, asides=[*result.asides, say(words, base.lacks)])
    if base.contract is not None or base.reason == NEW_SERVER:
        return result
    words = "The base did not run, so the baseline alone decides, and what it lacks is not checked. The reason: {}"
    note = say(words, base.reason)
    if plan.base is None:
        return replace(result, asides=[*result.asides, note])
    return replace(result, notes=[*result.notes, note])
