"""Comparing what the listed calls did on two servers."""

from driftgate.compare.calls.coverage import CallCoverage, coverage
from driftgate.compare.calls.findings import with_call_changes
from driftgate.compare.calls.knock_ons import without_knock_ons
from driftgate.compare.calls.staleness import are_calls_stale

__all__ = ["CallCoverage", "are_calls_stale", "coverage", "with_call_changes", "without_knock_ons"]
