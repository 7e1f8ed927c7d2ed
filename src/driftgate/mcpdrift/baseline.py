"""mcpdrift's baseline, rebuilt as the tools that it describes."""

from typing import Any

from driftgate.contract.model import Contract, Item, Tool
from driftgate.contract.surfaces import TOOLS, checked_items
from driftgate.errors import EvolutionError
from driftgate.text import literal, say, shorten


def from_mcpdrift(document: Item, source: str) -> Contract:
    number = document["mcpdrift"]
    if type(number) is not int or number != 1:
        raise EvolutionError(
            "UNSUPPORTED_FORMAT",
            say("{} has mcpdrift's format {}, and driftgate reads its format 1.", source, literal(number, 20)),
            path=source,
            suggestion=say("Run {} to record a baseline of driftgate's own.", "driftgate snapshot"),
        )
    recorded = _field(document, "tools", dict, "", source)
    tools = [_tool(name, entry, source) for name, entry in recorded.items()]
    return Contract(tools=checked_items(TOOLS, tools, source), lossy=True)


def _tool(name: str, entry: Any, source: str) -> Tool:
    properties, required = {}, []
    for field, record in _field(entry, "params", dict, f"tools.{name}.", source).items():
        place = f"tools.{name}.params.{field}."
        kind = _field(record, "type", (str, list), place, source)
        properties[field] = {} if kind == "any" else {"type": kind}
        if _field(record, "required", bool, place, source):
            required.append(field)
    schema = {"type": "object", "properties": properties, "required": required}
    return {"name": name, "description": entry.get("description", ""), "inputSchema": schema}


def _field(parent: Any, key: str, kind: type | tuple[type, ...], place: str, source: str) -> Any:
    if isinstance(parent, dict) and isinstance(parent.get(key), kind):
        return parent[key]
    raise EvolutionError(
        "INVALID_FORMAT",
        say("The mcpdrift baseline {} is damaged: {} is missing or malformed.", source, shorten(place + key, 200)),
        path=source,
        suggestion=say("Restore it from git, or run {}.", "driftgate snapshot"),
    )
