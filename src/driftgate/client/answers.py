"""What driftgate answers when a server asks its client for something."""

from typing import Any

from driftgate.contract.items import object_at
from driftgate.contract.model import Item

_TEXT = "example"
_TEXT_IN_FORMAT = {
    "email": "user@example.com",
    "uri": "https://example.com/",
    "date": "2025-01-01",
    "date-time": "2025-01-01T00:00:00Z",
}
_CAPABILITY_FOR = {"roots/list": "roots", "sampling/createMessage": "sampling", "elicitation/create": "elicitation"}


def is_declared(method: str, capabilities: Item) -> bool:
    return method in _CAPABILITY_FOR and capabilities.get(_CAPABILITY_FOR[method]) is not None


def answer_to(method: str, params: Any, capabilities: Item) -> Item | None:
    """The result for a server's request, or `None` where a client with these capabilities has none."""
    if method == "ping":
        return {}
    # Some servers ask any client for its roots, and list nothing until it answers.
    if method == "roots/list":
        return {"roots": []}
    if not is_declared(method, capabilities):
        return None
    if method == "sampling/createMessage":
        content = {"type": "text", "text": _TEXT}
        return {"role": "assistant", "content": content, "model": "driftgate", "stopReason": "endTurn"}
    if object_at(params).get("mode") == "url":
        return {"action": "accept"}
    # A user who agrees lets the call go on to its usual result.
    fields = object_at(params, "requestedSchema", "properties")
    return {"action": "accept", "content": {name: _filled_in(object_at(field)) for name, field in fields.items()}}


def _filled_in(field: Item) -> Any:
    """A value for one field of a form. The protocol allows only plain values there, and lists of choices."""
    if field.get("type") == "boolean":
        return True
    if field.get("default") is not None:
        return field["default"]
    if choices := _choices(field):
        return choices[0]
    if field.get("type") == "array":
        return _choices(object_at(field, "items"))[: max(1, int(_bound(field, "minItems", 1)))]
    if field.get("type") in ("number", "integer"):
        return min(max(1, _bound(field, "minimum", 1)), _bound(field, "maximum", float("inf")))
    if text := _TEXT_IN_FORMAT.get(str(field.get("format"))):
        return text
    shortest = min(int(_bound(field, "minLength", 0)), 10_000)
    return _TEXT.ljust(shortest, "x")[: int(_bound(field, "maxLength", 10_000))]


def _choices(field: Item) -> list[Any]:
    if isinstance(field.get("enum"), list):
        return list(field["enum"])
    titled = field.get("oneOf") or field.get("anyOf")
    return [option["const"] for option in titled if "const" in object_at(option)] if isinstance(titled, list) else []


def _bound(field: Item, keyword: str, otherwise: float) -> float:
    value = field.get(keyword)
    return value if isinstance(value, int | float) else otherwise
