"""A Streamable HTTP server on loopback, for clients of either era, that notes what the client did."""

import contextlib
import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from driftgate import sizes
from driftgate.capture.spec import REVISIONS
from driftgate.contract.items import object_at
from driftgate.contract.model import Item, era_of
from driftgate.contract.noise import META_PREFIX
from driftgate.errors import EvolutionError
from driftgate.files.documents import parse_json
from driftgate.preserve.tools import ECHO_NAME, FOCAL_NAME, TOOLS
from driftgate.version import __version__

_SERVER_INFO = {"name": "driftgate-preserve", "version": __version__}
_HANDSHAKE = [revision for revision in REVISIONS if era_of(revision) == "handshake"]
_STATELESS = [revision for revision in REVISIONS if era_of(revision) == "stateless"]


@dataclass
class Observed:
    was_contacted: bool = False
    has_listed: bool = False
    echoed: Item | None = None


@contextlib.contextmanager
def serving() -> Iterator[tuple[str, Observed]]:
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.observed = Observed()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/mcp", server.observed
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    observed: Observed

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that hangs up is judged by what it had sent."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def do_POST(self) -> None:
        self.server.observed.was_contacted = True
        try:
            message = parse_json(self._body(), "the request")
        except (EvolutionError, ValueError) as error:
            self.close_connection = True
            self._respond(400, {"jsonrpc": "2.0", "id": None} | _error(-32700, str(error)))
            return
        replies = [
            {"jsonrpc": "2.0", "id": request["id"]} | _outcome(request, self.server.observed)
            for request in (message if isinstance(message, list) else [message])
            if isinstance(request, dict) and "id" in request and "method" in request
        ]
        if not replies:
            self._respond(202)
        elif isinstance(message, list):
            self._respond(200, replies)
        else:
            self._respond(400 if replies[0].get("error", {}).get("code") == -32022 else 200, replies[0])

    def do_GET(self) -> None:
        self._respond(405)

    def do_DELETE(self) -> None:
        self._respond(405)

    def log_message(self, format: str, *args: Any) -> None:
        """The report is the only output."""

    def _body(self) -> bytes:
        if "chunked" not in self.headers.get("Transfer-Encoding", "").lower():
            return self._read(int(self.headers.get("Content-Length", 0)), 0)
        body = bytearray()
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            body += self._read(size, len(body))
            self.rfile.readline(2)
        self.rfile.readline(2)
        return bytes(body)

    def _read(self, size: int, so_far: int) -> bytes:
        if not 0 <= size <= sizes.MAX_BYTES - so_far:
            raise ValueError("The request is too large.")
        return self.rfile.read(size)

    def _respond(self, status: int, body: object = None) -> None:
        data = b"" if body is None else json.dumps(body).encode()
        self.send_response(status)
        if data:
            self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def _outcome(request: Item, observed: Observed) -> Item:
    method, params = request["method"], object_at(request, "params")
    revision = object_at(params, "_meta").get(META_PREFIX + "protocolVersion")
    if revision is not None and revision not in REVISIONS:
        data = {"supported": list(REVISIONS), "requested": revision}
        return _error(-32022, "Unsupported protocol version", data=data)
    complete = {"resultType": "complete"} if revision in _STATELESS or method == "server/discover" else {}
    cacheable = complete and complete | {"ttlMs": 0, "cacheScope": "private"}
    if method == "initialize":
        agreed = params["protocolVersion"] if params.get("protocolVersion") in _HANDSHAKE else _HANDSHAKE[-1]
        return {"result": {"protocolVersion": agreed, "capabilities": {"tools": {}}, "serverInfo": _SERVER_INFO}}
    if method == "server/discover":
        meta = {META_PREFIX + "serverInfo": _SERVER_INFO}
        return {"result": {"supportedVersions": _STATELESS, "capabilities": {"tools": {}}, "_meta": meta, **cacheable}}
    if method == "tools/list":
        observed.has_listed = True
        return {"result": {"tools": TOOLS, **cacheable}}
    if method == "tools/call":
        return _call(params, observed, complete)
    return {"result": complete} if method == "ping" else _error(-32601, "Method not found")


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
