"""Judging the calls that come after a broken one by themselves.

When a tool is renamed, the base's call to it fails, and the calls that build on it fail too or are never made. To
accept those failures would also accept whatever is really wrong with them. The change's own list has usually been
repaired, and so shows what they really do.
"""

from dataclasses import replace

from driftgate.contract.calls import by_key, calls_of, is_same_list
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.contract.shape_differences import has_lost


def without_knock_ons(baseline: Contract, live: Observation) -> Contract:
    """The contract to hold against the baseline."""
    if live.replayed is None or is_same_list(calls_of(live.replayed), calls_of(live.contract.calls)):
        return live.compared

    on_base = by_key(baseline.calls)
    relisted = by_key(live.contract.calls)
    records = []
    is_after_a_break = False
    for key, seen in by_key(live.replayed).items():
        if key in on_base and has_lost(on_base[key], seen):
            again = relisted.get(key)
            is_repeated = again is not None and again.call.expect == seen.call.expect
            if is_after_a_break and again and is_repeated and again.outcome not in ("unchecked", "unstable"):
                seen = again
            is_after_a_break = True
        records.append(seen)
    return replace(live.compared, calls=tuple(records))
