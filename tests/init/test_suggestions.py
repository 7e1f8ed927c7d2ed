import re
from pathlib import Path

import pytest

from driftgate.config.parse import parse_config
from driftgate.contract.model import Contract
from driftgate.contract.spec import ServerSpec
from driftgate.init.config_text import config_text
from driftgate.init.recipe import Found, Recipe

SPEC = ServerSpec("a", "node index.js", setup="npm ci\n(cd x && npm run build)", env={"N": "007"})


def tool(name, hints=None, **fields):
    schema = {"type": "object", "properties": fields, "required": list(fields), "$defs": {"Kind": {"enum": ["a"]}}}
    return {"name": name, "inputSchema": schema, "annotations": {"readOnlyHint": True} if hints is None else hints}


def uncommented(*tools):
    """The server once every proposal is on. As written, the config must hold none of them."""
    recipe = Recipe(SPEC, Path("/project"), package="tracker --dir 'a b'")
    text = config_text([Found(recipe, Contract(list(tools)))])
    assert re.fullmatch(r"[ -~\n]*", text)
    assert parse_config(text.encode(), "config").servers == {"a": SPEC}
    config = parse_config(re.sub(r"(?m)^    # ", "    ", text).encode(), "config")
    assert config.unknown == []
    return config.servers["a"]


def test_only_read_only_tools_are_proposed_and_the_package_is_too():
    server = uncommented(
        tool("weather"),
        tool("list_notes", {}),
        tool("get_and_delete", {}),
        tool("get_lock", {"readOnlyHint": False}),
        tool("send", {"readOnlyHint": "true"}),
        tool("listen", {}),
    )
    assert [call.tool for call in server.calls] == ["list_notes", "weather"]
    assert server.package == "tracker --dir 'a b'"


def test_arguments_are_plausible_and_keep_their_types():
    fields = {
        "source_timezone": ({"type": "string"}, "UTC"),
        "city": ({"type": "string", "description": "A city (e.g., 'Paris')."}, "Paris"),
        "noteId": ({"type": "string"}, "1"),
        "since": ({"anyOf": [{"type": "null"}, {"type": "string", "format": "date"}]}, "2025-01-15"),
        "limit": ({"type": "integer", "exclusiveMinimum": 40}, 41),
        "kinds": ({"type": "array", "items": {"$ref": "#/$defs/Kind"}, "minItems": 2}, ["a", "a"]),
        "flag": ({"type": "boolean", "default": True}, True),
        "word": ({"const": "true"}, "true"),
        "ratio": ({"default": 1e-07}, 1e-07),
    }
    (call,) = uncommented(tool("a", **{name: field[0] for name, field in fields.items()})).calls
    assert call.arguments == {name: field[1] for name, field in fields.items()}


@pytest.mark.parametrize(
    "text", ["a\nsetup: evil", "a\r\x85\u2028b: c", "}, x: [\"'\\", "null", "<<", "\u202e😀", "a #b"]
)
def test_text_from_the_server_stays_in_its_comment_and_survives_uncommenting(text):
    (call,) = uncommented(tool(text, **{text: {"const": text}})).calls
    assert (call.tool, call.arguments) == (text, {text: text})


@pytest.mark.parametrize(
    "field",
    [
        {"default": "${HOME}"},
        {"type": "string", "pattern": "^Z$", "minLength": 2},
        {"$ref": "#"},
        {"type": "array", "minItems": 10**9},
    ],
)
def test_no_call_is_proposed_without_safe_arguments_that_fit(field):
    assert uncommented(tool("a", field=field)).calls == ()
