"""The baseline format: the same contract always gives the same bytes."""

import json
from collections import Counter
from typing import Any

from driftgate import sizes
from driftgate.contract.equality import contract_differences, sorted_json
from driftgate.contract.model import Contract, Item
from driftgate.contract.noise import without_noise
from driftgate.contract.surfaces import SURFACES, Surface, checked_items
from driftgate.errors import EvolutionError
from driftgate.text import Sentence, literal, say, shorten

FORMAT = 1

# Each key is either present or named in `unrecorded`, so a lost key cannot pass for an unrecorded surface.
_FIELDS: dict[str, tuple[str, type]] = {
    **{surface.key: (surface.attribute, list) for surface in SURFACES},
    "capabilities": ("capabilities", dict),
    "greeting": ("greeting", dict),
    "protocolVersion": ("protocol_version", str),
    "clientCapabilities": ("client_capabilities", dict),
}
_OPTIONAL = {"unrecorded": list, "alsoAnswers": str, "lossy": bool}
_TYPES = {"format": int} | {key: kind for key, (_, kind) in _FIELDS.items()} | _OPTIONAL
_TYPE_NAMES = {list: "a list", dict: "an object", str: "a string", bool: "true or false", int: "a whole number"}


def serialise(contract: Contract, *, transient: bool = False) -> bytes:
    """`transient` adds what only this run observed, for a snapshot that is not going to be committed."""
    contract = without_noise(contract)
    fields = {key: getattr(contract, attribute) for key, (attribute, _) in _FIELDS.items()}
    fields |= {surface.key: _sorted(surface, items) for surface in SURFACES if (items := surface.of(contract))}
    fields |= {
        "format": FORMAT,
        "unrecorded": sorted(key for key, value in fields.items() if value is None) or None,
        "alsoAnswers": contract.also_answers if transient else None,
        "lossy": contract.lossy or None,
    }
    document = {key: value for key, value in fields.items() if value is not None}
    text = json.dumps(document, indent=2, sort_keys=True, ensure_ascii=False, allow_nan=False)
    # Python's escape for a lone surrogate is also JSON's.
    data = (text + "\n").encode("utf-8", "backslashreplace")
    if len(data) > sizes.MAX_BYTES:
        message = say(f"The baseline would be larger than the limit of {sizes.megabytes(sizes.MAX_BYTES)}.")
        raise EvolutionError("LIMIT_EXCEEDED", message, suggestion=say("Make the server list less."))
    return data


def same_contract(a: Contract, b: Contract) -> bool:
    """Equal apart from noise and the order of keys, items, `required` and `enum`."""
    return next(contract_differences(without_noise(a), without_noise(b)), None) is None


def is_baseline(value: Any) -> bool:
    """Several keys give it away, so that one with a damaged format number is not read as a looser format."""
    if not isinstance(value, dict):
        return False
    is_numbered = isinstance(value.get("format"), int) and "results" not in value
    return is_numbered or not value.keys().isdisjoint({"greeting", "clientCapabilities", "unrecorded"})


def from_baseline(document: Item, source: str) -> Contract:
    number = document.get("format")
    if type(number) is int and number > FORMAT:
        raise EvolutionError(
            "UNSUPPORTED_FORMAT",
            say(f"{{}} has format {{}}, and this driftgate reads up to format {FORMAT}.", source, literal(number, 20)),
            path=source,
            suggestion=say("A newer driftgate wrote it. Upgrade this one."),
        )
    if problem := _damage(document):
        raise EvolutionError(
            "INVALID_FORMAT",
            say("The baseline {} is damaged: {}.", source, problem),
            path=source,
            suggestion=say("Restore it from git, or run {} to write it again.", "driftgate snapshot"),
        )
    for surface in SURFACES:
        checked_items(surface, document.get(surface.key, []), source)
    fields = {attribute: document.get(key) for key, (attribute, _) in _FIELDS.items()}
    return Contract(**fields, also_answers=document.get("alsoAnswers"), lossy=document.get("lossy", False))


def _damage(document: Item) -> Sentence | None:
    for key, value in document.items():
        if key not in _TYPES:
            return say("it has the unknown key {}", shorten(key, 80))
        if type(value) is not _TYPES[key]:
            return say(f"{{}} is {{}}, not {_TYPE_NAMES[_TYPES[key]]}", key, literal(value, 40))
    if document.get("format") != FORMAT:
        return say("its {} number is missing or unknown", "format")
    unrecorded = document.get("unrecorded", [])
    for key in _FIELDS:
        if (key in document) == (key in unrecorded):
            return say("{} is both present and unrecorded" if key in document else "{} is missing", key)
    if all(surface.key in unrecorded for surface in SURFACES):
        return say("it records no list")
    return None


def _sorted(surface: Surface, items: list[Item]) -> list[Item]:
    counts = Counter(item[surface.identity] for item in items)

    def order(item: Item) -> tuple[str, str]:
        name = item[surface.identity]
        return name, sorted_json(item) if counts[name] > 1 else ""

    return sorted(items, key=order)
