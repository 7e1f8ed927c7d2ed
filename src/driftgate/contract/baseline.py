"""The baseline format: the same contract always gives the same bytes."""

import json
from collections import Counter
from typing import Any, get_args

from driftgate import sizes
from driftgate.contract.call_format import calls_as_json, calls_from_json
from driftgate.contract.calls import calls_of, is_same_list
from driftgate.contract.damage import Damage, expect, one_of, texts
from driftgate.contract.equality import contract_differences, sorted_json
from driftgate.contract.model import Contract, Item, Route
from driftgate.contract.noise import without_noise
from driftgate.contract.parts import PARTS, parts_of_format
from driftgate.contract.surfaces import SURFACES, Surface, checked_items
from driftgate.errors import EvolutionError
from driftgate.text import literal, say, shorten

FORMAT = 2
# The key under which a snapshot holds what only one run observed. A baseline has no use for it, and ignores it.
OBSERVED = "observed"

_OTHER_KEYS = {
    "format": int,
    "unrecorded": list,
    "revisionRoutes": dict,
    "alsoAnswers": str,  # an early snapshot had it, and nothing reads it
    "lossy": bool,
    OBSERVED: dict,
}
_TYPES = _OTHER_KEYS | {part.key: part.kind for part in PARTS}
_TYPE_NAMES = {list: "a list", dict: "an object", str: "a string", bool: "true or false", int: "a whole number"}


def serialise(contract: Contract) -> bytes:
    return as_bytes(as_document(contract))


def as_document(contract: Contract) -> Item:
    """The contract as JSON, in the oldest format that can hold it."""
    contract = without_noise(contract)
    number = max((part.since for part in PARTS if part.of(contract) is not None), default=1)
    document: Item = {"format": number}
    unrecorded = []
    for part in parts_of_format(number):
        if part.of(contract) is None:
            unrecorded.append(part.key)
        else:
            document[part.key] = part.of(contract)

    for surface in SURFACES:
        if items := surface.of(contract):
            document[surface.key] = _sorted(surface, items)
    if contract.calls is not None:
        document["calls"] = calls_as_json(contract.calls)
    if contract.revision_routes:
        document["revisionRoutes"] = contract.revision_routes
    if unrecorded:
        document["unrecorded"] = sorted(unrecorded)
    if contract.lossy:
        document["lossy"] = True
    return document


def as_bytes(document: Item) -> bytes:
    text = json.dumps(document, indent=2, sort_keys=True, ensure_ascii=False, allow_nan=False)
    # Python's escape for a lone surrogate is also JSON's.
    data = (text + "\n").encode("utf-8", "backslashreplace")
    if len(data) > sizes.MAX_BYTES:
        message = say(f"The baseline would be larger than the limit of {sizes.megabytes(sizes.MAX_BYTES)}.")
        raise EvolutionError("LIMIT_EXCEEDED", message, suggestion=say("Make the server list less."))
    return data


def same_contract(a: Contract, b: Contract) -> bool:
    """Equal apart from noise and the order of keys, items, `required` and `enum`."""
    if a.revision_routes != b.revision_routes or any(part.of(a) != part.of(b) for part in PARTS if part.since > 1):
        return False
    return is_same_list(calls_of(a.calls), calls_of(b.calls)) and same_listing(a, b)


def same_listing(a: Contract, b: Contract) -> bool:
    """The same, for the lists and the greeting alone."""
    return next(contract_differences(without_noise(a), without_noise(b)), None) is None


def is_baseline(value: Any) -> bool:
    """Several keys give it away, so that one with a damaged format number is not read as a looser format."""
    if not isinstance(value, dict):
        return False
    is_numbered = isinstance(value.get("format"), int) and "results" not in value
    return is_numbered or not value.keys().isdisjoint({"greeting", "clientCapabilities", "unrecorded"})


def from_baseline(document: Item, source: str) -> Contract:
    _refuse_newer_format(document, source)
    try:
        _check_keys(document)
        _check_members(document)
        values: Item = {part.attribute: document.get(part.key) for part in PARTS}
        if "calls" in document:
            values["calls"] = calls_from_json(document["calls"])
        if "stdout" in document:
            values["stdout"] = tuple(texts(document["stdout"], "stdout"))
    except Damage as damage:
        raise damaged(source, damage) from None

    for surface in SURFACES:
        checked_items(surface, document.get(surface.key, []), source)
    values["revision_routes"] = document.get("revisionRoutes", {})
    values["lossy"] = document.get("lossy", False)
    return Contract(**values)


def damaged(source: str, damage: Damage) -> EvolutionError:
    return EvolutionError(
        "INVALID_FORMAT",
        say("The baseline {} is damaged: {}.", source, damage.problem),
        path=source,
        suggestion=say("Restore it from git, or run {} to write it again.", "driftgate snapshot"),
    )


def _refuse_newer_format(document: Item, source: str) -> None:
    number = document.get("format")
    if type(number) is int and number > FORMAT:
        raise EvolutionError(
            "UNSUPPORTED_FORMAT",
            say(f"{{}} has format {{}}, and this driftgate reads up to format {FORMAT}.", source, literal(number, 20)),
            path=source,
            suggestion=say("A newer driftgate wrote it. Upgrade this one."),
        )


def _check_keys(document: Item) -> None:
    for key, value in document.items():
        if key not in _TYPES:
            raise Damage(say("it has the unknown key {}", shorten(key, 80)))
        if type(value) is not _TYPES[key]:
            raise Damage(say(f"{{}} is {{}}, not {_TYPE_NAMES[_TYPES[key]]}", key, literal(value, 40)))
    if document.get("format", 0) < 1:
        raise Damage(say("its {} number is missing or unknown", "format"))

    # Each part is either present or named in `unrecorded`, so a lost key cannot pass for an unrecorded part.
    unrecorded = document.get("unrecorded", [])
    for key, _, _, since in PARTS:
        is_in_format = since <= document["format"]
        if key in document and not is_in_format:
            raise Damage(say("its format has no {}", key))
        if key in document and key in unrecorded:
            raise Damage(say("{} is both present and unrecorded", key))
        if is_in_format and key not in document and key not in unrecorded:
            raise Damage(say("{} is missing", key))
    if all(surface.key in unrecorded for surface in SURFACES):
        raise Damage(say("it records no list"))


def _check_members(document: Item) -> None:
    for key in ("revisions", "views"):
        for name, value in document.get(key, {}).items():
            expect(value, bool, f"{key}.{name}")
    for name, route in document.get("revisionRoutes", {}).items():
        one_of(route, get_args(Route), f"revisionRoutes.{name}")


def _sorted(surface: Surface, items: list[Item]) -> list[Item]:
    counts = Counter(item[surface.identity] for item in items)

    def order(item: Item) -> tuple[str, str]:
        name = item[surface.identity]
        if counts[name] == 1:
            return name, ""
        return name, sorted_json(item)

    return sorted(items, key=order)
