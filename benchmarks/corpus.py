"""The tools of the published servers, as the driftgate CLI captures them."""

import json
import shlex
from typing import Any

from benchmarks.processes import Run, fresh_folder
from benchmarks.releases import DRIFTGATE, SERVERS, Release

Tool = dict[str, Any]
Corpus = dict[Release, list[Tool]]


def capture_servers() -> Corpus:
    folder, corpus = fresh_folder("captures"), {}
    for server in SERVERS:
        file = folder / f"{server.name}.json"
        Run([DRIFTGATE, "snapshot", "--command", shlex.join(server.command), "--output", str(file)], folder)()
        corpus[server] = json.loads(file.read_text())["tools"]
    return corpus
