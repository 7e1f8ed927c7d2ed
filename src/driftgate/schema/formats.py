"""Whether a text has a format: one that JSON Schema defines, or one that only frameworks enforce."""

import base64
import ipaddress
import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from driftgate.schema import engine

JSON_TEXT = "json-string"


class Content(NamedTuple):
    keyword: str
    format: str  # the format that says the same


def has_format(name: str, text: str) -> bool:
    if name in _FRAMEWORK_CHECKS:
        return _FRAMEWORK_CHECKS[name](text)
    return engine.has_format(name, text)


def content_format(schema: dict[str, Any]) -> Content | None:
    """What a raw schema says about the content of a string, if frameworks enforce it."""
    encoding = schema.get("contentEncoding")
    if encoding in ("base64", "base64url"):
        return Content("contentEncoding", encoding)
    # Beside an encoding, a media type is about the decoded bytes, which no framework looks into.
    if encoding is None and schema.get("contentMediaType") == "application/json":
        return Content("contentMediaType", JSON_TEXT)
    return None


def _is_json(text: str) -> bool:
    try:
        json.dumps(json.loads(text), allow_nan=False)
    except (ValueError, RecursionError):
        return False
    return True


def _is_jwt(text: str) -> bool:
    """As zod checks it: three parts, of which the first names an algorithm."""
    header, *others = text.split(".")
    try:
        fields = json.loads(base64.urlsafe_b64decode(header + "=="))
    except (ValueError, RecursionError):
        return False
    return len(others) == 2 and isinstance(fields, dict) and "alg" in fields


def _is_uuid(version: int, text: str) -> bool:
    return engine.has_format("uuid", text) and text[14] == str(version) and text[19] in "89abAB"


def _parses_as(parse: Callable[[str], object], text: str) -> bool:
    try:
        parse(text)
    except ValueError:
        return False
    return "%" not in text  # the standard's ipv6 has no zone, so these have none either


def _fits(expression: str, text: str) -> bool:
    return re.fullmatch(expression, text) is not None


_FRAMEWORK_CHECKS: dict[str, Callable[[str], bool]] = {
    **{f"uuid{version}": partial(_is_uuid, version) for version in range(1, 9)},
    "ipvanyaddress": partial(_parses_as, ipaddress.ip_address),
    "ipvanynetwork": partial(_parses_as, ipaddress.ip_network),
    "ipvanyinterface": partial(_parses_as, ipaddress.ip_interface),
    "ipv4network": partial(_parses_as, ipaddress.IPv4Network),
    "ipv6network": partial(_parses_as, ipaddress.IPv6Network),
    "ipv4interface": partial(_parses_as, ipaddress.IPv4Interface),
    "ipv6interface": partial(_parses_as, ipaddress.IPv6Interface),
    "base64": partial(_fits, r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"),
    "base64url": partial(_fits, r"(?:[A-Za-z0-9_-]{4})*(?:[A-Za-z0-9_-]{2}(?:==)?|[A-Za-z0-9_-]{3}=?)?"),
    JSON_TEXT: _is_json,
    "jwt": _is_jwt,
    "multi-host-uri": partial(_fits, r"(?s)[a-zA-Z][a-zA-Z0-9+.-]*://.+"),
    "fraction": partial(_fits, r"(?a)[+-]?(?:\d+/0*[1-9]\d*|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)"),
    "name-email": partial(engine.has_format, "email"),
    # The server looks on its own disk, which we cannot. For the sake of examples, a name with an extension stands for
    # a file that is there, and one with a final slash for such a folder.
    "file-path": partial(_fits, r"[^\0]*\.\w+"),
    "directory-path": partial(_fits, r"[^\0]*/"),
}
