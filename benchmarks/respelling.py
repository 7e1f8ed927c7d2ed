"""Large tools that all differ from each other, and the same tools as another generator would spell them."""

import json
from pathlib import Path
from random import Random
from typing import Any

Schema = dict[str, Any]

_FIELDS = 40
_FIELDS_OF_A_NESTED_OBJECT = 4
EDITED_EVERY = 100


def write_respelled_pair(size: int, seed: int, folder: Path) -> tuple[Path, Path]:
    """Every schema is respelled. One tool in a hundred also has a real break, which must still be found."""
    random = Random(seed)
    old = []
    new = []
    for index in range(size):
        tool = {"name": f"tool_{index}", "description": f"Does job number {index}."}
        schemas = {side: _object(random, _FIELDS) for side in ("inputSchema", "outputSchema")}
        old.append(tool | schemas)
        respelled = {side: _respelled_root(schema) for side, schema in schemas.items()}
        if index % EDITED_EVERY == 0:
            arguments = respelled["inputSchema"]
            optional = [name for name in arguments["properties"] if name not in arguments["required"]]
            arguments["required"] = [*arguments["required"], optional[0]]
        new.append(tool | respelled)
    paths = folder / "old.json", folder / "new.json"
    for path, listing in zip(paths, (old, new), strict=True):
        path.write_text(json.dumps(listing))
    return paths


def _object(random: Random, size: int) -> Schema:
    properties = {}
    for index in range(size):
        name = f"field_{index}_{random.randrange(10_000)}"
        properties[name] = _field(random, may_nest=size == _FIELDS) | {"description": f"The value of {name}."}
    return {"type": "object", "properties": properties, "required": list(properties)[: size // 4]}


def _field(random: Random, may_nest: bool) -> Schema:
    if may_nest and random.random() < 0.1:
        nested = _object(random, _FIELDS_OF_A_NESTED_OBJECT)
        return random.choice([nested, nested | {"type": ["object", "null"]}, {"type": "array", "items": nested}])
    limit = random.randrange(1, 1000)
    return random.choice(
        [
            {"type": "string"},
            {"type": "boolean", "default": False},
            {"type": "string", "enum": [f"option_{limit}", "other", "none"]},
            {"type": ["string", "null"], "maxLength": limit},
            {"type": ["integer", "null"], "minimum": 0, "maximum": limit},
            {"type": ["array", "null"], "items": {"type": "string"}},
        ]
    )


def _respelled_root(schema: Schema) -> Schema:
    definitions: dict[str, Schema] = {}
    return _with_respelled_parts(schema, definitions) | {"$defs": definitions}


def _with_respelled_parts(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    schema = dict(schema)
    if "properties" in schema:
        schema["properties"] = {name: _respelled(field, definitions) for name, field in schema["properties"].items()}
    if "items" in schema:
        schema["items"] = _respelled(schema["items"], definitions)
    return schema


def _respelled(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    """A list of types becomes `anyOf`, and an object or an enum moves to `$defs`."""
    notes = {keyword: schema[keyword] for keyword in ("description", "default") if keyword in schema}
    constraints = {keyword: value for keyword, value in schema.items() if keyword not in notes}
    if isinstance(schema["type"], list):
        present = _respelled(constraints | {"type": schema["type"][0]}, definitions)
        return {"anyOf": [present, {"type": "null"}]} | notes
    constraints = _with_respelled_parts(constraints, definitions)
    if "properties" not in schema and "enum" not in schema:
        return constraints | notes
    name = f"Model{len(definitions)}"
    definitions[name] = constraints
    return {"$ref": f"#/$defs/{name}"} | notes
