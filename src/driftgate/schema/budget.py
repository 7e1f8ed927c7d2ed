"""The time that a question may take."""

from time import monotonic


class OutOfBudget(Exception):
    """The question stays undecided."""


class Budget:
    def __init__(self, seconds: float) -> None:
        self._deadline = monotonic() + seconds

    def tick(self) -> None:
        if monotonic() > self._deadline:
            raise OutOfBudget
