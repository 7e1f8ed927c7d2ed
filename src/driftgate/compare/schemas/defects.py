"""Finding where a schema is invalid."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from driftgate.compare.location import Location
from driftgate.contract.model import Tool
from driftgate.schema.budget import OutOfBudget
from driftgate.schema.node import NAMED, ORDERED, SINGLE, Node, children
from driftgate.schema.reader import REMOTE_LABEL, read_schema
from driftgate.text import literal


class Defect(NamedTuple):
    text: str
    location: Location
    node: Node


Defects = dict[str, list[Defect]]  # by their text, shallowest first


def each(defects: Defects) -> Iterator[Defect]:
    return chain.from_iterable(defects.values())


def surplus(ours: Defects, theirs: Defects) -> list[Defect]:
    """The defects that only we have. One that has merely moved is shared."""
    return [
        defect
        for text, defects in ours.items()
        if len(defects) > len(others := theirs.get(text, []))
        for defect in defects
        if all(defect.location != other.location for other in others)
    ]


def schema_defects(tool: Tool) -> Iterator[tuple[str, str]]:
    """The path and the text of each defect in a tool's schemas."""
    for keyword in ("inputSchema", "outputSchema"):
        root = Location("tools", None, keyword)
        schema, is_input = tool.get(keyword), keyword == "inputSchema"
        if (is_input or schema is not None) and (text := root_defect(schema, is_input=is_input)):
            yield keyword, text
        with suppress(OutOfBudget, RecursionError):
            defects = find_defects(read_schema(schema, formats=False), root) if isinstance(schema, dict) else {}
            yield from ((str(defect.location), defect.text) for defect in each(defects))


def root_defect(schema: Any, *, is_input: bool) -> str | None:
    if not isinstance(schema, dict):
        return "there is no schema" if schema is None else f"{literal(schema)} is not a schema object"
    return 'the root is not of type "object"' if is_input and schema.get("type") != "object" else None


def find_defects(root: Node, location: Location) -> Defects:
    return _locate(root, location, lambda node: node.defects)


def find_remote_references(root: Node, location: Location) -> Defects:
    def labels(node: Node) -> list[str]:
        label = node.rules.get("opaque", (None, ""))[1]
        return [label] if label.startswith(REMOTE_LABEL) and not node.defects else []

    return _locate(root, location, labels)


def _locate(root: Node, location: Location, texts_of: Callable[[Node], Iterable[str]]) -> Defects:
    """Each text on a node that a value can reach, with its shallowest path."""
    found: Defects = {}
    paths = {root: location}
    pending = [root]
    for node in pending:
        for text in texts_of(node):
            found.setdefault(text, []).append(Defect(text, paths[node], node))
        for keyword, key, child in children(node):
            if child not in paths:
                is_part = keyword in SINGLE - {"not", "if", "then"}
                step = (keyword, str(key)) if keyword in NAMED | ORDERED else (keyword,) if is_part else ()
                paths[child] = paths[node].below(*step)
                pending.append(child)
    return found
