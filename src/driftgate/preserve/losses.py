"""What the shallow checks miss: changes of meaning, and then any other difference in the JSON."""

from typing import Literal, NamedTuple

from driftgate.api import diff_tool_snapshots
from driftgate.compare.as_written import ABSENT, value_at
from driftgate.contract.equality import Position, value_differences
from driftgate.contract.model import Item
from driftgate.preserve.checks import Place
from driftgate.preserve.tools import FOCAL_NAME, FOCAL_SCHEMA
from driftgate.text import literal


class Loss(NamedTuple):
    path: str
    description: str


class Difference(NamedTuple):
    path: str
    kind: Literal["removed", "changed", "added", "reordered"]
    description: str

    @property
    def is_loss(self) -> bool:
        return self.kind in ("removed", "changed")


def changes_of_meaning(echoed: Item) -> list[Loss]:
    sent, seen = ([{"name": FOCAL_NAME, "inputSchema": schema}] for schema in (FOCAL_SCHEMA, echoed))
    result = diff_tool_snapshots(sent, seen)
    if result.error is not None:
        raise result.error
    return [Loss(change.path, str(change.description)) for change in result.value or []]


def raw_differences(echoed: Item) -> list[Difference]:
    beyond_order = set(value_differences(FOCAL_SCHEMA, echoed, position=Position.SCHEMA))
    return [_difference(place, echoed, place in beyond_order) for place in value_differences(FOCAL_SCHEMA, echoed)]


def _difference(place: Place, echoed: Item, is_beyond_order: bool) -> Difference:
    path = ".".join([FOCAL_NAME, "inputSchema", *place])
    sent, seen = value_at(FOCAL_SCHEMA, place), value_at(echoed, place)
    if seen is ABSENT:
        return Difference(path, "removed", f"{literal(sent)} is gone.")
    if sent is ABSENT:
        return Difference(path, "added", f"{literal(seen)} is new.")
    return Difference(path, "changed" if is_beyond_order else "reordered", f"{literal(sent)} became {literal(seen)}.")
