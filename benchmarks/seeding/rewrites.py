"""Edits that spell the same schema another way. Each changes `node` in place."""

import copy
from random import Random
from typing import Any

from benchmarks.seeding.edits import need
from benchmarks.seeding.sites import Schema, at, target, types_of

_WORDING = {"title", "description", "default"}


def reword(root: Schema, node: Schema, random: Random) -> None:
    need(node.get("description"))
    node["description"] += " See the manual."


def reorder(root: Schema, node: Schema, random: Random) -> None:
    lists = [node[keyword] for keyword in ("required", "enum", "anyOf") if len(node.get(keyword, [])) > 1]
    need(lists)
    random.choice(lists).reverse()


def respell_nullable(root: Schema, node: Schema, random: Random) -> None:
    branches = node.get("anyOf", [])
    if branches and "type" not in node:
        need(all(branch.keys() == {"type"} and isinstance(branch["type"], str) for branch in branches))
        node["type"] = [branch["type"] for branch in node.pop("anyOf")]
    else:
        need(not branches and len(types_of(node)) > 1)
        node["anyOf"] = [{"type": name} for name in node.pop("type")]


def extract_definition(root: Schema, node: Schema, random: Random) -> None:
    need(node is not root and (node.get("properties") or "enum" in node))
    folder = "definitions" if "draft-07" in root.get("$schema", "") else "$defs"
    root.setdefault(folder, {})["Extracted"] = dict(node)
    node.clear()
    node["$ref"] = f"#/{folder}/Extracted"


def inline_reference(root: Schema, node: Schema, random: Random) -> None:
    need("$ref" in node and node.keys() - {"$ref"} <= _WORDING)
    node.update(copy.deepcopy(at(root, target(node.pop("$ref")))) | node)


def rename_definition(root: Schema, node: Schema, random: Random) -> None:
    """What renaming a Pydantic model does."""
    need("$ref" in node and len(target(node["$ref"])) == 2)
    reference = node["$ref"]
    folder, name = target(reference)
    _retarget(root, reference, f"{reference}V2")
    root[folder][f"{name}V2"] = root[folder].pop(name)


def _retarget(value: Any, old: str, new: str) -> None:
    if isinstance(value, dict) and value.get("$ref") == old:
        value["$ref"] = new
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            _retarget(child, old, new)
