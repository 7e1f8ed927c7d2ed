"""Runs a command while an HTTP server is up: `python beside.py PORT SERVER_AS_JSON COMMAND...`."""

import json
import socket
import subprocess
import sys
import time

port, server, *command = sys.argv[1:]
with subprocess.Popen(json.loads(server), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
    try:
        while process.poll() is None and socket.socket().connect_ex(("127.0.0.1", int(port))):
            time.sleep(0.1)
        sys.exit(subprocess.call(command) if process.poll() is None else "The server did not start.")
    finally:
        process.kill()
