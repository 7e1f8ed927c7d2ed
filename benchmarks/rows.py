"""The rows of the speed table: each is a figure, and the goal that it is held to."""

import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.processes import fresh_folder
from benchmarks.publish import table

_TIMES = "\N{MULTIPLICATION SIGN}"


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    result: str
    goal: str = ""
    is_met: bool = True

    def cells(self) -> list[str]:
        goal = self.goal
        if not self.is_met:
            goal += ", **missed**"
        return [self.work, self.measured, self.result, goal]


def as_table(rows: list[Row]) -> str:
    return table(["Work", "Measured", "Result", "At most"], [row.cells() for row in rows], text_columns=2)


def duration(seconds: float) -> str:
    if abs(seconds) < 1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.2f} s"


def ratio(work: str, seconds: float, reference: float, limit: float | None = None) -> Row:
    measured = f"{duration(seconds)} / {duration(reference)}"
    result = f"{seconds / reference:.2f}{_TIMES}"
    if limit is None:
        return Row(work, measured, result)
    return Row(work, measured, result, f"{limit:g}{_TIMES}", seconds / reference <= limit)


def added(work: str, seconds: float, reference: float, limit: float | None = None) -> Row:
    measured = f"{duration(seconds)} \N{MINUS SIGN} {duration(reference)}"
    result = duration(seconds - reference)
    if limit is None:
        return Row(work, measured, result)
    return Row(work, measured, result, duration(limit), seconds - reference <= limit)


def announced_folder(name: str) -> Path:
    print("Timing", name, file=sys.stderr)
    return fresh_folder("speed", name)
