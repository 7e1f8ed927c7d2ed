"""What every report says in words: the headline, the counts and what to do next."""

from collections.abc import Iterator, Mapping
from shlex import quote

from driftgate.compare.rules import CHANGE_TYPES
from driftgate.config.selection import DEFAULT_SERVER
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.repository.project import baseline_path
from driftgate.text import Sentence, listing, say


def accept_command(verdict: Verdict) -> str:
    server, flags = verdict.invocation
    # `accept` takes every breaking change unasked, so only a stricter level needs repeating.
    level = flags.get("--fail-on") if flags.get("--fail-on") in ("non-breaking", "patch") else None
    return 'driftgate accept --reason "why this is intended"' + _spelled(
        {**flags, "--fail-on": level, "--server": server}
    )


def snapshot_command(verdict: Verdict) -> str:
    server, flags = verdict.invocation
    name = f" {quote(server)}" if server else ""
    return f"driftgate snapshot{name}" + _spelled({**flags, "--base": None, "--fail-on": None})


def _spelled(flags: Mapping[str, str | None]) -> str:
    return "".join(f" {flag} {quote(value)}" for flag, value in flags.items() if value)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def status_line(verdict: Verdict) -> str:
    """The verdict in our own words alone, short enough for a commit status."""
    if verdict.errors:
        return "Could not check"
    accepted = [change for change in verdict.changes if change.accepted]
    noun = "breaking change" if all(change.type == "breaking" for change in accepted) else "change"
    also_accepted = f"{counted(len(accepted), noun)} accepted" if accepted else ""
    if verdict.failing:
        worst = min((change.type for change in verdict.failing), key=CHANGE_TYPES.index)
        failing = counted(sum(change.type == worst for change in verdict.failing), f"{worst} change")
        return f"{failing}, and {len(accepted)} more accepted" if accepted else failing
    if blocked := [result for result in verdict.results if verdict.fails_on_baseline(result)]:
        return "No baseline" if all(r.baseline == "absent" for r in blocked) else "The baseline is out of date"
    if verdict.fails_on_hazards:
        return counted(len(verdict.hazards), "client hazard")
    if unaccepted := sum(change.type == "breaking" and not change.accepted for change in verdict.changes):
        return f"{counted(unaccepted, 'breaking change')}, allowed by fail-on"
    if accepted or verdict.changes:
        return also_accepted or "No breaking changes"
    return "No baseline to compare with yet" if any(r.missing_baseline for r in verdict.results) else "No changes"


def headline(verdict: Verdict) -> Sentence:
    concerned = [r for r in verdict.results if r.error] or [r for r in verdict.results if _is_at_fault(verdict, r)]
    names = [result.server for result in concerned or verdict.results if result.server != DEFAULT_SERVER]
    if not names:
        return say(status_line(verdict))
    return say(f"{status_line(verdict)}{'' if verdict.errors else ':'} {{}}", listing(names, 3))


def tally(verdict: Verdict) -> str:
    return " · ".join(f"{verdict.count(change_type):,} {change_type}" for change_type in CHANGE_TYPES)


def baseline_advice(verdict: Verdict) -> Iterator[tuple[Sentence, bool]]:
    """What to do about each baseline that needs it, and whether the check fails until then."""
    for result in verdict.results:
        path, fails = baseline_path(result.server), verdict.fails_on_baseline(result)
        command = snapshot_command(verdict)
        states = {
            "absent": say("There is no baseline yet. Run {} and commit {}.", command, path),
            "outdated": say("{} does not match the server. Run {} and commit it.", path, command),
            "edited": say("{} was edited, and does not match the server. Run {} and commit it.", path, command),
            "deleted": say("{} was deleted, but its server remains. Run {} and commit it.", path, command),
        }
        if result.baseline in states:
            yield states[result.baseline], fails
        elif result.missing_baseline:
            yield say("Once {} is merged, later changes are compared with it.", path), False


def remarks(verdict: Verdict) -> Iterator[str]:
    yield from filter(None, [verdict.origin])
    yield from verdict.notes
    yield from verdict.warnings
    yield from dict.fromkeys(note for result in verdict.results for note in result.notes)


def growth(verdict: Verdict) -> str | None:
    sizes = [result.tokens for result in verdict.results if result.tokens]
    old, new = sum(size[0] for size in sizes), sum(size[1] for size in sizes)
    if old == new:
        return None
    verb = "grew" if new > old else "shrank"
    return f"The tool list {verb} by an estimated {counted(abs(new - old), 'token')}, from {old:,} to {new:,}."


def _is_at_fault(verdict: Verdict, result: ServerResult) -> bool:
    failing = {change.id for change in verdict.failing}
    if failing:
        return any(change.id in failing for change in result.changes)
    return verdict.fails_on_baseline(result) or (verdict.passed and bool(result.changes))
