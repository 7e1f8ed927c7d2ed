"""The outcome of a preservation test, as text and as JSON."""

from dataclasses import dataclass
from typing import Any

from driftgate.preserve.checks import Check
from driftgate.preserve.losses import Difference, Loss
from driftgate.text import visible

_MARKS = {"passed": "pass", "failed": "FAIL", "skipped": "skip"}


@dataclass(frozen=True)
class Report:
    spec_version: str | None
    checks: list[Check]
    losses: list[Loss]
    differences: list[Difference]
    # Set when the client failed or had to be stopped.
    client_problem: str | None
    client_log: str

    @property
    def has_other_loss(self) -> bool:
        return bool(self.losses) or any(difference.is_loss for difference in self.differences)

    @property
    def passed(self) -> bool:
        has_failed_check = any(check.status == "failed" for check in self.checks)
        return not (has_failed_check or self.has_other_loss or self.client_problem)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": 1,
            "passed": self.passed,
            "specVersion": self.spec_version,
            "checks": [check._asdict() for check in self.checks],
            "losses": [loss._asdict() for loss in self.losses],
            "differences": [difference._asdict() for difference in self.differences],
            "client": {"problem": self.client_problem, "log": self.client_log},
        }

    def to_text(self) -> str:
        width = max(len(check.id) for check in self.checks)
        lines = [f"{_MARKS[check.status]}  {check.id:{width}}  {check.detail}" for check in self.checks]
        for heading, entries in (("Other losses:", self.losses), ("Differences in the JSON:", self.differences)):
            if entries:
                lines += ["", heading, *(f"  {entry.path}: {entry.description}" for entry in entries)]
        if self.client_problem:
            lines += ["", self.client_problem]
        if self.client_log:
            lines += ["", "The end of the client's output:", *(f"  | {line}" for line in self.client_log.splitlines())]
        counts = ", ".join(f"{sum(check.status == status for check in self.checks)} {status}" for status in _MARKS)
        beyond = " Something else was lost." if self.has_other_loss else ""
        lines += ["", f"{'Passed' if self.passed else 'Failed'}. Checks: {counts}.{beyond}"]
        return "\n".join(visible(line) for line in lines)
