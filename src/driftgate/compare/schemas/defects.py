"""Finding where a schema is invalid, or refers to something outside itself."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from driftgate.compare.location import Location
from driftgate.compare.schemas.directions import INPUT, OUTPUT
from driftgate.contract.model import Tool
from driftgate.schema.budget import OutOfBudget
from driftgate.schema.node import NAMED, ORDERED, SINGLE, Node, children
from driftgate.schema.reader import REMOTE_LABEL, read_schema
from driftgate.text import literal


@dataclass(frozen=True)
class Defect:
    text: str
    location: Location
    node: Node

    @property
    def is_unreadable(self) -> bool:
        """Whether nothing can be known of the place, as with a dangling reference. A malformed keyword is milder."""
        return "opaque" in self.node.rules


Defects = dict[str, list[Defect]]  # by their text, shallowest first


def each(defects: Defects) -> Iterator[Defect]:
    for same_text in defects.values():
        yield from same_text


def surplus(ours: Defects, theirs: Defects) -> list[Defect]:
    """The defects that only we have. One that has merely moved is shared."""
    found = []
    for text, defects in ours.items():
        others = theirs.get(text, [])
        if len(defects) > len(others):
            shared = {other.location for other in others}
            found += [defect for defect in defects if defect.location not in shared]
    return found


def schema_defects(tool: Tool) -> Iterator[tuple[str, str]]:
    """The path and the text of each defect in a tool's schemas."""
    for direction in (INPUT, OUTPUT):
        schema = tool.get(direction.side)
        if schema is None and not direction.is_input:
            continue
        if text := root_defect(schema, is_input=direction.is_input):
            yield direction.side, text
        if not isinstance(schema, dict):
            continue
        try:
            defects = find_defects(read_schema(schema, formats=False), direction.root)
        except (OutOfBudget, RecursionError):
            continue
        for defect in each(defects):
            yield str(defect.location), defect.text


def root_defect(schema: Any, *, is_input: bool) -> str | None:
    if schema is None:
        return "there is no schema"
    if not isinstance(schema, dict):
        return f"{literal(schema)} is not a schema object"
    if is_input and schema.get("type") != "object":
        return 'the root is not of type "object"'
    return None


def find_defects(root: Node, location: Location) -> Defects:
    return _locate(root, location, lambda node: node.defects)


def find_remote_references(root: Node, location: Location) -> Defects:
    return _locate(root, location, _remote_labels)


def _remote_labels(node: Node) -> list[str]:
    if "opaque" not in node.rules or node.defects:
        return []
    label = node.rules["opaque"].label
    if label.startswith(REMOTE_LABEL):
        return [label]
    return []


def _locate(root: Node, location: Location, texts_of: Callable[[Node], Iterable[str]]) -> Defects:
    """Each text on a node that a value can reach, with its shallowest location."""
    found: Defects = {}
    locations = {root: location}
    pending = [root]
    for node in pending:
        for text in texts_of(node):
            found.setdefault(text, []).append(Defect(text, locations[node], node))
        for keyword, key, child in children(node):
            if child not in locations:
                locations[child] = locations[node].below(*_keys_down(keyword, key))
                pending.append(child)
    return found


def _keys_down(keyword: str, key: str | int | None) -> tuple[str, ...]:
    """Unions, references and conditions apply to the same value, and add nothing to a location."""
    if keyword in NAMED or keyword in ORDERED:
        return (keyword, str(key))
    if keyword in SINGLE and keyword not in ("not", "if", "then"):
        return (keyword,)
    return ()
