"""What the base server's calls show, beside the change's, that no baseline can."""

from collections.abc import Sequence

from driftgate.contract.calls import CallRecord, Filling
from driftgate.contract.shape_differences import Difference, Steps
from driftgate.contract.shapes import CONTENT, STRUCTURED

# When one of these empties, something was mended.
_COMPLAINTS = frozenset({"error", "errors", "warning", "warnings", "stderr"})


def hollowed_places(on_base: Sequence[CallRecord | None], on_change: Sequence[CallRecord | None]) -> list[Difference]:
    """The places that one call filled in each run of the base, and left null, empty or out in each of the change."""
    before, after = [_fillings(record) for record in on_base], [_fillings(record) for record in on_change]
    hollowed: dict[Steps, Difference] = {}
    for steps, filling in after[0].items():
        was_filled = all(run.get(steps) == "filled" for run in before)
        stays_hollow = all(run.get(steps, "filled") != "filled" for run in after)
        if filling != "filled" and was_filled and stays_hollow and _COMPLAINTS.isdisjoint(steps):
            hollowed[steps] = Difference(filling, steps)
    if (CONTENT,) in hollowed:
        # Frameworks repeat a tool's prose under one of these keys.
        hollowed.pop((STRUCTURED, "result"), None)
        hollowed.pop((STRUCTURED, "content"), None)
    return list(hollowed.values())


def _fillings(record: CallRecord | None) -> dict[Steps, Filling]:
    if record is None or record.outcome != "worked" or record.live is None:
        return {}
    return {place.steps: place.filling for place in record.live.places}
