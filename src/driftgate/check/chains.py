"""Accepting a break that was made in several accepted steps.

A limit that fell from 100 to 50 on `develop`, and then to 20, falls from 100 to 20 in the pull request to `main`.
Nobody accepted that. But each acceptance names the commit that it was made against, so the steps can be found again.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from driftgate.check.baselines import read_baseline
from driftgate.check.comparison import ServerComparison
from driftgate.compare.changes import SchemaChange
from driftgate.compare.rules import ChangeType
from driftgate.contract.model import Contract
from driftgate.errors import PassedOver
from driftgate.policy.acceptances import Acceptance, reasons_by_id
from driftgate.policy.apply import judged
from driftgate.policy.verdict import ServerResult
from driftgate.repository.commit_tree import CommitTree
from driftgate.repository.git import COMMIT_ID
from driftgate.repository.project import find_baseline

_MAX_WAYPOINTS = 30

# The changes from one contract to another that fail the policy or were accepted.
Breaks = Callable[[Contract, Contract], list[SchemaChange]]


class _Route(NamedTuple):
    at: Contract
    passed: list[SchemaChange]  # the breaks on the way here


def chained_reasons(
    start: Contract,
    result: ServerResult,
    acceptances: list[Acceptance],
    history: CommitTree,
    comparison: ServerComparison,
    failing_types: tuple[ChangeType, ...],
) -> dict[str, str]:
    """A reason for each failing change of the result that is made up of accepted steps alone."""
    if not acceptances or result.live is None:
        return {}
    reasons = reasons_by_id(acceptances)
    failing = []
    for change in judged(result.changes, comparison.policy, reasons):
        if change.reason is not None:
            reasons[change.id] = change.reason
        elif change.type in failing_types:
            failing.append(change)
    if not failing:
        return {}

    # A deprecation counts where the base announced it, and not where only a step on the way did.
    policy = replace(comparison.policy, allow_deprecated_removal=False)

    def breaks(old: Contract, new: Contract) -> list[SchemaChange]:
        changes = judged(comparison.changes(result.server, old, new), policy, reasons)
        return [change for change in changes if change.type in failing_types]

    stops = _waypoints(history, acceptances, result.server)
    on_the_way = _find_route(start, stops, result.live.contract, {change.id for change in failing}, breaks)
    return _reasons_along(on_the_way or [], failing)


def _waypoints(tree: CommitTree, acceptances: list[Acceptance], server: str) -> list[Contract]:
    """The server's baseline at each commit that an acceptance was made against."""
    commits = sorted({acceptance.base or "" for acceptance in acceptances} - {tree.commit})
    contracts = []
    for commit in list(filter(COMMIT_ID.fullmatch, commits))[:_MAX_WAYPOINTS]:
        # Without this step the break stays unaccepted, which is the safe side.
        with PassedOver(f"the baseline at {commit}"):
            baseline = read_baseline(find_baseline(tree.at_commit(commit), server))
            if baseline and baseline.contract and baseline.contract not in contracts:
                contracts.append(baseline.contract)
    return contracts


def _reasons_along(on_the_way: list[SchemaChange], failing: list[SchemaChange]) -> dict[str, str]:
    still_open = [step for step in on_the_way if not step.accepted]
    reasons = {}
    for change in failing:
        if not _is_in_listing(change) or any(step.id == change.id for step in still_open):
            continue
        if reason := _reason_for(change, on_the_way):
            reasons[change.id] = reason
    return reasons


def _find_route(
    start: Contract, stops: list[Contract], end: Contract, failing_ids: set[str], breaks: Breaks
) -> list[SchemaChange] | None:
    """The breaks along a way on which each is accepted, or is one that the check reports anyway."""

    def step(route: _Route, to: Contract) -> _Route | None:
        found = breaks(route.at, to)
        if all(change.accepted or change.id in failing_ids for change in found):
            return _Route(to, route.passed + found)
        return None

    routes = [_Route(start, [])]
    unreached = [stop for stop in stops if stop != start]
    for route in routes:
        for stop in list(unreached):
            if longer := step(route, stop):
                routes.append(longer)
                unreached.remove(stop)

    arrivals = [step(route, end) for route in routes[1:]]
    ways = [arrival.passed for arrival in arrivals if arrival]
    return min(ways, key=_count_open, default=None)


def _is_in_listing(change: SchemaChange) -> bool:
    """Only of a listing can the baselines on the way show every step. A call may have been dropped from them."""
    return change.location.side != "calls" and change.location.surface not in ("package", "project")


def _count_open(way: list[SchemaChange]) -> int:
    return sum(not change.accepted for change in way)


def _reason_for(change: SchemaChange, steps: list[SchemaChange]) -> str:
    """The reasons of the steps at the change's own place or, failing that, of those on its tool."""
    accepted = [step for step in steps if step.accepted and step.location.item == change.location.item]
    nearest = [step for step in accepted if step.location == change.location] or accepted
    return "; ".join(dict.fromkeys(step.reason or "" for step in nearest))
