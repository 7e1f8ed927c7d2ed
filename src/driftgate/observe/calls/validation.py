"""Holding values to a server's schemas, in a process that can be killed: both come from the server."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from driftgate.schema import engine
from driftgate.worker.worker import Stopped, run_each

_SECONDS_EACH = 5
_MOST_STOPPED = 2
_MAX_FAULTS = 50


class Check(NamedTuple):
    schema: Any
    value: Any


def faults_of_each(checks: Sequence[Check]) -> list[list[engine.Fault] | None]:
    """Where each schema rejects its value. `None` stands for a check that a limit on time or memory ended."""
    outcomes = run_each(_faults, checks, _SECONDS_EACH, _MOST_STOPPED)
    return [None if isinstance(outcome, Stopped) else outcome for outcome in outcomes]


def _faults(check: Check) -> list[engine.Fault]:
    # A schema that cannot be read is a fault of the listing, and is reported there.
    found = engine.faults(check.schema, check.value) or []
    return found[:_MAX_FAULTS]
