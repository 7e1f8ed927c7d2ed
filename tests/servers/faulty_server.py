"""A stdio server with one named habit or fault: `python faulty_server.py HABIT [ARGUMENT]`."""

import json
import os
import signal
import subprocess
import sys
import time

from listing_server import error, reply

LISTING = {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in "abc"], "resources": []}
A, B, C = LISTING["tools"]
HABIT, ARGUMENT = sys.argv[1], sys.argv[-1]

# Each maps a cursor to its page and the next cursor.
PAGES = {
    "empty-cursor-is-real": {None: ([A], ""), "": ([B], "x"), "x": ([C], None)},
    "empty-cursor-starts-over": {None: ([A, B], "x"), "x": ([C], ""), "": ([A, B], "x")},
    "empty-cursor-for-ever": {None: ([A, B, C], ""), "": ([], "")},
    "empty-cursor-is-refused": {None: ([A, B, C], "")},
    "empty-first-page": {None: ([], ""), "": ([], "x"), "x": ([A, B, C], None)},
    "overlapping-pages": {None: ([A, B], "x"), "x": ([B, C], None)},
    "repeating-cursor": {None: ([A], "x"), "x": ([B], "y"), "y": ([C], "x")},
    "second-page-fails": {None: ([A], "x")},
}


def write(data):
    sys.stdout.buffer.write(data if isinstance(data, bytes) else json.dumps({"jsonrpc": "2.0"} | data).encode() + b"\n")
    sys.stdout.buffer.flush()


def leave_children():
    """One in our group, one in a session of its own, and under a `user` one without our environment either."""
    sleeper = [sys.executable, "-c", "import time; time.sleep(120)"]
    options = [{}, {"start_new_session": True}]
    options += [{"start_new_session": True, "env": {}}] if os.environ.get("SCRUB") else []
    pids = [os.getpid(), *(subprocess.Popen(sleeper, stdin=subprocess.DEVNULL, **each).pid for each in options)]
    with open(ARGUMENT + ".part", "w") as file:
        json.dump(pids, file)
    os.rename(ARGUMENT + ".part", ARGUMENT)


def start():
    if HABIT.endswith("children"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        leave_children()
    if HABIT == "banners":
        write(b'Starting \xff...\n{"level": "info"}\n[1, 2]\n{oops\n\nReady: ')
    elif HABIT == "stderr-flood":
        sys.stderr.write("noise\n" * 1_000_000)
    elif HABIT.startswith("exits"):
        print("early lines\n" * 500 + "cannot reach the database with", os.environ.get("API_KEY"), file=sys.stderr)
        sys.exit(3)
    elif HABIT == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    elif HABIT.startswith("hangs"):
        time.sleep(120)
    while HABIT in ("endless-lines", "endless-line"):
        write(b"junk\n" * 10_000 if HABIT == "endless-lines" else b"x" * 1_000_000)


def ask_the_client():
    answers = []
    for method in ("ping", "roots/list", "sampling/createMessage"):
        write({"id": method, "method": method})
        answer = json.loads(sys.stdin.readline())
        answers.append(answer["result"] if "result" in answer else answer["error"]["code"])
    assert answers == [{}, {"roots": []}, -32601], answers


def tools_outcome(cursor):
    if HABIT in PAGES:
        if cursor not in PAGES[HABIT]:
            return error(-32602, "Invalid cursor")
        items, following = PAGES[HABIT][cursor]
        return {"result": {"tools": items, "nextCursor": following}}
    if HABIT == "reports-itself":
        facts = {"env": dict(os.environ), "ids": [os.getuid(), os.getgid(), os.getgroups()], "argv": sys.argv[2:]}
        return {"result": {"tools": [A | facts | {"cwd": os.getcwd()}]}}
    if HABIT == "asks-the-client":
        ask_the_client()
    return {"result": {"tools": LISTING["tools"]}}


def answer(message):
    method = message["method"]
    envelope = {"id": message.get("id")}
    if HABIT == "logs-methods":
        with open(ARGUMENT, "a") as file:
            print(method, file=file)
    if HABIT == "notifies":
        write({"method": "notifications/tools/list_changed"})
    if "id" not in message:
        return envelope | error(-32601, "Unknown notification") if HABIT == "answers-notifications" else None
    if HABIT.startswith("refuses") and method == ARGUMENT:
        return envelope | error(-32601 if HABIT == "refuses-unknown" else -32603, "fetch failed")
    if HABIT == "null-id-refusal":
        response = reply(LISTING | {"eras": ["stateless"]}, message)
        return response | {"id": None} if "error" in response else response
    if HABIT == "only-old" and method == "initialize" and message["params"]["protocolVersion"] != "2025-03-26":
        return envelope | error(-32602, "Unsupported protocol version", data={"supported": ["2025-03-26"]})
    if HABIT == "raw" and method == "tools/list":
        return b'{"jsonrpc": "2.0", "id": %d, "result": %s}\n' % (message["id"], os.fsencode(ARGUMENT))
    if method == "tools/list":
        return envelope | tools_outcome(message.get("params", {}).get("cursor"))
    return reply(LISTING, message)


start()
for line in sys.stdin:
    if response := answer(json.loads(line)):
        write(response)
