"""A stdio server whose tools do things: `python calls_server.py [HABIT]...`. It notes each start in `starts`."""

import fcntl
import json
import os
import sys
import threading
import time
import uuid
from pathlib import Path

from listing_server import STATELESS, error, reply

HABITS = sys.argv[1:]
NAMES = ["add", "get", "read", "flaky", "risky", "secret"]
LISTING = {
    "tools": [{"name": name, "inputSchema": {"type": "object"}} for name in NAMES],
    "eras": ["handshake", "stateless"] if "dual" in HABITS else ["handshake"],
}
notes = {}
methods = []


def result(value):
    return {"result": {"content": [{"type": "text", "text": json.dumps(value)}]}}


def refusal(text):
    return {"result": {"content": [{"type": "text", "text": text}], "isError": True}}


def turn(name):
    """How often this has happened before, over all starts."""
    with open(name, "a") as file:
        before = file.tell()
        file.write("x")
    return before


def call(name, arguments):
    if name == "add":
        number = len(notes) + 1
        notes[number] = arguments["text"]
        return result({"note": {"id": number}, "byId": {uuid.uuid4().hex: {"text": arguments["text"]}}})
    if name == "get":
        return result({"text": notes[arguments["id"]]}) if arguments["id"] in notes else refusal("No such note.")
    if name == "read":
        path = Path(arguments["path"])
        text = path.read_text()
        path.unlink()
        return result(json.loads(text))
    if name == "flaky":
        return refusal("Busy.") if turn("flakes") % 2 else result({"ok": True})
    if name == "secret":
        key = os.environ["API_KEY"]
        return refusal(f"Bad key {key}") if "fails" in HABITS else result({key: 1, "key": key, os.getcwd(): 2})
    if "crashes" in HABITS:
        os._exit(7)
    if "hangs" in HABITS:
        time.sleep(120)
    if "prints" in HABITS:
        print("called with", arguments, flush=True)
    return refusal("Broken.") if "fails" in HABITS else result({"ok": True})


def answer(message):
    method = message["method"]
    methods.append(method)
    if methods[0] != "initialize" and "dies" in HABITS:
        sys.exit("expected initialize")
    if method == "server/discover" and "silent" in HABITS:
        return None
    if method == "server/discover" and "no-id" in HABITS:
        return {"id": None} | error(-32600, "Invalid request")
    if method == "initialize" and methods[0] == "server/discover" and "keeps-era" in HABITS:
        return error(-32022, "Unsupported protocol version", data={"supported": [STATELESS]})
    if method == "initialize" and methods.count(method) > 1 and "greets-once" in HABITS:
        return error(-32600, "Already initialized")
    if method == "tools/call":
        response = call(message["params"]["name"], message["params"]["arguments"])
        if "_meta" in message["params"]:
            if "fails-statelessly" in HABITS or ("fails-once-statelessly" in HABITS and not turn("stateless")):
                response = refusal("No back channel.")
            response["result"]["resultType"] = "complete"
        return response
    return reply(LISTING, message)


def announce():
    LISTING["tools"] = [*LISTING["tools"], {"name": "late", "inputSchema": {"type": "object"}}]
    if "unannounced" not in HABITS:
        os.write(1, b'{"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}\n')


turn("starts")
if "may-change" in HABITS:
    LISTING["initialize"] = {"capabilities": {"tools": {"listChanged": True}}}
if "needs-fixture" in HABITS and not os.listdir(os.environ["DRIFTGATE_SCRATCH"]):
    sys.exit("no fixture")
if "banner" in HABITS:
    print(time.ctime(), f"Notes v1.{os.getpid()} ready in {os.getcwd()}", flush=True)
if "unended" in HABITS:
    print("Loading", end="", flush=True)
if "locks" in HABITS:
    lock = os.open("lock", os.O_CREAT | os.O_RDWR)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        LISTING["tools"] = []
for line in sys.stdin:
    message = json.loads(line)
    if message["method"] == "notifications/initialized" and "late" in HABITS:
        threading.Timer(float(HABITS[HABITS.index("late") + 1]), announce).start()
    if "id" in message and (response := answer(message)):
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | response) + "\n", end="", flush=True)
