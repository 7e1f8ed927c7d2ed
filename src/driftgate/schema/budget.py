"""How much work one schema may take.

Work is counted in steps and never in seconds, so the same schemas run out at the same point on any machine.
"""

# Far more than any real schema needs. Spending them all takes a few seconds.
STEPS_PER_SCHEMA = 1_000_000


class OutOfBudget(Exception):
    """The question stays undecided."""


class Budget:
    """The steps of one comparison. Each pair of schemas gets its own, so that no tool's verdict depends on another."""

    def __init__(self, steps: int = STEPS_PER_SCHEMA) -> None:
        self._allowed = steps
        self.used = 0

    @property
    def is_spent(self) -> bool:
        return self.used > self._allowed

    def tick(self, steps: int = 1) -> None:
        self.used += steps
        if self.used > self._allowed:
            # However large the last payment was, a spent budget always reads the same.
            self.used = self._allowed + 1
            raise OutOfBudget
