"""Who is lost by each oddity of a response. tests/reality holds the same answers to the clients themselves."""

import pytest
from compare.messages import GONE, Oddity, response

from driftgate.compare.clients.messages import refused_in

TYPESCRIPT = ["TypeScript 1", "TypeScript 2"]
ALL = [*TYPESCRIPT, "Python 1", "Python 2"]


@pytest.mark.parametrize(
    ("era", "method", "path", "value", "kind", "lost"),
    [
        ("handshake", "initialize", "result.serverInfo.version", GONE, "missing", ALL),
        ("handshake", "initialize", "result.serverInfo.version", 1, "a number", ALL),
        ("handshake", "initialize", "result.serverInfo.version", "", None, None),
        ("handshake", "initialize", "result.serverInfo.icons", [{}], "missing", ALL),
        ("handshake", "initialize", "result.capabilities.prompts", None, "null", TYPESCRIPT),
        ("handshake", "initialize", "result.capabilities.logging", True, "true", ALL),
        ("handshake", "initialize", "result.capabilities.experimental", {"a": False}, "false", ALL),
        ("handshake", "initialize", "result.capabilities.unknown", None, None, None),
        ("handshake", "tools/list", "result.nextCursor", None, "null", TYPESCRIPT),
        ("handshake", "tools/list", "result.tools", None, "null", ALL),
        ("handshake", "tools/call", "error", None, "null beside the result", TYPESCRIPT),
        ("stateless", "server/discover", "result.ttlMs", GONE, None, None),
        ("stateless", "tools/list", "result.ttlMs", GONE, "missing", ["TypeScript 2", "Python 2"]),
        ("stateless", "tools/list", "result.ttlMs", -1, "a number", ["TypeScript 2"]),
        ("stateless", "tools/call", "result.resultType", GONE, "missing", ["TypeScript 2", "Python 2"]),
    ],
)
def test_an_oddity_loses_these_clients(era, method, path, value, kind, lost):
    found = refused_in(method, response(era, method, Oddity(method, path, value)), era)
    assert [(entry["value"], entry["clients"]) for entry in found] == ([(kind, lost)] if lost else [])
