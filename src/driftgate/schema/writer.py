"""Writing a graph of nodes back as a plain 2020-12 schema, for the proof engine."""

from collections import Counter
from typing import Any

from driftgate.schema.node import Node, children, map_subschemas, reachable
from driftgate.schema.values import type_names


def write_schema(root: Node) -> Any | None:
    """The schema, or `None` if it has an opaque part. A node that is used twice becomes a definition."""
    nodes = reachable(root)
    if any("opaque" in node.rules for node in nodes):
        return None
    uses = Counter([root, *(child for node in nodes for _, _, child in children(node))])
    uses.update(child for node in nodes for child in node.rules.get("atMostOne", ()))
    shared = {node: f"d{index}" for index, node in enumerate(nodes) if uses[node] > 1 and any(children(node))}

    def refer(node: Node) -> Any:
        return {"$ref": f"#/$defs/{shared[node]}"} if node in shared else spell(node)

    def spell(node: Node) -> Any:
        return _spell({keyword: map_subschemas(keyword, value, refer) for keyword, value in node.rules.items()})

    return {"allOf": [refer(root)], "$defs": {name: spell(node) for node, name in shared.items()}}


def _spell(rules: dict[str, Any]) -> Any:
    if any(keyword in rules and not rules[keyword] for keyword in ("type", "enum", "anyOf")):
        return False
    schema = {keyword: list(value) if isinstance(value, tuple) else value for keyword, value in rules.items()}
    extra = schema.pop("allOf", [])
    if "type" in schema:
        schema["type"] = type_names(rules["type"])
    if "enum" in schema:
        schema["enum"] = list(rules["enum"].values())
    if "unevaluated" in schema:
        extra.append({"anyOf": schema.pop("unevaluated")})
    if branches := schema.pop("atMostOne", None):
        extra.append({"anyOf": [{"oneOf": branches}, {"not": {"anyOf": branches}}]})
    if not schema.get("prefixItems"):
        schema.pop("prefixItems", None)
    return schema | ({"allOf": extra} if extra else {})
