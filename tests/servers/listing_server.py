"""A dependency-free stdio server that lists what a file holds: `python listing_server.py LISTING.json`.

The file is an object with any of `tools`, `prompts`, `resources`, `resourceTemplates` and `initialize` (fields laid
over the greeting). `eras` (by default `["handshake"]`, or with `"stateless"`) and `pageSize` set how it is served.
`revisions` limits the handshake revisions. `replies` maps a tool, or the URI of a resource, to the members of its
response; a tool's may also be "echo", for a result that holds the arguments. `stateless` and `capable` (with sampling)
hold keys that such clients get in place of the others. `broken` maps a method to members laid over its response.
"""

import json
import sys

LISTS = {
    "tools/list": ("tools", "tools"),
    "prompts/list": ("prompts", "prompts"),
    "resources/list": ("resources", "resources"),
    "resources/templates/list": ("resourceTemplates", "resources"),
}
STATELESS = "2026-07-28"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"


def error(code, message, **extra):
    return {"error": {"code": code, "message": message, **extra}}


def greeting(listing):
    capabilities = {capability: {} for key, capability in LISTS.values() if key in listing}
    return {"capabilities": capabilities, "serverInfo": {"name": "listing", "version": "1.0.0"}}


def page(listing, key, cursor):
    items = listing.get(key, [])
    if "pageSize" not in listing:
        return {key: items}
    start = int(cursor or 0)
    end = start + listing["pageSize"]
    return {key: items[start:end], **({"nextCursor": str(end)} if end < len(items) else {})}


def as_seen_by(listing, method, params):
    meta = params.get("_meta", {})
    if method == "initialize":
        listing["declared"] = params["capabilities"]
    declared = meta.get("io.modelcontextprotocol/clientCapabilities", listing.get("declared", {}))
    stateless = listing.get("stateless", {}) if VERSION_KEY in meta else {}
    return listing | stateless | (listing.get("capable", {}) if "sampling" in declared else {})


def outcome(listing, method, params):
    eras = listing.get("eras", ["handshake"])
    overrides = listing.get("initialize") or {}
    stateless = VERSION_KEY in params.get("_meta", {})
    if stateless and "stateless" not in eras:
        return error(-32601, "Method not found")
    if not stateless and "handshake" not in eras:
        return error(-32022, "Unsupported protocol version", data={"supported": [STATELESS]})
    envelope = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"} if stateless else {}
    if method == "initialize":
        offered = listing.get("revisions", [params["protocolVersion"]])
        revision = params["protocolVersion"] if params["protocolVersion"] in offered else max(offered)
        return {"result": {"protocolVersion": revision, **greeting(listing), **overrides}}
    if method in ("tools/call", "resources/read"):
        found = listing.get("replies", {}).get(params.get("name") or params.get("uri"), error(-32602, "Unknown"))
        if found == "echo":
            found = {"result": {"content": [], "structuredContent": params["arguments"]}}
        if stateless and isinstance(found.get("result"), dict):
            return {"result": {"resultType": "complete"} | found["result"]}
        return found
    if method == "server/discover" and stateless:
        return {"result": {"supportedVersions": [STATELESS], **greeting(listing), **overrides, **envelope}}
    if method in LISTS:
        return {"result": {**page(listing, LISTS[method][0], params.get("cursor")), **envelope}}
    return error(-32601, "Method not found")


def reply(listing, message):
    """The response to a request, or None for any other message."""
    if "id" not in message or "method" not in message:
        return None
    method, params = message["method"], message.get("params", {})
    listing = as_seen_by(listing, method, params)
    response = {"jsonrpc": "2.0", "id": message["id"], **outcome(listing, method, params)}
    return response | listing.get("broken", {}).get(method, {})


def load(path):
    try:
        with open(path, encoding="utf-8") as file:
            return json.load(file)
    except (OSError, ValueError) as problem:
        sys.exit(f"listing_server: cannot load {path}: {problem}")


def serve(listing):
    for line in sys.stdin:
        if response := reply(listing, json.loads(line)):
            print(json.dumps(response), flush=True)


if __name__ == "__main__":
    serve(load(sys.argv[1]))
