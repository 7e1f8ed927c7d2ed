"""Finding where a schema is invalid."""

from typing import Any, NamedTuple

from driftgate.schema.node import NAMED, ORDERED, SINGLE, Node, children
from driftgate.text import literal


class Defect(NamedTuple):
    path: str
    nodes: list[Node]


def has_object_root(schema: Any) -> bool:
    return isinstance(schema, dict) and schema.get("type") == "object"


def root_defect(schema: Any, *, is_input: bool) -> str | None:
    if not isinstance(schema, dict):
        return "there is no schema" if schema is None else f"{literal(schema)} is not a schema object"
    return 'the root is not of type "object"' if is_input and not has_object_root(schema) else None


def find_defects(root: Node, path: str) -> dict[str, Defect]:
    """Each defect that a value can reach, with its shallowest path."""
    found: dict[str, Defect] = {}
    paths = {root: path}
    pending = [root]
    for node in pending:
        for defect in node.defects:
            found.setdefault(defect, Defect(paths[node], [])).nodes.append(node)
        for keyword, key, child in children(node):
            if child not in paths:
                is_part = keyword in SINGLE - {"not", "if", "then"}
                step = f".{keyword}.{key}" if keyword in NAMED | ORDERED else f".{keyword}" if is_part else ""
                paths[child] = paths[node] + step
                pending.append(child)
    return found
