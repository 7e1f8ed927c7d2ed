"""Finding where a schema is invalid."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from driftgate.contract.model import Tool
from driftgate.schema.budget import OutOfBudget
from driftgate.schema.node import NAMED, ORDERED, SINGLE, Node, children
from driftgate.schema.reader import REMOTE_LABEL, read_schema
from driftgate.text import literal


class Defect(NamedTuple):
    path: str
    nodes: list[Node]


def schema_defects(tool: Tool) -> Iterator[tuple[str, str]]:
    """The path and the text of each defect in a tool's schemas."""
    for keyword in ("inputSchema", "outputSchema"):
        schema, is_input = tool.get(keyword), keyword == "inputSchema"
        if (is_input or schema is not None) and (text := root_defect(schema, is_input=is_input)):
            yield keyword, text
        with suppress(OutOfBudget, RecursionError):
            defects = find_defects(read_schema(schema, formats=False), keyword) if isinstance(schema, dict) else {}
            yield from ((defect.path, text) for text, defect in defects.items())


def root_defect(schema: Any, *, is_input: bool) -> str | None:
    if not isinstance(schema, dict):
        return "there is no schema" if schema is None else f"{literal(schema)} is not a schema object"
    return 'the root is not of type "object"' if is_input and schema.get("type") != "object" else None


def find_defects(root: Node, path: str) -> dict[str, Defect]:
    return _locate(root, path, lambda node: node.defects)


def find_remote_references(root: Node, path: str) -> dict[str, Defect]:
    def labels(node: Node) -> list[str]:
        label = node.rules.get("opaque", (None, ""))[1]
        return [label] if label.startswith(REMOTE_LABEL) and not node.defects else []

    return _locate(root, path, labels)


def _locate(root: Node, path: str, texts_of: Callable[[Node], Iterable[str]]) -> dict[str, Defect]:
    """Each text on a node that a value can reach, with its shallowest path."""
    found: dict[str, Defect] = {}
    paths = {root: path}
    pending = [root]
    for node in pending:
        for defect in texts_of(node):
            found.setdefault(defect, Defect(paths[node], [])).nodes.append(node)
        for keyword, key, child in children(node):
            if child not in paths:
                is_part = keyword in SINGLE - {"not", "if", "then"}
                step = f".{keyword}.{key}" if keyword in NAMED | ORDERED else f".{keyword}" if is_part else ""
                paths[child] = paths[node] + step
                pending.append(child)
    return found
