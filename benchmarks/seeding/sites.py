"""The places in a schema that an edit can touch, each with a way to build a whole value around it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

Schema = dict[str, Any]
Pointer = tuple[str | int, ...]

PLACES = ("top level", "nested", "behind `$ref`", "in a union")
_FORMATS = {
    "uuid": "123e4567-e89b-42d3-a456-426614174000",
    "uri": "https://example.com/",
    "date-time": "2026-01-01T00:00:00Z",
}


@dataclass(frozen=True)
class Site:
    pointer: Pointer
    # From a value for this place to a value for the whole schema.
    embed: Callable[[Any], Any]
    depth: int = 0
    crossed: frozenset[str] = frozenset()

    def place(self, node: Schema, edits_fields: bool) -> str:
        if self.crossed & {"anyOf", "oneOf"} or "anyOf" in node:
            return "in a union"
        if "$ref" in self.crossed or "$ref" in node:
            return "behind `$ref`"
        return "nested" if self.depth + edits_fields > 1 else "top level"


def at(root: Schema, pointer: Pointer) -> Any:
    for step in pointer:
        root = root[step]
    return root


def target(reference: str) -> Pointer:
    return tuple(reference.split("/")[1:])


def find_sites(root: Schema) -> list[Site]:
    return list(_walk(root, Site((), lambda value: value), ()))


def _walk(root: Schema, site: Site, ancestors: tuple[Pointer, ...]) -> Iterator[Site]:
    node = at(root, site.pointer)
    if isinstance(node, dict) and site.pointer not in ancestors:
        yield site
        for child in _children(root, node, site):
            yield from _walk(root, child, (*ancestors, site.pointer))


def _children(root: Schema, node: Schema, site: Site) -> Iterator[Site]:
    def inside(steps: Pointer, wrap: Callable[[Any], Any]) -> Site:
        return Site((*site.pointer, *steps), lambda value: site.embed(wrap(value)), site.depth + 1, site.crossed)

    if "$ref" in node:
        yield replace(site, pointer=target(node["$ref"]), crossed=site.crossed | {"$ref"})
    for union in ("anyOf", "oneOf"):
        for index in range(len(node.get(union, []))):
            yield replace(site, pointer=(*site.pointer, union, index), crossed=site.crossed | {union})
    for name in node.get("properties", {}):
        yield inside(("properties", name), lambda value, name=name: sample_object(root, node) | {name: value})
    if isinstance(node.get("items"), dict):
        yield inside(("items",), lambda value: [value] * max(1, node.get("minItems", 1)))


def sample(root: Schema, node: Any) -> Any:
    """A guess at a small valid value. A wrong guess only loses a case, since the validator confirms each one."""
    if not isinstance(node, dict):
        return "a"
    if "$ref" in node:
        return sample(root, at(root, target(node["$ref"])))
    if "const" in node or "enum" in node:
        return node.get("enum", [node.get("const")])[0]
    if branches := node.get("anyOf") or node.get("oneOf"):
        return sample(root, branches[0])
    match types_of(node)[:1]:
        case ["object"]:
            return sample_object(root, node)
        case ["array"]:
            return [sample(root, node.get("items")) for _ in range(node.get("minItems", 0))]
        case ["integer"] | ["number"]:
            return max(1, node.get("minimum", 1), node.get("exclusiveMinimum", 0) + 1)
        case ["boolean"]:
            return True
        case ["null"]:
            return None
    return _FORMATS.get(node.get("format", ""), "a" * max(1, node.get("minLength", 1)))


def sample_object(root: Schema, node: Schema) -> dict[str, Any]:
    return {name: sample(root, node.get("properties", {}).get(name)) for name in node.get("required", [])}


def types_of(node: Schema) -> list[str]:
    declared = node.get("type", [])
    return [declared] if isinstance(declared, str) else declared
