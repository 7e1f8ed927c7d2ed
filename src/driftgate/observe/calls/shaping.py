"""Taking the shape of a result. No value gets into it, and no key that looks like one."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from driftgate.contract.calls import Filling, Place
from driftgate.contract.items import object_at
from driftgate.contract.model import Item
from driftgate.contract.shapes import ANY, CONTENT, RESOURCE, STRUCTURED, TEXT, ResultShape, Shape, is_field_name
from driftgate.launch.redaction import Redactor
from driftgate.observe.calls.results import blocks_of, json_values, resource_texts_of, texts_of

# Below this depth a shape has only its type, and an object with more keys than this is a map.
MAX_DEPTH = 30
MAX_FIELDS = 500

_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
_MIME_TYPE = re.compile(r"[a-z0-9.+-]{1,40}/[a-z0-9.+_-]{1,100}")
# What a handler that returns nothing is turned into.
_NOTHING = ("", "null", "None", "undefined")


def shape_of_result(result: Item, redactor: Redactor) -> ResultShape:
    blocks = frozenset(_label(block) for block in blocks_of(result))
    shaper = _Shaper(redactor)
    return ResultShape(blocks, {name: shaper.shape(values, depth=0) for name, values in _parts(result).items()})


def places_of_result(result: Item, redactor: Redactor) -> tuple[Place, ...]:
    """How each place in the result's JSON is filled, and whether its text says anything."""
    parts = _parts(result)
    places = []
    if TEXT not in parts and (texts := texts_of(result)):
        says_nothing = all(text.strip() in _NOTHING for text in texts)
        places.append(Place((CONTENT,), "empty" if says_nothing else "filled"))
    for name, values in parts.items():
        places += _Shaper(redactor).places_below(values, (name,))
    return tuple(places)


def _parts(result: Item) -> dict[str, list[Any]]:
    parts = {}
    if result.get(STRUCTURED) is not None:
        parts[STRUCTURED] = [result[STRUCTURED]]
    for name, texts in ((TEXT, texts_of(result)), (RESOURCE, resource_texts_of(result))):
        # A bare number or string is as likely to be prose.
        if documents := [value for value in json_values(texts) if isinstance(value, dict | list)]:
            parts[name] = documents
    return parts


def _filling(values: list[Any], expected_count: int) -> Filling:
    if len(values) < expected_count:
        return "missing"
    if None in values:
        return "null"
    if any(value in ("", [], {}) for value in values):
        return "empty"
    return "filled"


def _items_of(values: Sequence[Any]) -> list[Any]:
    return [item for value in values if isinstance(value, list) for item in value]


def _label(block: Item) -> str:
    kind = str(block["type"])
    holder = block
    if kind == "resource":
        holder = object_at(block, "resource")
    mime_type = str(holder.get("mimeType")).partition(";")[0].strip().lower()
    if kind == "text" or not _MIME_TYPE.fullmatch(mime_type):
        return kind
    return f"{kind} {mime_type}"


class _Shaper:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor

    def shape(self, values: Sequence[Any], depth: int) -> Shape:
        """One shape for all the values that stand at one place."""
        if depth > 0:
            values = [value for value in values if value not in (None, [], {})]
        types = frozenset(_TYPES[type(value)] for value in values)
        if depth >= MAX_DEPTH:
            return Shape(types)

        items = self._shape_if_any(_items_of(values), depth + 1)
        objects = [value for value in values if isinstance(value, dict) and value]
        named, keyed_by_data = self._members(objects)
        fields = {name: self.shape(members, depth + 1) for name, members in named.items()}
        optional = frozenset(name for name, members in named.items() if len(members) < len(objects))
        return Shape(types, fields, optional, self._shape_if_any(keyed_by_data, depth + 1), items)

    def places_below(self, values: Sequence[Any], steps: tuple[str, ...]) -> Iterator[Place]:
        if len(steps) > MAX_DEPTH:
            return
        objects = [value for value in values if isinstance(value, dict) and value]
        named, keyed_by_data = self._members(objects)
        for name, members in named.items():
            yield Place((*steps, name), _filling(members, len(objects)))
            yield from self.places_below(members, (*steps, name))
        if others := _items_of(values) + keyed_by_data:
            yield Place((*steps, ANY), _filling(others, len(others)))
            yield from self.places_below(others, (*steps, ANY))

    def _shape_if_any(self, values: list[Any], depth: int) -> Shape | None:
        if not values:
            return None
        return self.shape(values, depth)

    def _members(self, objects: list[Item]) -> tuple[dict[str, list[Any]], list[Any]]:
        """The values under each key that is a field's name, and those under all other keys."""
        by_key: dict[str, list[Any]] = {}
        for members in objects:
            for key, value in members.items():
                by_key.setdefault(key, []).append(value)

        named = {}
        keyed_by_data = []
        for key, values in by_key.items():
            if len(by_key) > MAX_FIELDS or not is_field_name(key) or self._redactor.would_change(key):
                keyed_by_data += values
            else:
                named[key] = values
        return named, keyed_by_data
