"""A dependency-free Streamable HTTP client. As a script, it echoes the focal schema after an edit:

python plain_client.py [--drop KEYWORD]... [--set KEY=JSON]... [--no-echo] [--exit STATUS] URL
"""

import argparse
import json
import os
import sys
import urllib.request

CLIENT_INFO = {"name": "plain-client", "version": "1.0.0"}
STATELESS = "2026-07-28"


class PlainClient:
    def __init__(self, url, revision):
        self.url = url
        self.revision = revision
        self.headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        if revision < STATELESS:
            self.request("initialize", {"protocolVersion": revision, "capabilities": {}, "clientInfo": CLIENT_INFO})
            self.headers["MCP-Protocol-Version"] = revision
            self.post({"method": "notifications/initialized"}, {})

    def request(self, method, params):
        headers = {}
        if self.revision >= STATELESS:
            identity = {"protocolVersion": self.revision, "clientInfo": CLIENT_INFO, "clientCapabilities": {}}
            params = params | {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in identity.items()}}
            headers = {"MCP-Protocol-Version": self.revision, "Mcp-Method": method}
            headers |= {"Mcp-Name": params["name"]} if "name" in params else {}
        body = self.post({"id": 1, "method": method, "params": params}, headers)
        events = [line.removeprefix("data:") for line in body.splitlines() if line.startswith("data:")]
        return json.loads(events[-1] if events else body)["result"]

    def echo(self, schema):
        return self.request("tools/call", {"name": "json_schema_echo", "arguments": {"schema": schema}})

    def post(self, message, headers):
        data = json.dumps({"jsonrpc": "2.0"} | message).encode()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(urllib.request.Request(self.url, data, self.headers | headers)) as response:
            if session := response.headers.get("Mcp-Session-Id"):
                self.headers["Mcp-Session-Id"] = session
            return response.read().decode()


def focal_schema(tools):
    return next(tool["inputSchema"] for tool in tools if tool["name"] == "json_schema_2020_12_tool")


def without(value, keywords):
    if isinstance(value, dict):
        return {key: without(member, keywords) for key, member in value.items() if key not in keywords}
    return [without(element, keywords) for element in value] if isinstance(value, list) else value


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--drop", action="append", default=[])
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--no-echo", action="store_true")
    parser.add_argument("--exit", type=int, default=0)
    parser.add_argument("url")
    args = parser.parse_args()
    client = PlainClient(args.url, os.environ.get("MCP_CONFORMANCE_PROTOCOL_VERSION", "2025-11-25"))
    schema = without(focal_schema(client.request("tools/list", {})["tools"]), args.drop)
    for setting in args.set:
        path, _, text = setting.partition("=")
        *parents, key = path.split(".")
        parent = schema
        for name in parents:
            parent = parent[name]
        parent[key] = json.loads(text)
    if not args.no_echo:
        client.echo(schema)
    print("client finished")
    sys.exit(args.exit)


if __name__ == "__main__":
    main()
