"""The two tools that a client under test is given. Their names are those of the official conformance scenario."""

from driftgate.contract.model import Item, Tool

DIALECT = "https://json-schema.org/draft/2020-12/schema"
FOCAL_NAME = "json_schema_2020_12_tool"
ECHO_NAME = "json_schema_echo"

FOCAL_SCHEMA: Item = {
    "$schema": DIALECT,
    "title": "Shipment",
    "type": "object",
    "$defs": {
        "address": {
            "$anchor": "postalAddress",
            "type": "object",
            "properties": {
                "lines": {"type": "array", "items": {"type": "string"}, "minItems": 1, "uniqueItems": True},
                "country": {"type": "string", "pattern": "^[A-Z]{2}$"},
            },
            "required": ["lines", "country"],
        }
    },
    "properties": {
        "recipient": {"type": "string", "description": "Who signs for the parcel.", "minLength": 1},
        "destination": {"$ref": "#/$defs/address"},
        "locker": {"type": "string", "examples": ["L-204"]},
        "service": {"type": "string", "enum": ["standard", "express"], "default": "standard"},
        "deadline": {"type": "string", "format": "date-time"},
        "kilograms": {"type": "number", "exclusiveMinimum": 0, "maximum": 30},
        "note": {"type": ["string", "null"], "default": None},
        "position": {"type": "array", "prefixItems": [{"type": "number"}, {"type": "number"}], "items": False},
    },
    "required": ["recipient"],
    "allOf": [{"anyOf": [{"required": ["destination"]}, {"required": ["locker"]}]}],
    "if": {"properties": {"service": {"const": "express"}}, "required": ["service"]},
    "then": {"required": ["deadline"]},
    "else": {"required": ["kilograms"]},
    "additionalProperties": False,
}

TOOLS: list[Tool] = [
    {"name": FOCAL_NAME, "description": "Its input schema uses JSON Schema 2020-12.", "inputSchema": FOCAL_SCHEMA},
    {
        "name": ECHO_NAME,
        "description": f"Call this with the input schema of {FOCAL_NAME}, as the client holds it.",
        "inputSchema": {
            "type": "object",
            "properties": {"schema": {"type": "object", "additionalProperties": True}},
            "required": ["schema"],
        },
    },
]
