"""Writing a graph of nodes back as a plain 2020-12 schema, for the proof engine."""

from collections import Counter
from typing import Any

from driftgate.schema import strings
from driftgate.schema.node import Node, children, map_subschemas, reachable
from driftgate.schema.values import type_names


def write_schema(root: Node) -> Any | None:
    """The schema, or `None` if a part of it cannot be said in plain JSON Schema."""
    nodes = reachable(root)
    if not all(map(_is_plain, nodes)):
        return None
    definitions = _shared_nodes(nodes)

    def refer(node: Node) -> Any:
        if node in definitions:
            return {"$ref": f"#/$defs/{definitions[node]}"}
        return spell(node)

    def spell(node: Node) -> Any:
        rules = {keyword: map_subschemas(keyword, value, refer) for keyword, value in node.rules.items()}
        return _as_keywords(rules)

    return {"allOf": [refer(root)], "$defs": {name: spell(node) for node, name in definitions.items()}}


def _is_plain(node: Node) -> bool:
    rules = node.rules
    if "opaque" in rules or "contentSchema" in rules or rules.get("format") in strings.FRAMEWORK_FORMATS:
        return False
    patterns = list(rules.get("patternProperties", ()))
    if "pattern" in rules:
        patterns.append(rules["pattern"])
    return not any(map(strings.is_python_spelling, patterns))


def _shared_nodes(nodes: list[Node]) -> dict[Node, str]:
    """A name for each node that has subschemas and is used more than once. The first node is the root."""
    uses = Counter(nodes[:1])
    for node in nodes:
        uses.update(child for _, _, child in children(node))
        uses.update(node.rules.get("atMostOne", ()))  # these are written twice
    return {node: f"d{index}" for index, node in enumerate(nodes) if uses[node] > 1 and any(children(node))}


def _as_keywords(rules: dict[str, Any]) -> Any:
    """Rules whose subschemas are written already, in the keywords of JSON Schema."""
    for keyword in ("type", "enum", "anyOf", "oneOf"):
        if keyword in rules and not rules[keyword]:
            return False
    schema: dict[str, Any] = {}
    conjuncts = list(rules.get("allOf", ()))
    for keyword, value in rules.items():
        if keyword == "type":
            schema["type"] = type_names(value)
        elif keyword == "enum":
            schema["enum"] = list(value.values())
        elif not isinstance(value, tuple):
            schema[keyword] = value
        elif keyword == "allOf" or not value:
            continue
        elif keyword == "unevaluated":
            conjuncts.append({"anyOf": list(value)})
        elif keyword == "atMostOne":
            conjuncts.append({"anyOf": [{"oneOf": list(value)}, {"not": {"anyOf": list(value)}}]})
        else:
            schema[keyword] = list(value)
    if conjuncts:
        schema["allOf"] = conjuncts
    return schema
