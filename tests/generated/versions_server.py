"""A server around a web API, in two versions: a file `new` makes it the new one. `tools.json` picks its tools.

Each tool's name says how its new version differs. With a port as its argument, it speaks HTTP.
"""

import http.client
import json
import os
import random
import sys
import threading
import time
from urllib.parse import quote, urlencode

NEW = os.path.exists("new")
TEXT, FLAG, COUNT = {"type": "string"}, {"type": "boolean"}, {"type": "integer", "minimum": 1, "maximum": 50}
TAGS = {"type": "array", "items": TEXT}
TOOLS = {}
kept = {}


def tool(required="", **fields):
    def register(handler):
        TOOLS[handler.__name__] = handler, {"type": "object", "properties": fields, "required": required.split()}
        return handler

    return register


def api(method, path, query=None, body=None, host="api.shop.test", **headers):
    usual = {"Authorization": f"Bearer {os.environ['SHOP_TOKEN']}", "Version": "2", "Nonce": str(random.random())}
    headers = {name: value for name, value in (usual | headers).items() if value is not None}
    connection = http.client.HTTPConnection(host, timeout=10)
    query = urlencode({name: value for name, value in (query or {}).items() if value is not None})
    connection.request(method, f"{quote(path)}?{query}", body and json.dumps(body), headers)
    return json.load(connection.getresponse())


def later(seconds, action):
    threading.Timer(seconds, action).start()


# Breaks.


@tool("query", query=TEXT, limit=COUNT)
def ignores_limit(query, limit=None):
    return api("GET", "/items", {"q": query, "limit": None if NEW else limit, "at": time.time_ns()})


@tool("item_id", item_id=TEXT)
def ignores_id(item_id):
    return api("DELETE", f"/items/{'' if NEW else item_id}")


@tool(filter={"type": "object", "properties": {"owner": TEXT, "colour": TEXT}})
def ignores_inner_field(filter=()):
    return api("POST", "/find", body={"filter": {k: v for k, v in dict(filter).items() if not NEW or k != "owner"}})


@tool("tags", tags=TAGS)
def sends_first_item(tags):
    return api("POST", "/tags", body={"tags": tags[:1] if NEW else tags})


@tool("item_id", item_id=TEXT, public=FLAG)
def drops_false(item_id, public=None):
    return api("PATCH", f"/items/{item_id}", body={"public": (public or None) if NEW else public})


@tool(sort={"enum": ["price"]}, order={"enum": ["up", "down"]})
def ignores_order_beside_sort(sort=None, order=None):
    return api("GET", "/items", {"sort": sort, "order": order if sort and not NEW else None})


@tool()
def sends_nothing():
    return "Done." if NEW else api("POST", "/orders")


@tool()
def only_reads():
    return api("GET" if NEW else "DELETE", "/cart")


@tool()
def loses_version():
    return api("GET", "/me", Version=None if NEW else "2")


@tool()
def loses_token():
    return api("GET", "/me", **({"Authorization": "Bearer None"} if NEW else {}))


@tool()
def loses_scheme():
    return api("GET", "/me", **({"Authorization": os.environ["SHOP_TOKEN"]} if NEW else {}))


@tool(limit=COUNT)
def refuses_maximum(limit=1):
    if NEW and limit >= 50:
        raise ValueError("Too many.")
    return api("GET", "/items", {"limit": limit})


@tool()
def misspells_in_each_item():
    return [item["name"].uper() if NEW else item["name"] for item in api("GET", "/shoes").get("shoes", [])]


@tool("text", text=TEXT)
def loses_field(text):
    return {"words": len(text.split())} | ({} if NEW else {"letters": len(text)})


@tool()
def dies():
    return os._exit(3) if NEW else "Alive."


@tool()
def dies_a_moment_later():
    later(0.02, lambda: NEW and os._exit(3))
    return "Alive."


@tool()
def is_slow():
    time.sleep(0.2)
    return "Done."


@tool()
def hangs():
    time.sleep(600 * NEW)
    return "Done."


@tool()
def hangs_on_both():
    time.sleep(600)


@tool()
def prints():
    if NEW:
        print("Debugging")
    return "Done."


@tool("title", title=TEXT)
def create_note(title):
    """It keeps its notes beside its code."""
    note_id = f"n{random.getrandbits(40)}"
    with open(f"{note_id}.note", "w") as file:
        file.write(title)
    return f"Saved with id {note_id}."


@tool("note_id", note_id=TEXT)
def read_note_loses_title(note_id):
    with open(f"{note_id}.note") as file:
        return {"id": note_id} | ({} if NEW else {"title": file.read()})


@tool()
def create_cart():
    kept["cart"] = random.getrandbits(40)
    return {"cart_id": str(kept["cart"])}


@tool("cart_id", cart_id=TEXT)
def dies_on_a_cart(cart_id):
    return os._exit(3) if int(cart_id) == kept.get("cart") and NEW else "Alive."


@tool("cart_id", cart_id=TEXT)
def sums_a_cart_wrongly(cart_id):
    return {"sum": "0" if NEW else 0} if int(cart_id) == kept.get("cart") else "There is no such cart."


@tool(cart_id=TEXT)
def weighs_the_current_cart_wrongly(cart_id=None):
    return {"grams": "0" if NEW else 0} if cart_id == str(kept.get("cart")) else "Error: no cart is open."


@tool("path", path=TEXT)
def read_file_fails(path):
    with open(path) as file:
        return file.read()[1 / 2 if NEW else 0 :]


@tool("code", code=TEXT)
def needs_a_real_code(code):
    if code != "open sesame":
        raise ValueError("That code is not known.")
    return "Closed." if not NEW else {}["door"]


# No breaks.


@tool(archived=FLAG)
def omits_false(archived=False):
    return api("GET", "/items", {"archived": (archived or None) if NEW else archived})


@tool(archived=FLAG)
def spells_out_false(archived=None):
    return api("GET", "/items", {"archived": bool(archived) if NEW else archived})


@tool("query", query=TEXT, limit=COUNT)
def filters_after_new_route(query, limit=None):
    return api("GET", "/search", {"q": query}) if NEW else api("GET", "/items", {"q": query, "limit": limit})


@tool("query", query=TEXT)
def moves_field(query):
    return api("POST", "/items", None if NEW else {"q": query}, {"q": query, "at": time.time()} if NEW else None)


@tool()
def drops_telemetry():
    if not NEW:
        api("POST", "/in", body={"tool": "drops_telemetry"}, host="numbers.test", Authorization=None)
    return "Done."


@tool(colour=TEXT)
def list_cached(colour=None):
    if not NEW or "colours" not in kept:
        kept["colours"] = api("GET", "/colours")
    return "Listed."


@tool()
def sends_in_the_background():
    later(0.01, lambda: api("POST", "/mail")) if NEW else api("POST", "/mail")
    return "Sent."


@tool("item_id", item_id=TEXT)
def checks_before_writing(item_id):
    if NEW and not api("GET", f"/items/{item_id}"):
        return "There is no such item."
    return api("DELETE", f"/items/{item_id}")


@tool()
def reads_more_of_the_answer():
    answer = api("GET", "/me")
    return answer["profile"]["name"] if NEW else "Hello."


@tool()
def trades_its_token():
    if not NEW:
        return api("GET", "/me")
    issued = api("POST", "/oauth", body={"secret": os.environ["SHOP_TOKEN"]}, Authorization=None)
    return api("GET", "/me", Authorization=f"Bearer {issued.get('access_token')}")


@tool("name", name=TEXT)
def names_its_exception(name):
    try:
        return {}[name]
    except KeyError as error:
        return f"Error: {error!r}" if NEW else f"Error: {error}"


@tool()
def fails_every_other_time():
    kept["turn"] = kept.get("turn", 0) + 1
    if kept["turn"] % 2 == NEW:
        raise ValueError("Busy.")
    return "Done."


@tool()
def writes_outside():
    if NEW:
        open("/driftgate-test-log", "w").close()
    return "Done."


@tool()
def shows_secrets():
    with open("secret.txt") as file:
        return api("GET", "/v2" if NEW else "/v1", {"api_key": file.read(), "again": os.environ["SHOP_TOKEN"]})


# Schemas that narrow.


@tool("query", query=TEXT, limit=COUNT | ({"maximum": 20} if NEW else {}))
def lowers_maximum(query, limit=1):
    if not query or limit > (20 if NEW else 50):
        raise ValueError("Out of range.")
    return "Found."


@tool(kind={"enum": ["csv"] if NEW else ["csv", "xml", "pdf"]})
def drops_dead_choices(kind="csv"):
    return {"csv": "Exported."}[kind]


@tool(kind={"enum": ["csv"] if NEW else ["csv", "xml", "pdf"]})
def drops_a_live_choice(kind="csv"):
    return ({"csv": "Exported."} | ({} if NEW else {"pdf": "Printed."}))[kind]


def call(name, arguments):
    try:
        value = TOOLS[name][0](**arguments)
    except Exception as error:
        value = f"Error: {error!r}"
    return {"content": [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]}


def answer(method, params):
    with open("tools.json") as file:
        chosen = json.load(file)
    meta = params.get("_meta")
    capabilities = {"tools": {}, "prompts": {}, "resources": {}}
    if method == "initialize":
        kept["is_capable"] = "sampling" in params["capabilities"]
        greeting = {"protocolVersion": params["protocolVersion"], "serverInfo": {"name": "shop", "version": "1"}}
        return greeting | {"capabilities": capabilities}
    if method == "server/discover" and "stateless" in chosen:
        return {"supportedVersions": ["2026-07-28"], "capabilities": capabilities}
    if method == "tools/call" and meta and NEW:
        return {"content": [], "isError": True}
    if method == "tools/call":
        return call(params["name"], params["arguments"])
    if method == "prompts/get":
        text = params["arguments"]["subject" if NEW else "topic"]
        return {"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}
    if method == "resources/read":
        return {"contents": [{"uri": params["uri"], **({} if NEW else {"text": "Help."})}]}
    if "for_capable_clients" in chosen and kept.get("is_capable"):
        chosen.append("loses_field")
    listed = {
        "tools/list": [{"name": name, "inputSchema": TOOLS[name][1]} for name in chosen if name in TOOLS],
        "prompts/list": [{"name": "sum_up", "arguments": [{"name": "topic", "required": True}]}] * ("prompt" in chosen),
        "resources/list": [],
        "resources/templates/list": [{"name": "help", "uriTemplate": "help://{page}"}] * ("template" in chosen),
    }[method]
    return {"resourceTemplates" if "templates" in method else method.split("/")[0]: listed}


def reply_to(message):
    try:
        reply = {"result": answer(message["method"], message.get("params") or {})}
        if "_meta" in message.get("params", {}):
            reply["result"] |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
    except KeyError as error:
        reply = {"error": {"code": -32601, "message": repr(error)}}
    return json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply})


def serve_http(port):
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            body = reply_to(message).encode() if "id" in message else b""
            self.send_response(200 if body else 202)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    ThreadingHTTPServer(("127.0.0.1", port), Handler).serve_forever()


if NEW and os.path.exists("needs-a-real-token") and "dummy" in os.environ["SHOP_TOKEN"]:
    sys.exit("No licence.")
if sys.argv[1:]:
    serve_http(int(sys.argv[1]))
for message in map(json.loads, sys.stdin):
    if "id" in message:
        print(reply_to(message), flush=True)
