"""The listing server over Streamable HTTP and, at /sse, the older SSE: `python http_server.py LISTING.json PORT`.

More keys of the listing set its manners: `token` (a required bearer token), `streams` (answer as events),
`statuses` (a bare HTTP status for a method), `ignores` (a method that gets no answer over SSE) and
`raw` (the text of the tools/list result, in Latin-1).
"""

import contextlib
import json
import queue
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
from listing_server import load, reply


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        listing = self.server.listing
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((message.get("method"), self.headers))
        if status := self.refusal(message.get("method"), ("/mcp", "/messages"), 405 if self.path == "/sse" else 404):
            return self.respond(status, "text/plain", b"No.")
        response = reply(listing, message)
        if message.get("method") == listing.get("ignores", ""):
            response = None
        data = json.dumps(response).encode()
        if "raw" in listing and message.get("method") == "tools/list":
            data = f'{{"jsonrpc": "2.0", "id": {message["id"]}, "result": {listing["raw"]}}}'.encode("latin-1")
        if response and self.path == "/messages":
            self.server.events.put(data)
        if response is None or self.path == "/messages":
            return self.respond(202, "text/plain", b"")
        if listing.get("streams"):
            return self.respond(200, "text/event-stream", b"data: " + data + b"\n\n")
        return self.respond(400 if "error" in response else 200, "application/json", data)

    def do_GET(self):
        if status := self.refusal("GET", ("/sse",), 405):
            return self.respond(status, "text/plain", b"No.")
        events = self.server.events = queue.Queue()
        self.respond(200, "text/event-stream", b"event: endpoint\ndata: /messages\n\n")
        with contextlib.suppress(OSError):
            while (data := events.get()) is not None:
                self.wfile.write(b"event: message\ndata: " + data + b"\n\n")
        return None

    def refusal(self, method, paths, otherwise):
        listing = self.server.listing
        if "token" in listing and self.headers["Authorization"] != f"Bearer {listing['token']}":
            return 401
        return listing.get("statuses", {}).get(method) if self.path in paths else otherwise

    def respond(self, status, content_type, data):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        with contextlib.suppress(OSError):
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def make_server(listing, port=0):
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    server.listing, server.requests, server.events = listing, [], queue.Queue()
    server.url = f"http://127.0.0.1:{server.server_port}"
    return server


@contextlib.contextmanager
def serving(listing):
    with make_server(listing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.events.put(None)
            server.shutdown()


if __name__ == "__main__":
    make_server(load(sys.argv[1]), int(sys.argv[2])).serve_forever()
