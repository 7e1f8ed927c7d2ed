"""A stdio server that lists the tools of a file: replay_server.py FILE [SECONDS_TO_WAIT_FIRST]"""

import json
import sys
import time


def main(path: str, delay: str = "0") -> None:
    time.sleep(float(delay))
    with open(path) as file:
        listing = file.read()
    for line in sys.stdin:
        request = json.loads(line)
        if "id" not in request:
            continue
        if request["method"] == "initialize":
            greeting = {
                "protocolVersion": request["params"]["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "replay", "version": "1.0.0"},
            }
            answer = f'"result": {json.dumps(greeting)}'
        elif request["method"] == "tools/list":
            answer = f'"result": {{"tools": {listing}}}'
        else:
            answer = '"error": {"code": -32601, "message": "Method not found"}'
        print(f'{{"jsonrpc": "2.0", "id": {json.dumps(request["id"])}, {answer}}}', flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
