"""Comparing what the listed calls did on two servers."""

from driftgate.compare.calls.coverage import CallCoverage, coverage
from driftgate.compare.calls.findings import with_call_changes, with_same_day_changes
from driftgate.compare.calls.knock_ons import without_knock_ons
from driftgate.compare.calls.older_records import unsettled_error_notes, with_errors_settled
from driftgate.compare.calls.staleness import are_calls_stale

__all__ = [
    "CallCoverage",
    "are_calls_stale",
    "coverage",
    "unsettled_error_notes",
    "with_call_changes",
    "with_errors_settled",
    "with_same_day_changes",
    "without_knock_ons",
]
