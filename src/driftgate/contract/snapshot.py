"""The snapshot that one run hands to another: a fresh baseline, with what only that run observed."""

from driftgate.contract.baseline import OBSERVED, as_bytes, as_document, damaged
from driftgate.contract.call_format import calls_as_json, calls_from_json
from driftgate.contract.damage import Damage, expect, members, texts
from driftgate.contract.model import Contract, Item
from driftgate.contract.observation import Observation
from driftgate.text import shorten

_MAX_WARNINGS = 100
_WARNING_CHARACTERS = 1_000


def serialise_snapshot(observation: Observation) -> bytes:
    observed: Item = {}
    if observation.skipped_calls:
        # Records that were only carried over must not pass for results in the run that reads them.
        observed["replayed"] = []
    elif observation.replayed is not None:
        observed["replayed"] = calls_as_json(observation.replayed, with_details=True)
    if observation.package is not None:
        observed["package"] = observation.package
    if observation.warnings:
        observed["warnings"] = observation.warnings

    document = as_document(observation.contract)
    if observed:
        document[OBSERVED] = observed
    return as_bytes(document)


def from_snapshot(document: Item, contract: Contract, source: str) -> Observation:
    """`contract` is the document, read as a baseline. A fork may have written the file, so no part is trusted."""
    try:
        observed = members(document.get(OBSERVED, {}), ("replayed", "package", "warnings"), OBSERVED)
        warnings = texts(observed.get("warnings", []), f"{OBSERVED}.warnings")
        package = replayed = None
        if "package" in observed:
            package = expect(observed["package"], dict, f"{OBSERVED}.package")
        if "replayed" in observed:
            replayed = calls_from_json(observed["replayed"], f"{OBSERVED}.replayed")
    except Damage as damage:
        raise damaged(source, damage) from None
    shown = tuple(shorten(warning, _WARNING_CHARACTERS) for warning in warnings[:_MAX_WARNINGS])
    return Observation(contract, shown, package, replayed)
