"""The baseline format: the same contract always gives the same bytes."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any, get_args

from driftgate import sizes
from driftgate.contract.audiences import as_listing, listing_for
from driftgate.contract.call_format import calls_as_json, calls_from_json
from driftgate.contract.calls import calls_of, is_same_list
from driftgate.contract.damage import Damage, expect, members, one_of, texts
from driftgate.contract.equality import contract_differences, sorted_json
from driftgate.contract.http import HttpSide
from driftgate.contract.model import Audience, Contract, Item, RefusedMessage
from driftgate.contract.noise import without_noise
from driftgate.contract.parts import PARTS, parts_of_format
from driftgate.contract.surfaces import SURFACES, Surface, checked_items
from driftgate.errors import EvolutionError
from driftgate.text import literal, say, shorten

FORMAT = 3
# The key under which a snapshot holds what only one run observed. A baseline has no use for it, and ignores it.
OBSERVED = "observed"

_OTHER_KEYS = {
    "format": int,
    "unrecorded": list,
    # Older files have these two, which said nothing about the contract.
    "revisionRoutes": dict,
    "alsoAnswers": str,
    "lossy": bool,
    OBSERVED: dict,
}
_UNLISTED = {"unlisted": True}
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
    if contract.audiences is not None:
        document["audiences"] = {name: _apart_from(document, listing) for name, listing in contract.audiences.items()}
    if unrecorded:
        document["unrecorded"] = sorted(unrecorded)
    if contract.lossy:
        document["lossy"] = True
    return document


def _apart_from(main: Item, listing: Contract) -> Item:
    """What one kind of client gets, without the parts that are the same as in the main listing."""
    if listing.tools is None:
        return _UNLISTED
    own = as_document(listing)
    keys = [part.key for part in PARTS if part.key in own]
    return {key: own[key] for key in keys if sorted_json(own[key]) != sorted_json(main.get(key))}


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
    later_parts = [part for part in PARTS if part.since > 1 and part.key != "audiences"]
    if any(part.of(a) != part.of(b) for part in later_parts) or (a.audiences is None) != (b.audiences is None):
        return False
    for audience in {*(a.audiences or ()), *(b.audiences or ())}:
        left, right = listing_for(a, audience), listing_for(b, audience)
        if left is None or right is None or not same_contract(left, right):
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
        main = _read_parts(document, source)
        if "audiences" not in document:
            return main
        entries = document["audiences"].items()
        return replace(main, audiences={name: _read_audience(name, entry, main, source) for name, entry in entries})
    except Damage as damage:
        raise damaged(source, damage) from None


def _read_parts(document: Item, source: str) -> Contract:
    _check_types(document)
    _check_members(document)
    values: Item = {part.attribute: document.get(part.key) for part in PARTS}
    if "calls" in document:
        values["calls"] = calls_from_json(document["calls"])
    if "stdout" in document:
        values["stdout"] = tuple(document["stdout"])
    for surface in SURFACES:
        checked_items(surface, document.get(surface.key, []), source)
    return Contract(**values, lossy=document.get("lossy", False))


def _read_audience(name: str, entry: Any, main: Contract, source: str) -> Contract:
    place = f"audiences.{one_of(name, get_args(Audience), 'audiences')}"
    if entry == _UNLISTED:
        return Contract()
    inherited = as_listing(main, with_calls=name == "stateless")
    allowed = [part.key for part in PARTS if part.of(inherited) is not None]
    own = _read_parts(members(entry, allowed, place), source)
    return replace(inherited, **{part.attribute: part.of(own) for part in PARTS if part.key in entry})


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


def _check_types(document: Item) -> None:
    for key, value in document.items():
        if key not in _TYPES:
            raise Damage(say("it has the unknown key {}", shorten(key, 80)))
        if type(value) is not _TYPES[key]:
            raise Damage(say(f"{{}} is {{}}, not {_TYPE_NAMES[_TYPES[key]]}", key, literal(value, 40)))


def _check_keys(document: Item) -> None:
    _check_types(document)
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
    for key in ("stdout", "lateTools"):
        texts(document.get(key, []), key)
    for key, kind in (("refusedMessages", list[RefusedMessage]), ("http", HttpSide)):
        if document.get(key):
            import msgspec  # most baselines have neither

            try:
                msgspec.convert(document[key], kind)
            except msgspec.ValidationError as error:
                raise Damage(say("{} is wrong: {}", key, shorten(str(error), 200))) from None


def _sorted(surface: Surface, items: list[Item]) -> list[Item]:
    counts = Counter(item[surface.identity] for item in items)

    def order(item: Item) -> tuple[str, str]:
        name = item[surface.identity]
        if counts[name] == 1:
            return name, ""
        return name, sorted_json(item)

    return sorted(items, key=order)
