"""Saying how far the generated calls got, and what would take them further."""

from collections.abc import Iterator

from driftgate.contract.generated import GeneratedCalls, Unreached
from driftgate.policy.verdict import Verdict
from driftgate.report.words import FEW, counted, names
from driftgate.text import Sentence, say, shorten

_REASON_CHARACTERS = 160
_NAME_CHARACTERS = 100
_NAMES_IN_A_LINE = 8


def reach_line(verdict: Verdict) -> str | None:
    """Over all the servers that got generated calls."""
    records = [result.generated for result in verdict.results if result.generated and result.generated.made]
    made = sum(record.made for record in records)
    reached = sum(record.reached for record in records)
    of = sum(record.of for record in records)
    if not made:
        return None
    return f"{counted(made, 'sealed call')} reached {reached:,} of {counted(of, 'tool')}."


def unreached_lines(verdict: Verdict, limit: int) -> list[Sentence]:
    """One for each reason that something was not reached, and then one for what the budgets left out."""
    lines = [line for result in verdict.results if result.generated for line in _lines(result.generated)]
    if len(lines) > limit:
        lines[limit:] = [say(f"The JSON report has {counted(len(lines) - limit, 'more reason')}.")]
    return lines


def _lines(record: GeneratedCalls) -> Iterator[Sentence]:
    by_reason: dict[str, list[Unreached]] = {}
    for each in record.unreached:
        by_reason.setdefault(each.reason, []).append(each)
    for reason, group in by_reason.items():
        subject = _some([each.target.name for each in group], _NAMES_IN_A_LINE)
        line = say("{}: {}", subject, shorten(reason, _REASON_CHARACTERS))
        if keys := [f"{each.target.name}.{field}" for each in group for field in each.fields]:
            line = say("{} · It may help to give {} under {}.", line, _some(keys, FEW), "generated-calls.values")
        yield line
    if record.left_out:
        yield say("The budget of calls did not cover all of {}.", _some(list(record.left_out), _NAMES_IN_A_LINE))


def _some(values: list[str], limit: int) -> Sentence:
    return names([shorten(value, _NAME_CHARACTERS) for value in values], limit)
