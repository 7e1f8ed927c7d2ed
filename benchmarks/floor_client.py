"""The least that any check must do: start the server, read its lists, and kill it. floor_client.py COMMAND..."""

import json
import subprocess
import sys

_LISTS = {
    "tools": ["tools/list"],
    "prompts": ["prompts/list"],
    "resources": ["resources/list", "resources/templates/list"],
}


def main(command: list[str]) -> None:
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert server.stdin and server.stdout
    requests, answers = server.stdin, server.stdout
    ids = iter(range(1, sys.maxsize))

    def send(**message: object) -> None:
        requests.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        requests.flush()

    def ask(method: str, **params: object) -> dict:
        send(id=next(ids), method=method, params=params)
        return next(message for message in map(json.loads, answers) if "method" not in message)["result"]

    try:
        client = {"name": "floor", "version": "1"}
        greeting = ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        send(method="notifications/initialized")
        for capability in greeting["capabilities"]:
            for method in _LISTS.get(capability, []):
                page = ask(method)
                while page.get("nextCursor"):
                    page = ask(method, cursor=page["nextCursor"])
    finally:
        server.kill()
        server.wait()


if __name__ == "__main__":
    main(sys.argv[1:])
