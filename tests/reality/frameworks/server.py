"""Edits to a pydantic server, one tool each: `python server.py before|after|calls [FRAMEWORK]`.

A handler echoes its arguments as they were parsed, so that a value that was dropped in silence shows.
"""

import datetime
import enum
import importlib
import inspect
import ipaddress
import json
import pathlib
import sys
import uuid
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import (
    UUID4,
    AnyUrl,
    Base64Str,
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    IPvAnyAddress,
    SecretStr,
    create_model,
)
from pydantic_core import to_json

FRAMEWORKS = {
    "mcp-1": "mcp.server.fastmcp:FastMCP",
    "mcp-2": "mcp.server:MCPServer",
    "fastmcp-2": "fastmcp:FastMCP",
    "fastmcp-3": "fastmcp:FastMCP",
}
HANDLERS = {"before": {}, "after": {}}
CALLS = {}


def edit(name, before, after, *calls):
    """Each side maps an argument to its type, or to its type and default. The calls work before the edit."""
    CALLS[name] = calls
    HANDLERS["before"][name] = echoing(before)
    HANDLERS["after"][name] = echoing(after)


def retype(name, before, after, *values):
    edit(name, {"value": before}, {"value": after}, *({"value": value} for value in values))


def edit_result(name, before, after):
    """Each side is the result that the tool returns."""
    CALLS[name] = [{}]
    HANDLERS["before"][name] = returning(before)
    HANDLERS["after"][name] = returning(after)


def echoing(arguments):
    def handler(**parsed):
        return to_json(parsed).decode()

    parameters = []
    for name, declared in arguments.items():
        kind, default = declared if isinstance(declared, tuple) else (declared, inspect.Parameter.empty)
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind, default=default))
        handler.__annotations__[name] = kind
    handler.__signature__ = inspect.Signature(parameters)
    return handler


def returning(result):
    def handler() -> type(result):
        return result

    return handler


def model(title="Item", extra=None, **fields):
    return create_model(title, __config__=ConfigDict(extra=extra), **fields)


def bounded(kind, **limits):
    return Annotated[kind, Field(**limits)]


def tagged(*variants):
    union = variants[0]
    for variant in variants[1:]:
        union |= variant
    return Annotated[union, Field(discriminator="kind")]


class Tree(BaseModel):
    name: str
    children: list["Tree"] = []


class NamedTree(BaseModel):
    name: bounded(str, min_length=1)
    children: list["NamedTree"] = []


class Branch(BaseModel):
    name: str
    children: list["Branch"] = []
    size: int = 0


Colour = enum.Enum("Colour", {"red": "red", "blue": "blue"})
Cat = model("Cat", kind=Literal["cat"], lives=int)
Dog = model("Dog", kind=Literal["dog"], breed=str)
Fish = model("Fish", kind=Literal["fish"], fins=int)
Note = model("Note", note=(str, ""))
CAT, DOG = {"kind": "cat", "lives": 9}, {"kind": "dog", "breed": "pug"}
UUID_1, UUID_4 = "c232ab00-9414-11ec-b3c8-9f6bdeced846", "919108f7-52d1-4320-9bac-f847db4148a8"

edit("field_removed", {"text": str, "page": (int, 1)}, {"text": str}, {"text": "a", "page": 2})
edit("field_renamed", {"user_id": str}, {"userId": str}, {"user_id": "a"})
edit("optional_field_renamed", {"limit": (int, 5)}, {"max_limit": (int, 5)}, {"limit": 2})
edit("required_field_added", {"text": str}, {"text": str, "page": int}, {"text": "a"})
edit("optional_field_added", {"text": str}, {"text": str, "page": (int, 1)}, {"text": "a"})
edit("default_dropped", {"page": (int, 1)}, {"page": int}, {}, {"page": 2})
edit("default_given", {"page": int}, {"page": (int, 1)}, {"page": 2})
edit("default_changed", {"page": (int, 1)}, {"page": (int, 2)}, {}, {"page": 3})
edit("null_refused", {"text": (str | None, None)}, {"text": (str, "")}, {}, {"text": None})
edit("null_allowed", {"text": (str, "")}, {"text": (str | None, None)}, {}, {"text": "a"})

retype("float_to_int", float, int, 2, 2.5)
retype("int_to_float", int, float, 2)
retype("text_to_int", str, int, "seven")
retype("int_to_text", int, str, 7)
retype("text_to_list", str, list[str], "a")
retype("text_or_list", str, str | list[str], "a")
retype("items_narrowed", list[int | str], list[int], [1], ["a"])
retype("list_to_pair", list[int], tuple[int, int], [1, 2], [1, 2, 3])
retype("maximum_lowered", bounded(int, le=100), bounded(int, le=50), 1, 80)
retype("maximum_raised", bounded(int, le=50), bounded(int, le=100), 1, 50)
retype("bound_respelled", bounded(int, gt=0), bounded(int, ge=1), 1, 9)
retype("length_required", str, bounded(str, min_length=1), "", "a")
retype("list_capped", list[int], bounded(list[int], max_length=2), [], [1, 2, 3])
retype("pattern_added", str, bounded(str, pattern="^[a-z]+$"), "a", "A1")
retype("pattern_loses_its_flag", bounded(str, pattern="(?i)^[a-z]+$"), bounded(str, pattern="^[a-z]+$"), "a", "A")
retype("pattern_gains_a_flag", bounded(str, pattern="^[a-z]+$"), bounded(str, pattern="(?i)^[a-z]+$"), "a")
retype("pattern_names_a_group", bounded(str, pattern="^([a-z]+)$"), bounded(str, pattern="^(?P<word>[a-z]+)$"), "a")
retype("choice_removed", Literal["a", "b", "c"], Literal["a", "b"], "a", "c")
retype("choice_added", Literal["a", "b"], Literal["a", "b", "c"], "a", "b")
retype("literal_to_enum", Literal["red", "blue"], Colour, "red", "blue")
retype("text_to_date", str, datetime.date, "2026-01-02", "today")
retype("date_to_text", datetime.date, str, "2026-01-02")
retype("text_to_url", str, HttpUrl, "https://example.com/", "example")
retype("text_to_base64", str, Base64Str, "aGk=", "a")
retype("text_to_address", str, IPvAnyAddress, "192.0.2.1", "host")
retype("address_widened", ipaddress.IPv4Address, IPvAnyAddress, "192.0.2.1")
retype("uuid_narrowed", uuid.UUID, UUID4, UUID_4, UUID_1)
retype("uuid_widened", UUID4, uuid.UUID, UUID_4)
retype("float_to_decimal", float, Decimal, 1.5)
retype("format_is_only_a_label", str, bounded(str, json_schema_extra={"format": "ticket"}), "a")
retype("flag_to_choice", bool, Literal["on", "off"], True)
retype("step_coarser", bounded(int, multiple_of=5), bounded(int, multiple_of=10), 10, 15)
retype("step_finer", bounded(int, multiple_of=10), bounded(int, multiple_of=5), 10)
retype("zero_refused", bounded(float, ge=0), bounded(float, gt=0), 0, 0.5)
retype("set_to_list", set[int], list[int], [1, 2])
retype("pair_to_list", tuple[int, int], list[int], [1, 2])
retype("time_to_date", datetime.datetime, datetime.date, "2026-01-02T03:04:05Z")
retype("duration_to_seconds", datetime.timedelta, float, "PT1M")
retype("url_widened", HttpUrl, AnyUrl, "https://example.com/")
retype("text_to_secret", str, SecretStr, "a")
retype("text_to_path", str, pathlib.Path, "a")
retype("decimal_to_float", Decimal, float, 1.5, "1.5")
retype("anything_to_text", Any, str, "a", 1)
retype("keys_narrowed", dict[str, int], dict[Literal["a", "b"], int], {"a": 1}, {"c": 1})
retype("keys_widened", dict[Literal["a", "b"], int], dict[str, int], {"a": 1})

retype("tree_tightened", Tree, NamedTree, {"name": "a", "children": [{"name": ""}]})
retype("tree_extended", Tree, Branch, {"name": "a", "children": [{"name": ""}]})
retype("alias_given", model(a_b=(int, 0)), model(a_b=(int, Field(0, alias="aB"))), {"a_b": 1})
retype("model_made_nullable", Cat, Cat | None, CAT)
retype("model_joins_a_union", Cat, Cat | Dog, CAT)
retype("lax_variant_put_first", Cat | Dog, Note | Cat | Dog, CAT, DOG)
retype(
    "tightened_beside_an_empty_model",
    model(a=int) | model("Empty"),
    model(a=bounded(int, le=7)) | model("Empty"),
    {"a": 9},
)
retype("keys_get_a_pattern", dict[str, int], dict[bounded(str, pattern="^a"), int], {"a": 1}, {"b": 1})
retype("model_or_list", Cat, Cat | list[Cat], CAT)
retype(
    "listed_model_loses_a_field", list[model(a=int, b=(int, 0))] | None, list[model(a=int)] | None, [{"a": 1, "b": 2}]
)
retype(
    "mapped_model_loses_a_field", dict[str, model(a=int, b=(int, 0))], dict[str, model(a=int)], {"k": {"a": 1, "b": 2}}
)
retype("list_gains_a_factory", model(a=list[int]), model(a=(list[int], Field(default_factory=list))), {"a": [1]})
retype("model_renamed", model("Old", a=int), model("New", a=int), {"a": 1})
retype("nested_field_removed", model(a=int, b=(int, 0)), model(a=int), {"a": 1, "b": 2})
retype("nested_field_added", model(a=int), model(a=int, b=(int, 0)), {"a": 1})
retype("nested_field_required", model(a=int, b=(int, 0)), model(a=int, b=int), {"a": 1})
retype("model_closed", model(a=int), model(extra="forbid", a=int), {"a": 1})
retype("model_opened", model(a=int), model(extra="allow", a=int), {"a": 1})
retype("extras_dropped", model(extra="allow", a=int), model(a=int), {"a": 1, "more": 2})
retype("dict_to_model", dict[str, Any], Note, {"note": "a", "more": 2})
retype("map_to_model", dict[str, str], Note, {"note": "a", "more": "b"})
retype("model_to_dict", Note, dict[str, Any], {"note": "a"})
retype("map_narrowed", dict[str, Any], dict[str, int], {"a": 1}, {"a": "b"})
retype("variant_added", tagged(Cat, Dog), tagged(Cat, Dog, Fish), CAT, DOG)
retype("variant_removed", tagged(Cat, Dog, Fish), tagged(Cat, Fish), CAT, DOG)
retype("union_tagged", Cat | Dog, tagged(Cat, Dog), CAT, DOG)
retype("variant_falls_to_a_lax_one", Cat | Dog | Note, Cat | Note, CAT, DOG)
retype(
    "variant_tightened_beside_a_lax_one",
    Cat | Note,
    model("Cat", kind=Literal["cat"], lives=bounded(int, le=7)) | Note,
    CAT,
)
retype(
    "field_changes_variant",
    tagged(model("Cat", kind=Literal["cat"], age=(int, 0)), model("Dog", kind=Literal["dog"])),
    tagged(model("Cat", kind=Literal["cat"]), model("Dog", kind=Literal["dog"], age=(int, 0))),
    {"kind": "cat", "age": 3},
)
_Cat = model("Cat", kind=(Literal["cat"], "cat"), lives=int)
_Dog = model("Dog", kind=(Literal["dog"], "dog"), breed=str)
retype("tag_now_needed", _Cat | _Dog, tagged(_Cat, _Dog), CAT, {"lives": 9})

edit_result("result_field_removed", model(a=int, b=int)(a=1, b=2), model(a=int)(a=1))
edit_result("result_field_added", model(a=int)(a=1), model(a=int, b=int)(a=1, b=2))
edit_result("result_field_gains_a_default", model(a=int)(a=1), model(a=(int, 1))())
edit_result("result_field_nullable", model(a=int)(a=1), model(a=int | None)(a=None))
edit_result("result_field_retyped", model(a=int)(a=1), model(a=str)(a="1"))
edit_result("result_choice_added", model(a=Literal["x", "y"])(a="x"), model(a=Literal["x", "y", "z"])(a="z"))
edit_result(
    "result_list_gains_a_factory", model(a=list[int])(a=[]), model(a=(list[int], Field(default_factory=list)))()
)
edit_result("result_int_to_float", model(a=int)(a=1), model(a=float)(a=1.5))
edit_result("result_date_to_text", model(a=datetime.date)(a="2026-01-02"), model(a=str)(a="today"))
edit_result("result_variant_added", model(a=Cat | Dog)(a=CAT), model(a=Cat | Dog | Fish)(a={"kind": "fish", "fins": 2}))
edit_result("result_narrowed", model(a=int | None)(a=1), model(a=int)(a=1))


def serve(side, framework):
    module, _, name = FRAMEWORKS[framework].partition(":")
    server = getattr(importlib.import_module(module), name)("edits")
    for tool, handler in HANDLERS[side].items():
        server.tool(name=tool)(handler)
    server.run()


if __name__ == "__main__":
    if sys.argv[1] == "calls":
        print(json.dumps(CALLS))
    else:
        serve(*sys.argv[1:])
