"""Records from before errors as content were recognised, which say "worked" of a result that may have been one."""

from collections.abc import Iterator
from dataclasses import replace

from driftgate.contract.calls import by_key
from driftgate.contract.model import Contract
from driftgate.contract.shape_differences import is_as_it_may_have_been
from driftgate.text import Sentence, say


def with_errors_settled(baseline: Contract, base_server: Contract) -> Contract:
    """The baseline, with each older record corrected by what the same call gives on the base server."""
    if not baseline.calls:
        return baseline
    on_base = by_key(base_server.calls)
    records = []
    for key, record in by_key(baseline.calls).items():
        seen = on_base.get(key)
        if seen is not None and is_as_it_may_have_been(record, seen):
            record = replace(seen, call=record.call)
        elif seen is not None and seen.outcome == "worked" and not seen.may_be_an_error:
            record = replace(record, may_be_an_error=False)
        records.append(record)
    return replace(baseline, calls=tuple(records))


def unsettled_error_notes(baseline: Contract, live: Contract) -> Iterator[Sentence]:
    """A note for each call that reads as an error, where nothing shows whether it always did."""
    seen = by_key(live.calls)
    for key, record in by_key(baseline.calls).items():
        if key in seen and is_as_it_may_have_been(record, seen[key]):
            words = "A call to {} reads as an error ({}), and the baseline is too old to say if it always did. Run {}."
            yield say(words, key.tool, seen[key].detail, "driftgate snapshot")
