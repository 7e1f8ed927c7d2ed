"""A Streamable HTTP server on loopback, for clients of either era, that notes what the client did."""

import contextlib
import json
import socket
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from driftgate import sizes
from driftgate.contract.items import object_at
from driftgate.contract.model import HANDSHAKE_REVISIONS, REVISIONS, Item, era_of
from driftgate.contract.noise import META_PREFIX
from driftgate.errors import EvolutionError
from driftgate.files.documents import parse_json
from driftgate.preserve.tools import ECHO_NAME, FOCAL_NAME, TOOLS
from driftgate.version import __version__

_PARSE_ERROR = -32700
_UNSUPPORTED_REVISION = -32022
_SERVER_INFO = {"name": "driftgate-preserve", "version": __version__}
_STATELESS = [revision for revision in REVISIONS if era_of(revision) == "stateless"]


@dataclass
class Observed:
    was_contacted: bool = False
    has_listed: bool = False
    echoed: Item | None = None


@contextlib.contextmanager
def serving() -> Iterator[tuple[str, Observed]]:
    observed = Observed()

    async def endpoint(request: Request) -> Response:
        observed.was_contacted = True
        return await _respond(request, observed)

    application = Starlette(routes=[Route("/{path:path}", endpoint, methods=["POST"])])
    config = uvicorn.Config(
        application, log_level="critical", log_config=None, lifespan="off", timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    # The socket listens already, so a client may connect before the server's thread is ready.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", observed
        finally:
            server.should_exit = True
            thread.join()


async def _respond(request: Request, observed: Observed) -> Response:
    try:
        message = parse_json(await _body(request), "the request")
    except EvolutionError as error:
        return _json({"jsonrpc": "2.0", "id": None} | _error(_PARSE_ERROR, str(error)), 400)

    replies = []
    for item in message if isinstance(message, list) else [message]:
        if isinstance(item, dict) and "id" in item and "method" in item:
            replies.append({"jsonrpc": "2.0", "id": item["id"]} | _outcome(item, observed))
    if not replies:
        return Response(status_code=202)
    if isinstance(message, list):
        return _json(replies, 200)
    is_refused = object_at(replies[0], "error").get("code") == _UNSUPPORTED_REVISION
    return _json(replies[0], 400 if is_refused else 200)


async def _body(request: Request) -> bytes:
    """It stops just past the limit, which the parser then reports."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > sizes.MAX_BYTES:
            break
    return bytes(body)


def _json(value: Any, status: int) -> Response:
    return Response(json.dumps(value), status, media_type="application/json")


def _outcome(request: Item, observed: Observed) -> Item:
    method, params = request["method"], object_at(request, "params")
    revision = object_at(params, "_meta").get(META_PREFIX + "protocolVersion")
    if revision is not None and revision not in REVISIONS:
        data = {"supported": list(REVISIONS), "requested": revision}
        return _error(_UNSUPPORTED_REVISION, "Unsupported protocol version", data=data)

    # The stateless era wraps each result, and a list also says how it may be cached.
    envelope: Item = {}
    cacheable: Item = {}
    if revision in _STATELESS or method == "server/discover":
        envelope = {"resultType": "complete"}
        cacheable = envelope | {"ttlMs": 0, "cacheScope": "private"}

    match method:
        case "initialize":
            asked = params.get("protocolVersion")
            agreed = asked if asked in HANDSHAKE_REVISIONS else HANDSHAKE_REVISIONS[-1]
            return {"result": {"protocolVersion": agreed, "capabilities": {"tools": {}}, "serverInfo": _SERVER_INFO}}
        case "server/discover":
            meta = {META_PREFIX + "serverInfo": _SERVER_INFO}
            return {
                "result": {"supportedVersions": _STATELESS, "capabilities": {"tools": {}}, "_meta": meta, **cacheable}
            }
        case "tools/list":
            observed.has_listed = True
            return {"result": {"tools": TOOLS, **cacheable}}
        case "tools/call":
            return _call(params, observed, envelope)
        case "ping":
            return {"result": envelope}
    return _error(-32601, "Method not found")


def _call(params: Item, observed: Observed, envelope: Item) -> Item:
    if params.get("name") not in (ECHO_NAME, FOCAL_NAME):
        return _error(-32602, "Unknown tool")
    schema = object_at(params, "arguments").get("schema")
    is_echo = params["name"] == ECHO_NAME and isinstance(schema, dict)
    if is_echo:
        observed.echoed = schema
    text = "Received." if is_echo else f'Call {ECHO_NAME} with {{"schema": <the input schema of {FOCAL_NAME}>}}.'
    return {"result": {"content": [{"type": "text", "text": text}], "isError": not is_echo, **envelope}}


def _error(code: int, message: str, **extra: Any) -> Item:
    return {"error": {"code": code, "message": message, **extra}}
