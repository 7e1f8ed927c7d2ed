"""Taking the shape of a result. No value gets into it, and no key that looks like one."""

import re
from collections.abc import Sequence
from typing import Any

from driftgate.contract.items import object_at
from driftgate.contract.model import Item
from driftgate.contract.shapes import RESOURCE, STRUCTURED, TEXT, ResultShape, Shape
from driftgate.launch.redaction import Redactor
from driftgate.observe.calls.results import blocks_of, json_values, resource_texts_of, texts_of

# Below this depth a shape has only its type, and an object with more keys than this is a map.
MAX_DEPTH = 30
MAX_FIELDS = 500

_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
_MIME_TYPE = re.compile(r"[a-z0-9.+-]{1,40}/[a-z0-9.+_-]{1,100}")
_DATA_KEY = re.compile(
    r"""
      ^(?!\d{1,3}(h|[a-z]*_[a-z_]+)$)   # unless it is a name such as 24h or 2fa_enabled:
       [-+]?\d                          # a number, a date, an address
    | (?<!iso)(?<!rfc)\d{4}             # an id or a year
    | \d[a-f]+\d+[a-f]+\d               # a hash
    | [0-9a-f]{8}-[0-9a-f]{4}-
    | ^[/~] | ^\.\.?/ | \\ | ://        # a path or a URL
    | .@.+\.                            # an email address
    | .{65}
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def shape_of_result(result: Item, redactor: Redactor) -> ResultShape:
    blocks = frozenset(_label(block) for block in blocks_of(result))
    shaper = _Shaper(redactor)
    parts = {}
    if result.get(STRUCTURED) is not None:
        parts[STRUCTURED] = shaper.shape([result[STRUCTURED]], depth=0)
    for name, texts in ((TEXT, texts_of(result)), (RESOURCE, resource_texts_of(result))):
        # A bare number or string is as likely to be prose.
        if documents := [value for value in json_values(texts) if isinstance(value, dict | list)]:
            parts[name] = shaper.shape(documents, depth=0)
    return ResultShape(blocks, parts)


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

        elements = []
        for value in values:
            if isinstance(value, list):
                elements += value
        items = self._shape_if_any(elements, depth + 1)

        objects = [value for value in values if isinstance(value, dict) and value]
        named, keyed_by_data = self._members(objects)
        fields = {name: self.shape(members, depth + 1) for name, members in named.items()}
        optional = frozenset(name for name, members in named.items() if len(members) < len(objects))
        return Shape(types, fields, optional, self._shape_if_any(keyed_by_data, depth + 1), items)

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
            if len(by_key) > MAX_FIELDS or _DATA_KEY.search(key) or self._redactor.would_change(key):
                keyed_by_data += values
            else:
                named[key] = values
        return named, keyed_by_data
