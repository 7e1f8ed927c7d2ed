"""What every report says in words: the headline, the counts and what to do next."""

from collections import Counter
from collections.abc import Iterator, Mapping
from shlex import quote
from typing import NamedTuple

from driftgate.compare.rules import CHANGE_TYPES, ChangeType
from driftgate.config.selection import DEFAULT_SERVER
from driftgate.contract.generated import GENERATED_STEPS
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.report.causes import once_each
from driftgate.report.entries import own_changes
from driftgate.report.words import FEW, counted, names
from driftgate.repository.project import baseline_path
from driftgate.text import Sentence, say

_SHORT_COMMIT = 7
_MOST_IDS = 250
# What is wrong with a baseline, said of one and of several.
_BASELINE_FAULTS = {
    "outdated": ("{} does not match the server.", "{} do not match their servers."),
    "edited": ("{} was edited, and does not match the server.", "{} were edited, and do not match their servers."),
    "deleted": ("{} was deleted, but its server remains.", "{} were deleted, but their servers remain."),
}


class Advice(NamedTuple):
    text: Sentence
    is_required: bool  # the check fails until it is followed


def status_line(verdict: Verdict) -> str:
    """The verdict in our own words alone, short enough for a commit status."""
    if verdict.errors:
        return "Could not check"
    if verdict.failing:
        return _failing_changes(verdict)
    if verdict.failing_hazards:
        return counted(len(verdict.failing_hazards), "client hazard")

    blocked = [result for result in verdict.results if verdict.fails_on_baseline(result)]
    if blocked and all(result.baseline == "absent" for result in blocked):
        return "No baseline"
    if blocked:
        return "The baseline is out of date"
    return _passing_changes(verdict)


def headline(verdict: Verdict) -> Sentence:
    """The status line, with the servers that it is about."""
    servers = [result.server for result in _results_concerned(verdict) if result.server != DEFAULT_SERVER]
    if not servers:
        return say(status_line(verdict))
    if verdict.errors:
        return say(f"{status_line(verdict)} {{}}", names(servers, FEW))
    return say(f"{status_line(verdict)}: {{}}", names(servers, FEW))


def own_counts(verdict: Verdict) -> Counter[ChangeType]:
    """How many changes of each type there are, without those that are the base's."""
    return Counter(change.type for change in once_each(member.finding for member in own_changes(verdict)))


def tally(verdict: Verdict) -> str:
    counts = own_counts(verdict)
    parts = [f"{counts[change_type]:,} {change_type}" for change_type in CHANGE_TYPES]
    if inherited := len(once_each(verdict.changes)) - counts.total():
        parts.append(f"{inherited:,} inherited")
    return " · ".join(parts)


def accept_command(verdict: Verdict) -> str:
    invocation = verdict.invocation
    flags = {**invocation.flags, "--server": invocation.server}
    # `accept` takes every breaking change unasked, so only a stricter level needs repeating.
    if flags.get("--fail-on") not in ("non-breaking", "patch"):
        flags["--fail-on"] = None
    return " ".join(["driftgate accept", *_ids_to_name(verdict), '--reason "why this is intended"']) + _spelled(flags)


def _ids_to_name(verdict: Verdict) -> list[str]:
    """A machine that cannot seal a server does not see what generated calls found, so it has to be told the ids."""
    findings = verdict.to_accept
    has_sealed = any(result.generated and result.generated.made for result in verdict.results)
    places = [finding.location for finding in findings]
    # A hazard about stdout has no steps, and the package is held to generated calls too.
    of_calls = any(place.side == "calls" and place.steps in (GENERATED_STEPS, ()) for place in places)
    of_the_package = any(place.surface == "package" for place in places)
    if not has_sealed or not (of_calls or of_the_package) or len(findings) > _MOST_IDS:
        return []
    return list(dict.fromkeys(finding.id for finding in findings))


def snapshot_command(verdict: Verdict) -> str:
    invocation = verdict.invocation
    command = "driftgate snapshot"
    if invocation.server:
        command += f" {quote(invocation.server)}"
    return command + _spelled({**invocation.flags, "--base": None, "--fail-on": None})


def slash_command(verdict: Verdict, name: str) -> str | None:
    """What to write as a comment on the pull request, if a workflow is there to read it."""
    if verdict.answerable_commit is None:
        return None
    return f"/driftgate {name} {verdict.answerable_commit[:_SHORT_COMMIT]}"


def baseline_advice(verdict: Verdict, *, for_comment: bool = False) -> Iterator[Advice]:
    """What to do about the baselines that need it. Those with the same fault share one sentence."""
    faulty: dict[tuple[str, bool], list[str]] = {}
    first_baselines = []
    for result in verdict.results:
        is_required = verdict.fails_on_baseline(result)
        if result.baseline == "outdated" and _needs_no_snapshot(verdict, result, is_required):
            continue
        if result.baseline != "current":
            faulty.setdefault((result.baseline, is_required), []).append(baseline_path(result.server))
        elif result.missing_baseline:
            first_baselines.append(baseline_path(result.server))

    for (state, is_required), paths in faulty.items():
        if state == "absent":
            fault, files = say("There is no baseline yet."), names(paths, FEW)
        else:
            fault, files = _said_of(paths, *_BASELINE_FAULTS[state]), say("it" if len(paths) == 1 else "them")
        remedy = say("Run {} and commit {}.", snapshot_command(verdict), files)
        if for_comment and (comment := slash_command(verdict, "snapshot")):
            remedy = say("{} Or comment {}, which does both.", remedy, comment)
        yield Advice(say("{} {}", fault, remedy), is_required)
    if first_baselines:
        one = "Once {} is merged, later changes are compared with it."
        several = "Once {} are merged, later changes are compared with them."
        yield Advice(_said_of(first_baselines, one, several), is_required=False)


def _needs_no_snapshot(verdict: Verdict, result: ServerResult, is_required: bool) -> bool:
    """`accept` refreshes the baseline too. And where the base runs, a harmless change is guarded once it is merged."""
    if verdict.base and verdict.to_accept:
        return True
    return result.base_server.contract is not None and not is_required


def remarks(verdict: Verdict) -> list[str]:
    found = [verdict.origin, *verdict.notes, *verdict.warnings]
    for result in verdict.results:
        found += [*result.notes, *result.asides]
    return [remark for remark in dict.fromkeys(found) if remark]


def growth(verdict: Verdict) -> str | None:
    sizes = [result.tokens for result in verdict.results if result.tokens]
    old = sum(before for before, _ in sizes)
    new = sum(after for _, after in sizes)
    if old == new:
        return None
    verb = "grew" if new > old else "shrank"
    return f"The tool list {verb} from about {old:,} to {counted(new, 'token')}."


def coverage(verdict: Verdict) -> str | None:
    """How many tools the listed calls reach, over all the servers that list any."""
    covered = [result.calls for result in verdict.results if result.calls and result.calls.made]
    if not covered:
        return None
    made = sum(calls.made for calls in covered)
    tools = sum(calls.tools for calls in covered)
    of = sum(calls.of for calls in covered)
    verb = "covers" if made == 1 else "cover"
    return f"{counted(made, 'call')} {verb} {tools:,} of {counted(of, 'tool')}."


def _failing_changes(verdict: Verdict) -> str:
    counts = Counter(change.type for change in once_each(verdict.failing))
    worst = min(counts, key=CHANGE_TYPES.index)
    line = counted(counts[worst], f"{worst} change")
    if accepted := sum(change.accepted for change in once_each(verdict.changes)):
        return f"{line}, and {accepted} more accepted"
    return line


def _passing_changes(verdict: Verdict) -> str:
    changes = once_each(member.finding for member in own_changes(verdict))
    unaccepted = [change for change in changes if change.type == "breaking" and not change.accepted]
    if unaccepted:
        return f"{counted(len(unaccepted), 'breaking change')}, allowed by fail-on"

    accepted = [change for change in changes if change.accepted]
    if accepted and all(change.type == "breaking" for change in accepted):
        return f"{counted(len(accepted), 'breaking change')} accepted"
    if accepted:
        return f"{counted(len(accepted), 'change')} accepted"
    if accepted_hazards := {hazard.id for hazard in verdict.hazards if hazard.accepted}:
        return f"{counted(len(accepted_hazards), 'client hazard')} accepted"
    if verdict.changes:
        return "No breaking changes"
    if any(result.missing_baseline and not result.base_server.ran for result in verdict.results):
        return "No baseline to compare with yet"
    return "No changes"


def _results_concerned(verdict: Verdict) -> list[ServerResult]:
    """The servers that decide the verdict."""
    results = verdict.results
    failing = {change.id for change in verdict.failing}
    if verdict.errors:
        concerned = [result for result in results if result.error]
    elif failing:
        concerned = [result for result in results if any(change.id in failing for change in result.changes)]
    elif failing_servers := {hazard.server for hazard in verdict.failing_hazards}:
        concerned = [result for result in results if result.server in failing_servers]
    elif verdict.passed:
        concerned = [result for result in results if result.changes]
    else:
        concerned = [result for result in results if verdict.fails_on_baseline(result)]
    return concerned or results


def _said_of(paths: list[str], one: str, several: str) -> Sentence:
    if len(paths) == 1:
        return say(one, paths[0])
    return say(several, names(paths, FEW))


def _spelled(flags: Mapping[str, str | None]) -> str:
    return "".join(f" {flag} {quote(value)}" for flag, value in flags.items() if value)
