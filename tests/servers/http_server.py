"""The listing server over Streamable HTTP and, at /sse, the older SSE: `python http_server.py LISTING.json PORT`.

More keys of the listing set its manners: `token` (a required bearer token), `streams` (answer as events),
`statuses` (a bare HTTP status for a method), `ignores` (a method that gets no answer over SSE) and
`raw` (the text of the tools/list result, in Latin-1). `challenge` is the header of a 401 and `denies` its status,
`metadata` is served at /login, `hosts` and `schemes` are those that it takes, and `paths` those that it serves.
`sessions` is how many clients it takes: "one" ever, or the "newest" alone.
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
    session = 0

    def do_POST(self):
        listing = self.server.listing
        self.path, _, stream = self.path.partition("?")
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((message.get("method"), self.headers))
        if status := self.refusal(message.get("method"), ("/mcp", "/messages"), 405 if self.path == "/sse" else 404):
            return self.respond(status, "text/plain", b"No.")
        if message.get("method") == "initialize":
            self.server.sessions += 1
            self.session = self.server.sessions
        else:
            self.session = int(self.headers.get("Mcp-Session-Id", 0))
        if listing.get("sessions") == "one" and self.session > 1:
            return self.respond(400, "text/plain", b"Server already initialized")
        if listing.get("sessions") == "newest" and self.session != self.server.sessions:
            return self.respond(404, "text/plain", b"No such session")
        response = reply(listing, message)
        if message.get("method") == listing.get("ignores", ""):
            response = None
        data = json.dumps(response).encode()
        if "raw" in listing and message.get("method") == "tools/list":
            data = f'{{"jsonrpc": "2.0", "id": {message["id"]}, "result": {listing["raw"]}}}'.encode("latin-1")
        if response and self.path == "/messages":
            self.server.streams[int(stream)].put(data)
        if response is None or self.path == "/messages":
            return self.respond(202, "text/plain", b"")
        if listing.get("streams"):
            return self.respond(200, "text/event-stream", b"data: " + data + b"\n\n")
        return self.respond(400 if response.get("error") else 200, "application/json", data)

    def do_GET(self):
        if self.path == "/login" and "metadata" in self.server.listing:
            return self.respond(
                200, "application/json", self.filled(json.dumps(self.server.listing["metadata"])).encode()
            )
        if status := self.refusal("GET", ("/sse",), 405):
            return self.respond(status, "text/plain", b"No.")
        events = queue.Queue()
        self.server.streams.append(events)
        self.respond(
            200, "text/event-stream", b"event: endpoint\ndata: /messages?%d\n\n" % self.server.streams.index(events)
        )
        with contextlib.suppress(OSError):
            while (data := events.get()) is not None:
                self.wfile.write(b"event: message\ndata: " + data + b"\n\n")
        return None

    def refusal(self, method, paths, otherwise):
        listing = self.server.listing
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        is_known = token == listing.get("token") or (token and listing.get("token") == "*")
        if "token" in listing and not (is_known and scheme in listing.get("schemes", ["Bearer", "bearer"])):
            return listing.get("denies", 401)
        if not self.headers["Host"].startswith(listing.get("hosts", "")):
            return 421
        if self.path not in listing.get("paths", [self.path]):
            return 404
        return listing.get("statuses", {}).get(method) if self.path in paths else otherwise

    def respond(self, status, content_type, data):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        if status == 401 and "challenge" in self.server.listing:
            self.send_header("WWW-Authenticate", self.filled(self.server.listing["challenge"]))
        if self.session and "sessions" in self.server.listing:
            self.send_header("Mcp-Session-Id", self.session)
        self.end_headers()
        with contextlib.suppress(OSError):
            self.wfile.write(data)

    def filled(self, text):
        return text.replace("ORIGIN", self.server.url)

    def log_message(self, *_):
        pass


def make_server(listing, port=0):
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    server.listing, server.requests, server.streams = listing, [], []
    server.sessions = 0
    server.url = f"http://127.0.0.1:{server.server_port}"
    return server


@contextlib.contextmanager
def serving(listing):
    with make_server(listing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            for events in server.streams:
                events.put(None)
            server.shutdown()


if __name__ == "__main__":
    make_server(load(sys.argv[1]), int(sys.argv[2])).serve_forever()
