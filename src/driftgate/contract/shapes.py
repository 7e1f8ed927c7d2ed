"""The shape of a call's result: its fields and their types, without any value."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

# The parts of a result that hold JSON, by the names that a finding's path gives them.
STRUCTURED = "structuredContent"
TEXT = "text"
RESOURCE = "resource"  # the text of an embedded resource
PARTS = (STRUCTURED, TEXT, RESOURCE)
# In a path, this stands for any item of an array, and for any key that is data.
ANY = "*"
# In a path, this stands for the result's blocks.
CONTENT = "content"

_NAME = r"[@$]?\w+([-.:]\w+)*"
# A column's heading. Any other key with a space in it is as likely to be a person or a title.
_HEADING = r"([a-z]+\ ){1,2}(name|id|date|time|type|count|status|number|address|code|url|size|version|amount|total)"
_COULD_BE_A_NAME = re.compile(f"{_NAME}|{_HEADING}", re.IGNORECASE)
_LOOKS_LIKE_DATA = re.compile(
    r"""
      ^(?!\d{1,3}(h|[a-z]*_[a-z_]+)$)\d     # a number, a date or an address, and no name such as 24h or 2fa_enabled
    | (?<!iso)(?<!rfc)\d{4}                 # an id or a year
    | \d[a-f]+\d+[a-f]+\d                   # a hash
    | [0-9a-f]{8}-[0-9a-f]{4}-
    | (?<!sha)(?<!utf)[-:]\d+$ | \d\.\d     # a ticket, a port or a version
    | ^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[_.]?\d
    | \.(com|org|net|io|dev|py|[cm]?[jt]sx?|json|ya?ml|toml|md|rst|txt|csv|html?|css|go|rs|java|rb|php|sh|sql|c|h|cpp
        |cs|xml|ini|cfg|lock|log|pdf|docx?|xlsx?|png|jpe?g|gif|svg|zip|gz)$ | ^(Make|Docker)file$   # a host or a file
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LONGEST_NAME = 64


@dataclass(frozen=True)
class Shape:
    """What stood at one place of a result. Null and empty containers show nothing, so they add nothing to it."""

    types: frozenset[str] = frozenset()
    fields: Mapping[str, "Shape"] = field(default_factory=dict)
    optional: frozenset[str] = frozenset()  # the fields that only some items had
    # The merged values under keys that are data, such as ids. Where this is set, the object may have any other key.
    values: "Shape | None" = None
    items: "Shape | None" = None  # an array's items, merged

    @property
    def required(self) -> set[str]:
        return self.fields.keys() - self.optional

    @property
    def is_filled_object(self) -> bool:
        return bool(self.fields) or self.values is not None

    @property
    def is_empty(self) -> bool:
        return not self.is_filled_object and self.items is None and self.types <= {"object", "array"}


@dataclass(frozen=True)
class ResultShape:
    blocks: frozenset[str] = frozenset()  # each kind of content block with its MIME type, such as "image image/png"
    # `structuredContent`, and the texts that hold a JSON object or array, where the result has them.
    parts: Mapping[str, Shape] = field(default_factory=dict)
    # The blocks and parts that two runs did not agree on. They may come and go.
    # A part that is also in `parts` was there both times, and empty once.
    unsteady_blocks: frozenset[str] = frozenset()
    unsteady_parts: frozenset[str] = frozenset()


def is_field_name(key: str) -> bool:
    """Whether a key of a result could be a field's name. Paths, people, dates and ticket numbers are data."""
    return len(key) <= _LONGEST_NAME and bool(_COULD_BE_A_NAME.fullmatch(key)) and not _LOOKS_LIKE_DATA.search(key)


def without_data_keys(shape: Shape) -> Shape:
    """Older baselines hold some keys that are data as fields. Their values join those of the other such keys."""
    names = frozenset(filter(is_field_name, shape.fields))
    fields = {name: member for name, member in shape.fields.items() if name in names}
    return Shape(shape.types, fields, shape.optional & names, _other_values(shape, names), shape.items)


def kind_of(block: str) -> str:
    """A block's kind, without its MIME type."""
    return block.partition(" ")[0]


def kinds_of(blocks: Iterable[str]) -> frozenset[str]:
    return frozenset(kind_of(block) for block in blocks)


def merged(shapes: Sequence[Shape]) -> Shape:
    """One shape for several values of one run, such as the items of an array."""
    if len(shapes) == 1:
        return shapes[0]
    objects = [shape for shape in shapes if shape.is_filled_object]
    members: dict[str, list[Shape]] = {}
    times_required: Counter[str] = Counter()
    for shape in objects:
        times_required.update(shape.required)
        for name, member in shape.fields.items():
            members.setdefault(name, []).append(member)
    return Shape(
        types=frozenset().union(*(shape.types for shape in shapes)),
        fields={name: merged(found) for name, found in members.items()},
        optional=frozenset(name for name in members if times_required[name] < len(objects)),
        values=_merged_if_any([shape.values for shape in shapes]),
        items=_merged_if_any([shape.items for shape in shapes]),
    )


def agreed_result(first: ResultShape, second: ResultShape) -> ResultShape:
    """What two runs of one call agree on."""
    parts = {}
    unsteady_parts = set()
    for name in first.parts.keys() | second.parts.keys():
        one, other = first.parts.get(name), second.parts.get(name)
        if one is None or other is None or one.types != other.types:
            unsteady_parts.add(name)
        elif one.is_empty != other.is_empty:
            unsteady_parts.add(name)
            parts[name] = Shape(one.types)
        else:
            parts[name] = _agreed(one, other)

    blocks = first.blocks & second.blocks
    # An image of another MIME type in each run is still an image in both.
    blocks |= (kinds_of(first.blocks) & kinds_of(second.blocks)) - kinds_of(blocks)
    return ResultShape(blocks, parts, first.blocks ^ second.blocks, frozenset(unsteady_parts))


def _agreed(first: Shape, second: Shape) -> Shape:
    types = first.types | second.types
    items = _agreed_if_any(first.items, second.items)
    if not first.is_filled_object:
        return Shape(types, second.fields, second.optional, second.values, items)
    if not second.is_filled_object:
        return Shape(types, first.fields, first.optional, first.values, items)

    names = _steady_names(first, second)
    fields = {name: _agreed(first.fields[name], second.fields[name]) for name in names}
    optional = (first.optional | second.optional) & names
    return Shape(types, fields, optional, _agreed_values(first, second, names), items)


def _steady_names(first: Shape, second: Shape) -> frozenset[str]:
    """The keys that are fields. Two runs of a map may share some keys by chance, and those are still data."""
    shared = frozenset(first.fields.keys() & second.fields.keys())
    if first.fields.keys() == second.fields.keys():
        return shared

    members = [*first.fields.values(), *second.fields.values()]
    each_has_its_own = bool(first.required - shared) and bool(second.required - shared)
    holds_one_type = len({member.types for member in members if member.types}) == 1
    if each_has_its_own and holds_one_type:
        return frozenset()
    holds_alike_records = all(member.fields and member.fields.keys() == members[0].fields.keys() for member in members)
    if holds_alike_records:
        return frozenset()
    return shared


def _agreed_values(first: Shape, second: Shape, names: frozenset[str]) -> Shape | None:
    """What the keys other than these names hold."""
    one, other = _other_values(first, names), _other_values(second, names)
    if one is None and other is None:
        return None
    if one is None or other is None:
        # A field that comes and goes. Neither its name nor its type can be relied on.
        return Shape()
    return _agreed(one, other)


def _other_values(shape: Shape, names: frozenset[str]) -> Shape | None:
    others = [member for name, member in shape.fields.items() if name not in names]
    return _merged_if_any([*others, shape.values])


def _merged_if_any(shapes: Sequence[Shape | None]) -> Shape | None:
    present = [shape for shape in shapes if shape is not None]
    if not present:
        return None
    return merged(present)


def _agreed_if_any(first: Shape | None, second: Shape | None) -> Shape | None:
    if first is None or second is None:
        return first or second
    return _agreed(first, second)
