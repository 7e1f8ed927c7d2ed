"""A stdio server that serves the listings in a file, whatever they hold."""

import json
import sys
from pathlib import Path

STATELESS = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
CAPABILITIES = {"tools": {}, "prompts": {}, "resources": {}}


def serve(listings):
    """The client says which listing it is at, by asking for the prompt of that number."""
    key, item = "tools", None
    for line in sys.stdin:
        request = json.loads(line)
        match request.get("method"):
            case "initialize":
                identity = {"name": "listings", "version": "1"}
                result = {"protocolVersion": "2025-11-25", "capabilities": CAPABILITIES, "serverInfo": identity}
            case "server/discover":
                result = {"supportedVersions": ["2026-07-28"], "capabilities": CAPABILITIES}
            case "prompts/get":
                key, item = listings[int(request["params"]["name"])]
                result = {"messages": []}
            case "tools/call":
                result = {"content": [], "structuredContent": {}}
            case _:
                result = {key: [item]}
        if "io.modelcontextprotocol/protocolVersion" in request.get("params", {}).get("_meta", {}):
            result |= STATELESS
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)


serve(json.loads(Path(sys.argv[1]).read_text()))
