"""The one place where a policy and acceptances meet findings. Every finding of every check passes through it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from driftgate.compare.changes import SchemaChange
from driftgate.compare.contracts import in_order
from driftgate.policy.model import Policy
from driftgate.policy.verdict import ServerResult
from driftgate.text import say

DEPRECATED_REASON = say("It was deprecated before, and {} is set.", "allow-deprecated-removal")


def apply_policy(result: ServerResult, policy: Policy, reasons: Mapping[str, str]) -> ServerResult:
    """`reasons` holds the reason for each accepted id."""
    hazards = []
    for found in result.hazards:
        hazard = replace(found, server=result.server, fails=policy.fails_on(found))
        if not policy.ignores(hazard.location) and (hazard.fails or not hazard.is_known_kind):
            hazards.append(replace(hazard, accepted=hazard.id in reasons, reason=reasons.get(hazard.id)))
    return replace(result, changes=judged(result.changes, policy, reasons), hazards=hazards)


def judged(changes: Iterable[SchemaChange], policy: Policy, reasons: Mapping[str, str]) -> list[SchemaChange]:
    """The changes that the policy does not ignore, with the type that it gives them, worst first."""
    kept = []
    for change in changes:
        if policy.ignores(change.location):
            continue
        if change.rule in policy.rules:
            change = replace(change, type=policy.rules[change.rule])
        if change.id in reasons:
            change = replace(change, accepted=True, reason=reasons[change.id])
        elif change.was_deprecated and policy.allow_deprecated_removal:
            # It stays a break, so that the next release is still a major one.
            change = replace(change, accepted=True, reason=DEPRECATED_REASON)
        kept.append(change)
    return in_order(kept)
