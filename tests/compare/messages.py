"""Responses with one thing wrong, or with one harmless oddity. tests/reality sends each to the official clients."""

import copy
from typing import Any, NamedTuple

GONE = "(gone)"
STATELESS = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
IDENTITY = {"name": "notes", "version": "1"}
CAPABILITIES = {"tools": {}, "prompts": {}, "resources": {}}
RESULTS = {
    "initialize": {"protocolVersion": "2025-11-25", "capabilities": CAPABILITIES, "serverInfo": IDENTITY},
    "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": CAPABILITIES},
    "tools/list": {"tools": [{"name": "t", "inputSchema": {"type": "object"}}]},
    "prompts/list": {"prompts": []},
    "resources/list": {"resources": []},
    "resources/templates/list": {"resourceTemplates": []},
    "tools/call": {"content": []},
}


class Oddity(NamedTuple):
    method: str
    path: str  # from the top of the response
    value: Any


def response(era, method, oddity=None):
    """The response to a method, without its id."""
    message = copy.deepcopy({"jsonrpc": "2.0", "result": RESULTS[method] | (STATELESS if era == "stateless" else {})})
    if oddity is not None and oddity.method == method:
        *parents, last = oddity.path.split(".")
        parent = message
        for key in parents:
            parent = parent.setdefault(key, {})
        parent[last] = oddity.value
        if oddity.value == GONE:
            del parent[last]
    return message


def _oddities(method, values_by_path):
    return [Oddity(method, path, value) for path, values in values_by_path.items() for value in values]


_ENVELOPE = {"error": [None], "extra": [1], "result._meta": [None, [], {}], "result.extra": [None]}
_GREETING = {
    "result.instructions": [None, 5, "Hello"],
    "result.capabilities": [GONE, None],
    "result.capabilities.prompts": [None, True, False],
    "result.capabilities.logging": [None, True, {}],
    "result.capabilities.completions": [None],
    "result.capabilities.experimental": [None, {"a": True}, {"a": {}}],
    "result.capabilities.extensions": [None, {"a": True}, {"a": {}}],
    "result.capabilities.tasks": [None, True],
    "result.capabilities.unknown": [None],
    "result.capabilities.tools.listChanged": [None, "true", "maybe"],
    "result.capabilities.resources.subscribe": [None, 1],
}
_IDENTITY = {
    "result.serverInfo": [GONE, None],
    "result.serverInfo.name": [GONE, None],
    "result.serverInfo.version": [GONE, None, 1, ""],
    "result.serverInfo.title": [None, 5],
    "result.serverInfo.description": [None, 5],
    "result.serverInfo.websiteUrl": [None, "x"],
    "result.serverInfo.icons": [None, [{}], [{"src": "a", "sizes": "48x48"}]],
}
_LIST = {"result.nextCursor": [None], "result.tools": [None]}
_CACHED = {
    "result.resultType": [GONE, None, "other"],
    "result.ttlMs": [GONE, None, -1, "5", 1.5, 5],
    "result.cacheScope": [GONE, None, "shared", "public"],
}
ODDITIES = {
    "handshake": [
        Oddity("initialize", "result.extra", 1),
        *_oddities("initialize", _ENVELOPE | _GREETING | _IDENTITY),
        *_oddities("tools/list", _ENVELOPE | _LIST),
        *_oddities("tools/call", {"error": [None], "extra": [1]}),
    ],
    "stateless": [
        *_oddities("server/discover", _ENVELOPE | _GREETING | _CACHED),
        *_oddities("tools/list", _ENVELOPE | _LIST | _CACHED),
        *_oddities("tools/call", {"error": [None], "extra": [1], "result.resultType": [GONE, None]}),
    ],
}
