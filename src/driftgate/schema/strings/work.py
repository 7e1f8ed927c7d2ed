"""Counting the work of automata. Its unit is much finer than a budget's step."""

from driftgate.schema.budget import Budget

_WORK_PER_STEP = 12


class TooComplexError(Exception):
    """One search or match needs more work than it is allowed. The comparison as a whole goes on."""


class Meter:
    """Adds work up, and pays for it from a budget in whole steps."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._unpaid = 0

    def spend(self, work: int) -> None:
        self._unpaid += work
        if self._unpaid >= _WORK_PER_STEP:
            steps, self._unpaid = divmod(self._unpaid, _WORK_PER_STEP)
            self._budget.tick(steps)
