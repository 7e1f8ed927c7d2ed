"""The shape of a call's result: its fields and their types, without any value."""

from collections.abc import Mapping
from dataclasses import dataclass, field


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
    def is_filled_object(self) -> bool:
        return bool(self.fields) or self.values is not None

    @property
    def is_empty(self) -> bool:
        return not self.is_filled_object and self.items is None and self.types <= {"object", "array"}


@dataclass(frozen=True)
class ResultShape:
    blocks: frozenset[str] = frozenset()  # each kind of content block with its MIME type, such as "image image/png"
    structured: Shape | None = None  # of `structuredContent`
    text: Shape | None = None  # of the text blocks that hold a JSON object or array
    # The blocks and parts that only one of two runs had. They may come and go.
    unsteady: frozenset[str] = frozenset()
