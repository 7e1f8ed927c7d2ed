"""How a baseline writes calls and the shapes of their results."""

from collections.abc import Iterable
from typing import Any

from driftgate.contract.calls import OUTCOME_WORDS, CallRecord, ListedCall, LiveResult
from driftgate.contract.damage import Damage, expect, members, one_of, texts
from driftgate.contract.model import Item
from driftgate.contract.shapes import PARTS, ResultShape, Shape, without_data_keys
from driftgate.text import say, shorten

MAX_CALLS = 1_000

_CALL_KEYS = ("tool", "arguments", "id", "expect", "outcome", "result", "readsAsError", "rejected", "prints")
_DETAIL_KEYS = ("detail", "live")  # only in a snapshot
_RESULT_KEYS = ("content", *PARTS, "unsteadyContent", "unsteadyParts")
_SHAPE_KEYS = ("type", "fields", "optional", "values", "items")
_TYPES = ("array", "boolean", "number", "object", "string")
_NO_TYPE = "unknown"
_DETAIL_CHARACTERS = 1_000
_FIELDS_OF_AN_ERROR = frozenset({"error", "success", "ok", "status", "code", "message", "details"})


def calls_as_json(records: Iterable[CallRecord], *, with_details: bool = False) -> list[Item]:
    entries = []
    for record in records:
        entry: Item = {"tool": record.call.tool, "arguments": record.call.arguments, "outcome": record.outcome}
        entry |= _without_empty({"id": record.call.id, "rejected": sorted(record.rejected), "prints": record.prints})
        if record.call.expect is not None:
            entry["expect"] = record.call.expect
        if record.shape is not None:
            entry["result"] = _result_as_json(record.shape)
            if not record.may_be_an_error:
                entry["readsAsError"] = False
        if with_details and record.detail:
            entry["detail"] = str(record.detail)
        if with_details and record.live is not None:
            import msgspec

            entry["live"] = msgspec.to_builtins(record.live, order="deterministic")
        entries.append(entry)
    return entries


def calls_from_json(value: Any, place: str = "calls") -> tuple[CallRecord, ...]:
    """Raises `Damage` for anything that `calls_as_json` would not have written."""
    entries = expect(value, list, place)
    if len(entries) > MAX_CALLS:
        raise Damage(say(f"{{}} has more than the limit of {MAX_CALLS:,} entries", place))
    return tuple(_read_record(entry, f"{place}[{index}]") for index, entry in enumerate(entries))


def _result_as_json(result: ResultShape) -> Item:
    entry: Item = {"content": sorted(result.blocks)}
    for name, shape in result.parts.items():
        entry[name] = _shape_as_json(shape)
    unsteady = {"unsteadyContent": sorted(result.unsteady_blocks), "unsteadyParts": sorted(result.unsteady_parts)}
    return entry | _without_empty(unsteady)


def _shape_as_json(shape: Shape) -> Item | str:
    """A shape with nothing inside it is written as its type alone."""
    type_name = "|".join(sorted(shape.types)) or _NO_TYPE
    inside = {
        "fields": {name: _shape_as_json(member) for name, member in shape.fields.items()},
        "optional": sorted(shape.optional),
        "values": shape.values and _shape_as_json(shape.values),
        "items": shape.items and _shape_as_json(shape.items),
    }
    if not any(inside.values()):
        return type_name
    return {"type": type_name} | _without_empty(inside)


def _without_empty(entry: Item) -> Item:
    return {key: value for key, value in entry.items() if value}


def _read_record(value: Any, place: str) -> CallRecord:
    entry = members(value, _CALL_KEYS + _DETAIL_KEYS, place)
    outcome = one_of(entry.get("outcome"), OUTCOME_WORDS, f"{place}.outcome")
    shape = None
    if outcome == "worked":
        shape = _read_result(entry.get("result"), f"{place}.result")
    may_be_an_error = shape is not None and expect(entry.get("readsAsError", True), bool, f"{place}.readsAsError")
    if shape is not None and may_be_an_error and _is_shape_of_an_error(shape):
        outcome, shape, may_be_an_error = "content-error", None, False
    rejected = set()
    for path in expect(entry.get("rejected", []), list, f"{place}.rejected"):
        rejected.add(tuple(texts(path, f"{place}.rejected")))
    prints = expect(entry.get("prints", False), bool, f"{place}.prints")
    detail = shorten(expect(entry.get("detail", ""), str, f"{place}.detail"), _DETAIL_CHARACTERS)
    live = _read_live(entry["live"], f"{place}.live") if "live" in entry else None
    call = _read_call(entry, place)
    return CallRecord(call, outcome, shape, frozenset(rejected), prints, detail, may_be_an_error, live)


def _is_shape_of_an_error(result: ResultShape) -> bool:
    """Whether an older baseline recorded `{"error": …}`, with no data beside it, as a call that worked."""
    for shape in result.parts.values():
        error = shape.fields.get("error", Shape())
        if error.types & {"string", "object"} and shape.fields.keys() <= _FIELDS_OF_AN_ERROR:
            return True
    return False


def _read_live(value: Any, place: str) -> LiveResult:
    import msgspec

    try:
        return msgspec.convert(value, LiveResult)
    except msgspec.ValidationError as error:
        raise Damage(say("{} is wrong: {}", place, shorten(str(error), 200))) from None


def _read_call(entry: Item, place: str) -> ListedCall:
    call_id = None
    if "id" in entry:
        call_id = expect(entry["id"], str, f"{place}.id")
    tool = expect(entry.get("tool"), str, f"{place}.tool")
    arguments = expect(entry.get("arguments"), dict, f"{place}.arguments")
    return ListedCall(tool, arguments, call_id, entry.get("expect"))


def _read_result(value: Any, place: str) -> ResultShape:
    entry = members(value, _RESULT_KEYS, place)
    return ResultShape(
        blocks=frozenset(texts(entry.get("content"), f"{place}.content")),
        parts={name: _read_shape(entry[name], f"{place}.{name}") for name in PARTS if name in entry},
        unsteady_blocks=frozenset(texts(entry.get("unsteadyContent", []), f"{place}.unsteadyContent")),
        unsteady_parts=frozenset(texts(entry.get("unsteadyParts", []), f"{place}.unsteadyParts")),
    )


def _read_shape(value: Any, place: str) -> Shape:
    if isinstance(value, str):
        return Shape(_read_types(value, place))
    entry = members(value, _SHAPE_KEYS, place)
    fields = {}
    for name, member in expect(entry.get("fields", {}), dict, f"{place}.fields").items():
        fields[name] = _read_shape(member, f"{place}.{name}")
    inner = {key: _read_shape(entry[key], f"{place}.{key}") for key in ("values", "items") if key in entry}
    optional = frozenset(texts(entry.get("optional", []), f"{place}.optional"))
    types = _read_types(entry.get("type"), f"{place}.type")
    return without_data_keys(Shape(types, fields, optional, inner.get("values"), inner.get("items")))


def _read_types(value: Any, place: str) -> frozenset[str]:
    if value == _NO_TYPE:
        return frozenset()
    return frozenset(one_of(name, _TYPES, place) for name in expect(value, str, place).split("|"))
