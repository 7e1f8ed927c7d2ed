"""How much of a server the calls of one run reached."""

from typing import NamedTuple

from driftgate.contract.calls import by_key
from driftgate.contract.model import tool_names
from driftgate.contract.observation import Observation


class CallCoverage(NamedTuple):
    made: int
    tools: int  # how many of the server's tools had a call that worked, since only such a call guards anything
    of: int  # how many it has


def coverage(live: Observation) -> CallCoverage:
    """Counts the baseline's calls and those that the change adds, each once."""
    names = tool_names(live.contract.tools)
    if live.skipped_calls:
        return CallCoverage(0, 0, len(names))
    records = by_key(live.contract.calls) | by_key(live.replayed)
    made = [record for record in records.values() if record.outcome != "unchecked"]
    covered = names.intersection(record.call.tool for record in made if record.outcome == "worked")
    return CallCoverage(len(made), len(covered), len(names))
