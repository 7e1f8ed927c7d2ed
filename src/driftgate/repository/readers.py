"""Every kind of file that holds a contract."""

from typing import Any

from driftgate.contract.baseline import from_baseline, is_baseline
from driftgate.contract.model import Contract, Item
from driftgate.contract.noise import without_noise
from driftgate.contract.observation import Observation
from driftgate.contract.snapshot import from_snapshot
from driftgate.contract.surfaces import SURFACES, TOOLS, checked_items
from driftgate.errors import EvolutionError
from driftgate.files.documents import parse_json
from driftgate.mcpdrift.baseline import from_mcpdrift
from driftgate.text import Sentence, literal, say

_LIST_AGAIN = say("Record the server with {}.", "driftgate snapshot --output FILE")


def read_contract(data: bytes, source: str) -> Contract:
    return contract_from_json(parse_json(data, source), source)


def read_snapshot(data: bytes, source: str) -> Observation:
    """Any file that holds a contract will do. One that a check wrote also holds the rest of what that check saw."""
    value = parse_json(data, source)
    contract = contract_from_json(value, source)
    if is_baseline(value):
        return from_snapshot(value, contract, source)
    return Observation(contract)


def contract_from_json(value: Any, source: str) -> Contract:
    return without_noise(_recognise(value, source))


def is_own_format(data: bytes) -> bool:
    """Whether this is a baseline of ours, of any format number, whole or not."""
    try:
        return is_baseline(parse_json(data, "baseline"))
    except EvolutionError:
        return False


def _recognise(value: Any, source: str) -> Contract:
    if isinstance(value, list):
        return Contract(tools=checked_items(TOOLS, value, source))
    if is_baseline(value):
        return from_baseline(value, source)
    if isinstance(value, dict) and "mcpdrift" in value:
        return from_mcpdrift(value, source)
    if isinstance(value, dict) and not _has_list(value):
        if value.get("error") is not None:
            raise _invalid(say("{} is an error response: {}.", source, literal(value["error"], 200)), source)
        value = value.get("result")
    if not _has_list(value):
        raise EvolutionError(
            "INVALID_FORMAT",
            say("{} holds no list of tools.", source),
            path=source,
            suggestion=say("Give a baseline, an array of tools, or a {} result or response.", "tools/list"),
        )
    return _from_lists(value, source)


def _has_list(value: Any) -> bool:
    return isinstance(value, dict) and any(surface.key in value for surface in SURFACES)


def _from_lists(document: Item, source: str) -> Contract:
    if document.get("nextCursor") is not None:
        raise _invalid(say("{} is one page of a longer list: it has a {}.", source, "nextCursor"), source)
    fields: dict[str, Any] = {
        surface.attribute: checked_items(surface, document[surface.key], source)
        for surface in SURFACES
        if surface.key in document
    }
    if (greeting := _optional(document, "initialize", dict, source)) is not None:
        fields["greeting"] = greeting
        fields["capabilities"] = _optional(greeting, "capabilities", dict, source)
        fields["protocol_version"] = _optional(greeting, "protocolVersion", str, source)
    return Contract(**fields)


def _optional(parent: Item, key: str, kind: type, source: str) -> Any:
    value = parent.get(key)
    if value is not None and not isinstance(value, kind):
        raise _invalid(say("In {}, {} cannot be {}.", source, key, literal(value, 40)), source)
    return value


def _invalid(message: Sentence, source: str) -> EvolutionError:
    return EvolutionError("INVALID_FORMAT", message, path=source, suggestion=_LIST_AGAIN)
