"""The snapshot that one run hands to another: a fresh baseline, with what only that run observed."""

from dataclasses import replace
from typing import Any

from driftgate.contract.baseline import OBSERVED, as_bytes, as_document, damaged, from_baseline
from driftgate.contract.call_format import calls_as_json, calls_from_json
from driftgate.contract.damage import Damage, expect, texts
from driftgate.contract.equality import sorted_json
from driftgate.contract.model import Contract, Item
from driftgate.contract.observation import BaseServer, Observation
from driftgate.text import shorten

_MAX_WARNINGS = 100
_WARNING_CHARACTERS = 1_000


def serialise_snapshot(observation: Observation) -> bytes:
    import msgspec

    document = as_document(observation.contract)
    observed: Item = msgspec.to_builtins(dict(observation.records), enc_hook=str, order="deterministic")
    if observation.skipped_calls:
        # Records that were only carried over must not pass for results in the run that reads them.
        observed["replayed"] = []
    elif observation.replayed is not None:
        observed["replayed"] = calls_as_json(observation.replayed, with_details=True)
    if observation.replayed_statelessly is not None:
        observed["replayedStatelessly"] = calls_as_json(observation.replayed_statelessly, with_details=True)
    if observation.warnings:
        observed["warnings"] = observation.warnings
    if base := observation.base:
        observed["base"] = vars(base) | {"contract": base.contract and _without_shared(base.contract, document)}
    if observation.release:
        observed["release"] = as_document(observation.release)

    if observed:
        document[OBSERVED] = observed
    return as_bytes(document)


def from_snapshot(document: Item, contract: Contract, source: str) -> Observation:
    """`contract` is the document, read as a baseline. A fork may have written the file, so no part is trusted.

    The keys that are not read here are the observers' records, and each observer checks its own.
    """
    observed = dict(document.get(OBSERVED, {}))
    try:
        warnings = texts(observed.pop("warnings", []), f"{OBSERVED}.warnings")
        shown = tuple(shorten(warning, _WARNING_CHARACTERS) for warning in warnings[:_MAX_WARNINGS])
        seen = Observation(contract, shown, release=_contract(observed.pop("release", None), "release", source))
        if "replayed" in observed:
            seen = replace(seen, replayed=calls_from_json(observed.pop("replayed"), f"{OBSERVED}.replayed"))
        if "replayedStatelessly" in observed:
            records = calls_from_json(observed.pop("replayedStatelessly"), f"{OBSERVED}.replayedStatelessly")
            seen = replace(seen, replayed_statelessly=records)
        if "base" in observed:
            seen = replace(seen, base=_base_server(observed.pop("base"), document, source))
    except Damage as damage:
        raise damaged(source, damage) from None
    return replace(seen, records=observed)


def _without_shared(contract: Contract, document: Item) -> Item:
    """The base's parts are mostly the change's. Each of those is `null`, which halves the file."""
    return {key: None if _is_same(value, document.get(key)) else value for key, value in as_document(contract).items()}


def _is_same(one: Any, other: Any) -> bool:
    return sorted_json(one) == sorted_json(other)


def _base_server(base: Any, document: Item, source: str) -> BaseServer:
    parts = expect(base, dict, f"{OBSERVED}.base").get("contract")
    if isinstance(parts, dict):
        parts = {key: document.get(key) if value is None else value for key, value in parts.items()}
    return BaseServer(
        _contract(parts, "base.contract", source),
        shorten(expect(base.get("reason"), str, f"{OBSERVED}.base.reason"), _WARNING_CHARACTERS),
        is_the_change=base.get("is_the_change") is True,
        has_changes_dependencies=base.get("has_changes_dependencies") is True,
        lacks=shorten(expect(base.get("lacks"), str, f"{OBSERVED}.base.lacks"), _WARNING_CHARACTERS),
    )


def _contract(document: Any, key: str, source: str) -> Contract | None:
    return None if document is None else from_baseline(expect(document, dict, f"{OBSERVED}.{key}"), source)
